//! PostgreSQL as teams run it: behind TLS, a pooler or sqlx, and on several hosts.

mod addresses;
mod certificates;
mod oracle;
mod pooler;
#[cfg(feature = "sqlx-0-9")]
mod sqlx_pool;
