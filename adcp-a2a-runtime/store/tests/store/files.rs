//! What only a SQLite file can be: foreign, locked, full.

use std::fs;
use std::path::Path;

use adcp_a2a_store::{Database, Store};
use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use tokio::task::JoinSet;

use crate::sqlite_url;

/// Every file beside `path`, less SQLite's index of the log, which holds no data.
fn snapshot(path: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(path.parent().unwrap())
        .unwrap()
        .map(|file| file.unwrap().path());
    let paths = paths.filter(|path| !path.to_string_lossy().ends_with("-shm"));
    let mut files: Vec<_> = paths
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect();
    files.sort();
    files
}

async fn assert_refused_untouched(path: &Path, reason: &str) {
    let before = snapshot(path);
    let error = Database::open(&sqlite_url(path)).await.unwrap_err();
    assert!(error.to_string().contains(reason), "{error}");
    assert!(snapshot(path) == before, "touched, though {error}");
}

#[tokio::test]
async fn another_kind_of_file_is_refused_untouched() {
    for content in ["\n", "a,b\n", &"orders\r\n".repeat(2000)] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ads.db");
        fs::write(&path, content).unwrap();
        assert_refused_untouched(&path, "some other kind of file").await;
    }
}

#[tokio::test]
async fn another_programs_database_is_refused_untouched() {
    for (script, crashed) in [
        ("CREATE TABLE notes (text)", false),
        ("PRAGMA application_id = 7", false),
        (
            "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)",
            false,
        ),
        ("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)", true),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.db");
        let theirs = Connection::open(&path).unwrap();
        theirs.execute_batch(script).unwrap();
        theirs
            .set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, crashed)
            .unwrap();
        drop(theirs);
        assert_refused_untouched(&path, "another program's").await;
    }
}

#[tokio::test]
async fn a_newer_file_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ads.db");
    drop(Database::open(&sqlite_url(&path)).await.unwrap());
    let newer = Connection::open(&path).unwrap();
    newer.execute_batch("PRAGMA user_version = 3").unwrap();
    drop(newer);
    assert_refused_untouched(&path, "newer release").await;
}

#[tokio::test]
async fn bad_urls_are_explained() {
    for (url, words) in [
        ("ads.db", "`sqlite:PATH`"),
        ("mysql://me:hunter2@db/ads", "`sqlite:PATH`"),
        ("sqlite:\r\n", "no path"),
        ("sqlite:ads.db?mode=rwc", "no parameters"),
        ("sqlite:no/such/folder/ads.db", "doesn't exist"),
    ] {
        let error = Database::open(url).await.unwrap_err().to_string();
        assert!(
            error.contains(words) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn an_empty_file_becomes_a_private_and_durable_database() {
    let file = tempfile::tempdir().unwrap();
    let path = file.path().join("ads.db");
    fs::write(&path, "").unwrap();
    let database = Database::open(&sqlite_url(&path)).await.unwrap();
    let transaction = database.transaction();
    transaction.lock("any").await.unwrap();
    let settings = "SELECT journal_mode, synchronous FROM pragma_journal_mode, pragma_synchronous";
    let row = transaction.query_one(settings, &[]).await.unwrap();
    assert_eq!(
        (row.get(0).unwrap(), row.get(1).unwrap()),
        ("wal".to_owned(), 2)
    );
    #[cfg(unix)]
    for (path, _) in snapshot(&path) {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_full_disk_tells_every_member_of_the_commit_the_truth() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&sqlite_url(&folder.path().join("ads.db")))
        .await
        .unwrap();
    let database = store.database();
    database
        .migrate("test", &["CREATE TABLE blobs (id BIGINT, data BYTEA)"])
        .await
        .unwrap();
    let pages = database
        .query_one("SELECT * FROM pragma_page_count", &[])
        .await
        .unwrap();
    let limit = format!(
        "PRAGMA max_page_count = {}",
        pages.get::<i64>(0).unwrap() + 30
    );
    database.execute(&limit, &[]).await.unwrap();

    let mut callers = JoinSet::new();
    for id in 0..60_i64 {
        let transaction = database.transaction();
        callers.spawn(async move {
            let data = vec![1_u8; if id % 7 == 6 { 200_000 } else { 10 }];
            transaction
                .execute("INSERT INTO blobs VALUES ($1, $2)", &[&id, &data])
                .await?;
            tokio::task::yield_now().await;
            transaction.commit().await.map(|()| id)
        });
    }
    let outcomes = callers.join_all().await;
    let errors: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .collect();
    assert!(
        errors.len() >= 8 && errors.iter().all(|error| error.is_unavailable()),
        "{errors:?}"
    );
    let mut told: Vec<i64> = outcomes.into_iter().flatten().collect();
    told.sort_unstable();
    let rows = database
        .query("SELECT id FROM blobs ORDER BY id", &[])
        .await
        .unwrap();
    assert_eq!(
        rows.iter()
            .map(|row| row.get(0).unwrap())
            .collect::<Vec<i64>>(),
        told
    );

    assert!(
        store
            .probe()
            .await
            .unwrap_err()
            .to_string()
            .contains("full")
    );
    database
        .execute("PRAGMA max_page_count = 1000000", &[])
        .await
        .unwrap();
    store.probe().await.unwrap();
}
