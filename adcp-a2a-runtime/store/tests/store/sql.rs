//! The SQL layer means the same on both databases.

use adcp_a2a_store::{Database, Json};
use serde_json::{Value, json};
use tokio::task::JoinSet;

on_both!(
    values_come_back_as_they_went_in,
    sums_are_plain_numbers,
    changes_are_seen_inside_and_only_after_the_commit_outside,
    a_transaction_that_only_read_holds_up_nobody,
    a_write_through_query_belongs_to_the_transaction,
    a_failed_statement_undoes_the_transaction,
    mistakes_are_named,
    a_lock_guards_read_and_write,
    a_rollback_leaves_its_neighbours_alone,
);

const INSERT: &str = "INSERT INTO items (id, amount) VALUES ($1, $2)";

async fn open(url: &str) -> Database {
    let database = crate::open(url).await.unwrap();
    let table = "CREATE TABLE items (id BIGINT PRIMARY KEY, amount BIGINT, price DOUBLE PRECISION,
                 sold BOOLEAN, name TEXT, data BYTEA)";
    database.migrate("test", &[table]).await.unwrap();
    database
}

async fn ids(database: &Database) -> Vec<i64> {
    let rows = database
        .query("SELECT id FROM items ORDER BY id", &[])
        .await;
    rows.unwrap()
        .iter()
        .map(|row| row.get(0).unwrap())
        .collect()
}

async fn values_come_back_as_they_went_in(url: &str) {
    let database = open(url).await;
    let name = "'; DROP TABLE items; -- \0 \u{ffff}0 $1 Prêt";
    let data = b"12\0\xff".to_vec();
    let insert = "INSERT INTO items (data, name, sold, price, amount, id)
                  VALUES ($6, $5, $4, $3, $2, $1)";
    let none: Option<i64> = None;
    let changed = database
        .execute(insert, &[&i64::MIN, &none, &0.1, &true, &name, &data])
        .await;
    assert_eq!(changed.unwrap(), 1);

    let document = json!({"a": [1, "\0"]});
    let select = "SELECT id, amount, price, sold, name, data, $2 FROM items WHERE name = $1";
    let row = database
        .query_one(select, &[&name, &Json(&document)])
        .await
        .unwrap();
    assert_eq!(row.get::<i64>(0).unwrap(), i64::MIN);
    assert_eq!(row.get::<Option<i64>>(1).unwrap(), None);
    assert_eq!(row.get::<f64>(2).unwrap(), 0.1);
    assert!(row.get::<bool>(3).unwrap());
    assert_eq!(row.get::<String>(4).unwrap(), name);
    assert_eq!(row.get::<Vec<u8>>(5).unwrap(), data);
    assert_eq!(row.json::<Value>(6).unwrap(), document);
}

async fn sums_are_plain_numbers(url: &str) {
    let database = open(url).await;
    let sums = "SELECT SUM(amount), AVG(amount) FROM items WHERE id / 2 = $1";
    let cases = [
        (0, 0),
        (1, 2),
        (-70_001, 0),
        (50_000_000, 50_000_000),
        (1 << 50, 1),
    ];
    for ((first, second), pair) in cases.into_iter().zip(0_i64..) {
        for (id, amount) in [(2 * pair, first), (2 * pair + 1, second)] {
            database.execute(INSERT, &[&id, &amount]).await.unwrap();
        }
        let row = database.query_one(sums, &[&pair]).await.unwrap();
        assert_eq!(row.get::<i64>(0).unwrap(), first + second);
        assert_eq!(row.get::<f64>(1).unwrap(), (first + second) as f64 / 2.0);
    }
}

async fn changes_are_seen_inside_and_only_after_the_commit_outside(url: &str) {
    let database = open(url).await;
    let dropped = database.transaction();
    dropped.execute(INSERT, &[&1, &0]).await.unwrap();
    drop(dropped);

    let transaction = database.transaction();
    transaction.execute(INSERT, &[&2, &0]).await.unwrap();
    let inside = transaction.query_one("SELECT id FROM items", &[]).await;
    assert_eq!(inside.unwrap().get::<i64>(0).unwrap(), 2);
    assert_eq!(ids(&database).await, [0; 0]);
    transaction.commit().await.unwrap();
    assert_eq!(ids(&crate::open(url).await.unwrap()).await, [2]);
}

