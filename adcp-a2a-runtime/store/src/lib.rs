//! Durable storage for adcp-a2a, on SQLite or PostgreSQL.
//!
//! This crate is internal: use it through `adcp-a2a-runtime`.
//!
//! [`Database`] and [`Transaction`] run the same SQL on either database. [`Store`] keeps the
//! framework's own records with them, and handlers use them for their tables. Callers share the
//! connections by [`Turns`], which the runtime uses for its threads and slots too.

mod error;
mod fingerprint;
mod format;
mod owner;
#[cfg(feature = "postgres")]
mod postgres;
mod records;
mod sql;
mod sqlite;
#[cfg(feature = "sqlx-0-9")]
pub mod sqlx_0_9;
mod turns;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use error::DatabaseError;
pub use fingerprint::{ClaimId, Fingerprint};
pub use owner::Owner;
pub use records::*;
pub use sql::{Database, Dialect, FromSql, Json, Row, SqlValue, ToSql, Transaction};
pub use turns::{Turn, Turns};

/// How long a statement waits for a lock or a connection before the database counts as unavailable.
const LOCK_WAIT: Duration = Duration::from_secs(5);

/// The time as the store keeps it: milliseconds since the Unix epoch.
pub fn now() -> i64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, milliseconds)
}

/// The time `duration` from now.
pub fn after(duration: Duration) -> i64 {
    now().saturating_add(milliseconds(duration))
}

fn milliseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

/// A random number that tells one holder of a claim or lease from the next.
pub fn fencing_token() -> i64 {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    (high ^ low).cast_signed()
}
