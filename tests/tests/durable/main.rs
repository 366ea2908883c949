//! Idempotency, Submitted work and database faults, on SQLite and on PostgreSQL.

/// Makes two tests, `sqlite` and `postgres`, of each `async fn(url: &str)` named.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$test(&crate::databases::Scratch::sqlite().url).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
            async fn postgres() {
                let scratch = crate::databases::Scratch::postgres().await;
                super::$test(&scratch.url).await;
                scratch.remove().await;
            }
        }
    )*};
}

mod admin;
mod crash;
mod databases;
mod effects;
mod faults;
mod format;
mod idempotency;
mod jobs;
mod mistakes;
mod outside;
mod polling;
mod reconciling;
mod replicas;
#[path = "../../../adcp-a2a-runtime/store/tests/store/servers.rs"]
mod servers;
mod sharing;
mod shop;
mod tenants;
mod upgrade;
