//! sqlx's queries and the framework's statements share one transaction.

use adcp_a2a_store::sqlx_0_9::{self, TransactionExt};
use adcp_a2a_store::{Database, Transaction};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgPool};
use tokio::task::JoinSet;

use super::pooler::ask;
use crate::servers::Bouncer;

const INSERT: &str = "INSERT INTO items VALUES ($1)";

async fn open(url: &str, size: u32) -> (PgPool, Database) {
    let pool = PgPoolOptions::new().max_connections(size);
    // PgBouncer refuses this parameter, which sqlx sends by default.
    let options = url
        .parse::<PgConnectOptions>()
        .unwrap()
        .extra_float_digits(None);
    let pool = pool.connect_with(options).await.unwrap();
    let database = sqlx_0_9::database(pool.clone()).await.unwrap();
    let table = "CREATE TABLE items (id BIGINT PRIMARY KEY)";
    database.migrate("test", &[table]).await.unwrap();
    (pool, database)
}

async fn insert(transaction: &Transaction, id: i64) -> sqlx::Result<()> {
    let mut connection = transaction.sqlx().await.unwrap();
    let query = sqlx::query(INSERT).bind(id);
    query.execute(&mut *connection).await.map(drop)
}

async fn ids(url: &str) -> String {
    ask(url, "SELECT id FROM items ORDER BY id").await.join(" ")
}

async fn both_kinds_commit_together(url: &str, direct: &str) {
    let (_, database) = open(url, 3).await;
    for (first, commits) in [(1, false), (3, true)] {
        let transaction = database.transaction();
        insert(&transaction, first).await.unwrap();
        transaction.execute(INSERT, &[&(first + 1)]).await.unwrap();
        assert_eq!(
            transaction.query("TABLE items", &[]).await.unwrap().len(),
            2
        );
        assert_eq!(ids(direct).await, "");
        if commits {
            transaction.commit().await.unwrap();
        }
    }
    assert_eq!(ids(direct).await, "3 4");
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn both_kinds_of_statement_commit_together_or_not_at_all() {
    crate::with_postgres(async |url: &str| both_kinds_commit_together(url, url).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES, and PgBouncer"]
async fn a_pool_without_a_statement_cache_works_behind_pgbouncer() {
    crate::with_postgres(async |direct: &str| {
        let bouncer = Bouncer::start(direct, 2);
        let url = format!("{}?statement-cache-capacity=0", bouncer.url(direct));
        both_kinds_commit_together(&url, direct).await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn a_transaction_that_sqlx_has_undone_does_not_pass_for_committed() {
    crate::with_postgres(async |url: &str| {
        let (_, database) = open(url, 3).await;
        let transaction = database.transaction();
        insert(&transaction, 1).await.unwrap();
        insert(&transaction, 1).await.unwrap_err();
        let error = transaction.commit().await.unwrap_err();
        assert!(error.to_string().contains("sqlx query failed"), "{error}");

        let transaction = database.transaction();
        let mut connection = transaction.sqlx().await.unwrap();
        sqlx::raw_sql("ROLLBACK")
            .execute(&mut *connection)
            .await
            .unwrap();
        drop(connection);
        let error = transaction.execute(INSERT, &[&2]).await.unwrap_err();
        assert!(
            error.to_string().contains("ended the transaction"),
            "{error}"
        );
        assert_eq!(ids(url).await, "");
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn a_nested_transaction_is_a_savepoint() {
    crate::with_postgres(async |url: &str| {
        let (_, database) = open(url, 3).await;
        let transaction = database.transaction();
        let mut connection = transaction.sqlx().await.unwrap();
        for id in [1_i64, 1, 2] {
            let mut nested = connection.begin().await.unwrap();
            if sqlx::query(INSERT)
                .bind(id)
                .execute(&mut *nested)
                .await
                .is_ok()
            {
                nested.commit().await.unwrap();
            }
        }
        drop(connection);
        assert_eq!(ids(url).await, "");
        transaction.commit().await.unwrap();
        assert_eq!(ids(url).await, "1 2");
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn the_smallest_pool_serves_many_transactions_and_keeps_its_settings() {
    crate::with_postgres(async |url: &str| {
        let (pool, database) = open(url, 2).await;
        let mut callers = JoinSet::new();
        for id in 0..10 {
            let (database, transaction) = (database.clone(), database.transaction());
            callers.spawn(async move {
                insert(&transaction, id).await.unwrap();
                database.query("SELECT id FROM items", &[]).await.unwrap();
                transaction.commit().await.unwrap();
            });
        }
        callers.join_all().await;
        let changed = "SELECT name FROM pg_settings WHERE source = 'session'";
        for mut connection in [pool.acquire().await.unwrap(), pool.acquire().await.unwrap()] {
            let names = sqlx::query_scalar::<_, String>(changed).fetch_all(&mut *connection);
            assert_eq!(names.await.unwrap(), [""; 0]);
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn mistakes_are_named() {
    crate::with_postgres(async |url: &str| {
        let lone = PgPoolOptions::new().max_connections(1).connect_lazy(url);
        let error = sqlx_0_9::database(lone.unwrap()).await.unwrap_err();
        assert!(error.to_string().contains("at least 2"), "{error}");

        let transaction = Database::open(url).await.unwrap().transaction();
        let error = transaction.sqlx().await.unwrap_err();
        assert!(error.to_string().contains("sqlx_0_9::database"), "{error}");

        let transaction = open(url, 3).await.1.transaction();
        let _held = transaction.sqlx().await.unwrap();
        let error = transaction.execute(INSERT, &[&1]).await.unwrap_err();
        assert!(error.to_string().contains("drop that first"), "{error}");
    })
    .await;
}
