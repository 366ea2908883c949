//! No caller takes the database from another.

use std::pin::pin;
use std::time::Duration;

use adcp_a2a_store::{Database, Transaction};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};

on_both!(a_write_goes_ahead_of_a_busy_callers_queue);

const INSERT: &str = "INSERT INTO notes (who) VALUES ($1)";

/// It writes nothing, and never ends.
const ENDLESS: &str = "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n)
                       INSERT INTO notes (who) SELECT 'never' FROM n WHERE i < 0";

async fn callers(url: &str) -> [Database; 3] {
    let database = crate::open(url).await.unwrap();
    database
        .migrate("test", &["CREATE TABLE notes (who TEXT)"])
        .await
        .unwrap();
    ["alice", "bob", "carol"].map(|caller| database.for_caller(caller))
}

async fn notes(database: &Database) -> Vec<String> {
    let rows = database
        .query("SELECT who FROM notes ORDER BY who", &[])
        .await;
    rows.unwrap()
        .iter()
        .map(|row| row.get(0).unwrap())
        .collect()
}

async fn a_write_goes_ahead_of_a_busy_callers_queue(url: &str) {
    let [alice, bob, _] = callers(url).await;
    let first = alice.transaction();
    first.lock("alice").await.unwrap();
    let mut writes = JoinSet::new();
    for _ in 0..40 {
        let transaction = alice.transaction();
        writes.spawn(async move {
            transaction.lock("alice").await?;
            transaction.execute(INSERT, &[&"alice"]).await?;
            transaction.commit().await
        });
    }
    sleep(Duration::from_millis(200)).await;
    let count = "INSERT INTO notes (who) SELECT 'bob after ' || COUNT(*) FROM notes";
    let mut write = pin!(bob.execute(count, &[]));
    // On PostgreSQL it needn't wait at all.
    let early = timeout(Duration::from_secs(1), &mut write).await;
    drop(first);
    if early.is_err() {
        write.await.unwrap();
    }
    writes.join_all().await;
    assert_eq!(notes(&bob).await.pop().unwrap(), "bob after 0");
}

#[tokio::test]
async fn a_read_does_not_wait_for_a_busy_callers_reads() {
    let [alice, bob, _] = callers("sqlite::memory:").await;
    let slow =
        "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
                SELECT COUNT(*) FROM n";
    let mut reads = JoinSet::new();
    for alice in vec![alice; 8] {
        reads.spawn(async move { alice.query(slow, &[]).await });
    }
    tokio::task::yield_now().await;
    notes(&bob).await;
    assert!(reads.try_join_next().is_none());
}

/// Finishes a transaction of Bob's while `next` waits for the lock, so that `next` joins its batch.
async fn finish_just_before(
    bob: &Database,
    next: &Transaction,
    first_write: &str,
) -> JoinHandle<()> {
    let finished = bob.transaction();
    finished.execute(INSERT, &[&"bob"]).await.unwrap();
    let mut joining = pin!(next.query(first_write, &[]));
    timeout(Duration::from_millis(1), &mut joining)
        .await
        .unwrap_err();
    let commit = tokio::spawn(async { finished.commit().await.unwrap() });
    joining.await.unwrap();
    commit
}

#[tokio::test]
async fn a_finished_transaction_does_not_wait_for_an_open_one() {
    let [alice, bob, _] = callers("sqlite::memory:").await;
    let open = alice.transaction();
    let commit = finish_just_before(&bob, &open, "INSERT INTO notes VALUES ('alice')").await;
    timeout(Duration::from_secs(60), commit)
        .await
        .unwrap()
        .unwrap();
    assert_eq!(notes(&bob).await, ["bob"]);

    open.execute(INSERT, &[&"alice again"]).await.unwrap();
    open.commit().await.unwrap();
    assert_eq!(notes(&bob).await, ["alice", "alice again", "bob"]);
}

#[tokio::test]
async fn a_transaction_that_cannot_be_repeated_exactly_commits_nothing() {
    let [alice, bob, _] = callers("sqlite::memory:").await;
    let open = alice.transaction();
    let random = "INSERT INTO notes VALUES (hex(randomblob(16))) RETURNING who";
    finish_just_before(&bob, &open, random).await.await.unwrap();
    assert!(open.commit().await.unwrap_err().is_unavailable());
    assert_eq!(notes(&bob).await, ["bob"]);
}

/// On one thread, so that it also shows that the statement runs on another.
#[tokio::test]
async fn an_endless_statement_holds_up_neither_the_finished_nor_the_waiting() {
    let [alice, bob, carol] = callers("sqlite::memory:").await;
    let open = alice.transaction();
    let commit = finish_just_before(&bob, &open, "INSERT INTO notes VALUES ('alice')").await;
    let endless = tokio::spawn(async move { open.execute(ENDLESS, &[]).await });
    commit.await.unwrap();
    assert!(!endless.is_finished());

    carol.execute(INSERT, &[&"carol"]).await.unwrap();
    let error = endless.await.unwrap().unwrap_err();
    assert!(
        error.is_unavailable() && error.to_string().contains("kept others waiting"),
        "{error}"
    );
    assert_eq!(notes(&bob).await, ["bob", "carol"]);
}

#[tokio::test]
async fn dropping_a_statement_stops_it() {
    let [alice, ..] = callers("sqlite::memory:").await;
    timeout(Duration::from_millis(100), alice.execute(ENDLESS, &[]))
        .await
        .unwrap_err();
    alice.execute(INSERT, &[&"alice"]).await.unwrap();
}

#[tokio::test]
async fn an_idle_holder_of_the_lock_makes_way_for_another_caller_only() {
    let [alice, bob, _] = callers("sqlite::memory:").await;
    let idle = alice.transaction();
    idle.execute(INSERT, &[&"lost"]).await.unwrap();
    let own = alice.execute(INSERT, &[&"alice"]).await;
    assert!(own.unwrap_err().is_unavailable());
    idle.execute(INSERT, &[&"lost too"]).await.unwrap();

    bob.execute(INSERT, &[&"bob"]).await.unwrap();
    assert!(idle.commit().await.unwrap_err().is_unavailable());
    assert_eq!(notes(&bob).await, ["bob"]);
}