async fn a_transaction_that_only_read_holds_up_nobody(url: &str) {
    let database = open(url).await;
    let readers: Vec<_> = (0..50).map(|_| database.transaction()).collect();
    for reader in &readers {
        reader.query("SELECT id FROM items", &[]).await.unwrap();
    }
    database.execute(INSERT, &[&1, &0]).await.unwrap();
    assert_eq!(
        readers[0]
            .query("SELECT id FROM items", &[])
            .await
            .unwrap()
            .len(),
        1
    );
}

async fn a_write_through_query_belongs_to_the_transaction(url: &str) {
    let database = open(url).await;
    for write in [
        "INSERT INTO items (id) VALUES (7) RETURNING id",
        "WITH new (id) AS (VALUES (7)) INSERT INTO items (id) SELECT id FROM new RETURNING id",
    ] {
        let transaction = database.transaction();
        let row = transaction.query_one(write, &[]).await.unwrap();
        assert_eq!(row.get::<i64>(0).unwrap(), 7);
        drop(transaction);
        assert_eq!(ids(&database).await, [0; 0], "{write}");
    }
}

async fn a_failed_statement_undoes_the_transaction(url: &str) {
    let database = open(url).await;
    for bad in [
        "INSERT INTO items (id) VALUES (1)",
        "SELECT nothing FROM nowhere",
        "/**/ commit",
    ] {
        let transaction = database.transaction();
        transaction.execute(INSERT, &[&1, &0]).await.unwrap();
        let error = transaction.query(bad, &[]).await.unwrap_err();
        assert_eq!(
            error.is_constraint_violation(),
            bad.starts_with("INSERT"),
            "{error}"
        );
        assert!(!error.is_unavailable(), "{error}");
        transaction.execute(INSERT, &[&2, &0]).await.unwrap_err();
        transaction.commit().await.unwrap_err();
        assert_eq!(ids(&database).await, [0; 0], "{bad}");
    }
}

async fn mistakes_are_named(url: &str) {
    let database = open(url).await;
    let row = database.query_one("SELECT 'text', -1", &[]).await.unwrap();
    let two_rows = "SELECT 1 UNION SELECT 2";
    for (error, words) in [
        (row.get::<i64>(0).unwrap_err(), "column 0 holds text"),
        (row.get::<u32>(1).unwrap_err(), "doesn't fit `u32`"),
        (row.get::<i64>(2).unwrap_err(), "no column 2"),
        (
            database.execute(INSERT, &[&1]).await.unwrap_err(),
            "2 parameters",
        ),
        (
            database
                .execute(INSERT, &[&1, &u64::MAX])
                .await
                .unwrap_err(),
            "too large",
        ),
        (
            database.query_optional(two_rows, &[]).await.unwrap_err(),
            "2 rows",
        ),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}

async fn a_lock_guards_read_and_write(url: &str) {
    let databases = [open(url).await, open(url).await];
    databases[0].execute(INSERT, &[&1, &0]).await.unwrap();
    let mut spenders = JoinSet::new();
    for database in databases.iter().cycle().take(20) {
        let transaction = database.transaction();
        spenders.spawn(async move {
            transaction.lock("budget").await.unwrap();
            let row = transaction.query_one("SELECT amount FROM items", &[]).await;
            let spent = row.unwrap().get::<i64>(0).unwrap() + 1;
            tokio::task::yield_now().await;
            transaction
                .execute("UPDATE items SET amount = $1", &[&spent])
                .await
                .unwrap();
            transaction.commit().await.unwrap();
        });
    }
    spenders.join_all().await;
    let row = databases[0]
        .query_one("SELECT amount FROM items", &[])
        .await;
    assert_eq!(row.unwrap().get::<i64>(0).unwrap(), 20);
}

async fn a_rollback_leaves_its_neighbours_alone(url: &str) {
    let database = open(url).await;
    let mut callers = JoinSet::new();
    for id in 0..90_i64 {
        let transaction = database.transaction();
        callers.spawn(async move {
            transaction.execute(INSERT, &[&id, &0]).await.unwrap();
            tokio::task::yield_now().await;
            match id % 3 {
                0 => transaction.commit().await.unwrap(),
                1 => drop(transaction),
                _ => drop(transaction.execute(INSERT, &[&id, &0]).await.unwrap_err()),
            }
        });
    }
    callers.join_all().await;
    assert_eq!(ids(&database).await, (0..90).step_by(3).collect::<Vec<_>>());
}
