//! A SQLite database's files: deleted, growing and copied.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use adcp_a2a_store::{Database, Store};
use tempfile::TempDir;
use tokio::task::JoinSet;

use crate::records::{finish, new_claim};
use crate::sqlite_url;

const MEBIBYTE: u64 = 1024 * 1024;

async fn open(path: &Path) -> Database {
    let database = Database::open(&sqlite_url(path)).await.unwrap();
    let table = "CREATE TABLE blobs (id BIGINT PRIMARY KEY, data BYTEA)";
    database.migrate("test", &[table]).await.unwrap();
    database
}

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ads.db");
    (folder, path)
}

async fn ids(database: &Database) -> Vec<i64> {
    let rows = database
        .query("SELECT id FROM blobs ORDER BY id", &[])
        .await;
    rows.unwrap()
        .iter()
        .map(|row| row.get(0).unwrap())
        .collect()
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_succeeds_once_a_file_is_deleted_or_replaced() {
    for name in ["ads.db", "ads.db-wal", "ads.db-shm"] {
        for is_replaced in [false, true] {
            let (folder, path) = scratch();
            let (store, claim) = (Store::from(open(&path).await), new_claim("k"));
            assert!(finish(&store, &claim, false).await);
            fs::remove_file(folder.path().join(name)).unwrap();
            if is_replaced {
                fs::write(folder.path().join(name), "").unwrap();
            }
            let write = store
                .database()
                .execute("INSERT INTO blobs (id) VALUES (1)", &[]);
            for error in [
                store.claim(&claim.id).await.unwrap_err(),
                write.await.unwrap_err(),
                store.probe().await.unwrap_err(),
            ] {
                let names_it = error.to_string().contains(&format!("{name}` was deleted"));
                assert!(error.is_unavailable() && names_it, "{error}");
            }
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn what_a_deleted_log_held_is_saved() {
    let (folder, path) = scratch();
    let database = open(&path).await;
    let insert = "INSERT INTO blobs (id) VALUES ($1)";
    database.execute(insert, &[&1]).await.unwrap();
    fs::remove_file(folder.path().join("ads.db-wal")).unwrap();
    database.execute(insert, &[&2]).await.unwrap_err();

    // This is what a crash would leave.
    let left = folder.path().join("left.db");
    fs::copy(&path, &left).unwrap();
    assert_eq!(ids(&open(&left).await).await, [1]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_database_may_be_reached_through_a_link() {
    let (folder, path) = scratch();
    let link = folder.path().join("link.db");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    Store::from(open(&link).await).probe().await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_log_stays_short_while_reads_overlap() {
    let folder = tempfile::tempdir().unwrap();
    let database = open(&folder.path().join("ads.db")).await;
    let stop = Arc::new(AtomicBool::new(false));
    let mut readers = JoinSet::new();
    for length in [50_000, 130_000, 700_000] {
        let (database, stop) = (database.clone(), Arc::clone(&stop));
        let slow = "WITH RECURSIVE n (i) AS (
                        SELECT COUNT(*) FROM adcp_migrations UNION ALL SELECT i + 1 FROM n WHERE i < $1)
                    SELECT MAX(i) FROM n";
        readers.spawn(async move {
            while !stop.load(Ordering::Relaxed) {
                match database.query_one(slow, &[&length]).await {
                    Ok(row) => assert_eq!(row.get::<i32>(0).unwrap(), length),
                    Err(error) => assert!(error.is_unavailable(), "{error}"),
                }
            }
        });
    }
    let mut longest = 0;
    for round in 0..70_u8 {
        let write = "INSERT OR REPLACE INTO blobs VALUES (1, $1)";
        database
            .execute(write, &[&vec![round; 2 * MEBIBYTE as usize]])
            .await
            .unwrap();
        longest = longest.max(folder.path().join("ads.db-wal").metadata().unwrap().len());
    }
    stop.store(true, Ordering::Relaxed);
    readers.join_all().await;
    assert!(longest < 40 * MEBIBYTE, "{longest}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_backup_made_under_writes_can_be_restored() {
    let (folder, path) = scratch();
    let database = open(&path).await;
    let insert = "INSERT INTO blobs VALUES ($1, zeroblob($2))";
    database
        .execute(insert, &[&0, &(16 * MEBIBYTE)])
        .await
        .unwrap();
    let (url, copy) = (sqlite_url(&path), folder.path().join("buyer's copy.db"));
    let writes = async {
        for id in 1_i64.. {
            database.execute(insert, &[&id, &100]).await.unwrap();
        }
    };
    tokio::select! {
        copied = Database::backup(&url, &copy) => copied.unwrap(),
        () = writes => unreachable!(),
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    let restored = open(&copy).await;
    let kept = ids(&restored).await;
    assert_eq!(kept, (0..kept.len().max(1) as i64).collect::<Vec<_>>());
    Store::from(restored).probe().await.unwrap();

    let missing = folder.path().join("missing.db");
    for (url, to, words) in [
        (&*url, &copy, "exists already"),
        (&sqlite_url(&missing), &missing, "no such file"),
        ("postgres://me:hunter2@db/ads", &missing, "pg_dump"),
    ] {
        let error = Database::backup(url, to).await.unwrap_err().to_string();
        assert!(
            error.contains(words) && !error.contains("hunter2"),
            "{error}"
        );
    }
    let error = Database::open_existing(&sqlite_url(&missing))
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("no such file") && !missing.exists(),
        "{error}"
    );
}
