//! One suite for both databases, and the tests that only a SQLite file needs.

/// Runs each `async fn(url: &str)` named on SQLite, and on PostgreSQL in each way of reaching it.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(&crate::sqlite_url(&folder.path().join("ads.db"))).await;
            }

            #[cfg(feature = "postgres")]
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
            async fn postgres() {
                crate::with_postgres(super::$test).await;
            }

            #[cfg(feature = "postgres")]
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES, and PgBouncer"]
            async fn pgbouncer() {
                crate::with_postgres(async |url: &str| {
                    let bouncer = crate::servers::Bouncer::start(url, 20);
                    super::$test(&bouncer.url(url)).await;
                })
                .await;
            }

            #[cfg(feature = "sqlx-0-9")]
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
            async fn sqlx() {
                crate::with_postgres(async |url: &str| super::$test(&format!("sqlx+{url}")).await)
                    .await;
            }
        }
    )*};
}

mod files;
#[cfg(feature = "postgres")]
mod hosted;
mod migrations;
mod queues;
mod records;
#[cfg(feature = "postgres")]
mod servers;
mod sharing;
mod sql;
mod tenants;
mod turns;
mod upkeep;

/// A URL that begins with `sqlx+` is opened through an sqlx pool.
async fn open(url: &str) -> Result<adcp_a2a_store::Database, adcp_a2a_store::DatabaseError> {
    #[cfg(feature = "sqlx-0-9")]
    if let Some(url) = url.strip_prefix("sqlx+") {
        let pool = sqlx::PgPool::connect(url).await.unwrap();
        return adcp_a2a_store::sqlx_0_9::database(pool).await;
    }
    adcp_a2a_store::Database::open(url).await
}

fn sqlite_url(path: &std::path::Path) -> String {
    format!("sqlite:{}", path.display())
}

#[cfg(feature = "postgres")]
async fn with_postgres(test: impl AsyncFnOnce(&str)) {
    let server = std::env::var("ADCP_TEST_POSTGRES").expect("ADCP_TEST_POSTGRES is not set");
    let connected = tokio_postgres::connect(&server, tokio_postgres::NoTls).await;
    let (admin, connection) = connected.unwrap();
    tokio::spawn(connection);
    let name = format!("store_{}", uuid::Uuid::new_v4().simple());
    let create = format!("CREATE DATABASE {name}");
    admin.batch_execute(&create).await.unwrap();
    let separator = if server.contains('?') { '&' } else { '?' };
    test(&format!("{server}{separator}dbname={name}")).await;
    let drop = format!("DROP DATABASE {name} WITH (FORCE)");
    admin.batch_execute(&drop).await.unwrap();
}
