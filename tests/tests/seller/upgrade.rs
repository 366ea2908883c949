//! A database of release 0.1.0. `released/sqlite.sql` is a dump of one that its seller wrote, and
//! `released/answers.json` has what that seller then answered to each read.

use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shop::*;
use crate::workload::members;

fn reopened() -> (Shop, Connection, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("released.db");
    let database = Connection::open(&path).unwrap();
    let dump = include_str!("released/sqlite.sql");
    database.execute_batch(dump).unwrap();
    let url = format!("sqlite:{}", path.display());
    (Shop::open(&["--database", &url]), database, directory)
}

#[tokio::test]
async fn every_record_reads_as_it_did() {
    let (shop, _database, _directory) = reopened();
    let answers = include_str!("released/answers.json");
    let answers: Vec<(String, Value, String, Value)> = serde_json::from_str(answers).unwrap();
    assert!(answers.len() > 5);
    for (skill, input, member, answer) in answers {
        assert_eq!(shop.ask(&skill, input).await[member], answer, "{skill}");
    }
}

#[tokio::test]
async fn an_audience_keeps_its_members() {
    let (shop, _database, _directory) = reopened();
    // It has the members 0, 1 and 2.
    for (change, action, size) in [
        (json!({"add": members(1..3)}), "unchanged", 3),
        (
            json!({"add": members(2..5), "remove": members(0..1)}),
            "updated",
            4,
        ),
    ] {
        let entry = with(change, json!({"audience_id": "fans"}));
        let synced = shop
            .ask("sync_audiences", json!({"audiences": [entry]}))
            .await;
        let audience = &synced["audiences"][0];
        assert_eq!(audience["action"], action, "{synced}");
        assert_eq!(audience["total_uploaded_count"], size);
    }
}

#[tokio::test]
async fn a_change_by_a_released_replica_is_seen() {
    let (shop, database, _directory) = reopened();
    let paused = async || {
        let found = shop.ask("get_media_buys", json!({"status_filter": "paused"}));
        found.await["media_buys"].as_array().unwrap().len()
    };
    assert_eq!(paused().await, 1);
    let released_write = r#"
        INSERT INTO media_buys (principal, id, account_id, body)
        SELECT principal, id, account_id, replace(body, '"is_paused":false', '"is_paused":true')
        FROM media_buys WHERE stage = 'active'
        ON CONFLICT (principal, id, account_id) DO UPDATE SET body = excluded.body"#;
    assert_eq!(database.execute(released_write, []).unwrap(), 1);
    assert_eq!(paused().await, 2);
}
