//! `adcp-a2a admin`, beside a running agent.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use adcp_a2a_runtime::{Database, Webhooks};
use adcp_a2a_tests::agent::{PATIENCE, binary, eventually};
use axum::http::StatusCode;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::databases::{Scratch, run_script};
use crate::shop::*;

on_both!(
    tasks_are_listed_in_pages_and_by_tenant,
    a_task_is_finished_only_after_a_yes,
    claims_are_settled_in_three_ways,
    a_failed_webhook_is_listed_and_sent_again,
);

/// Runs the command in a folder where `in.json` holds `file`, as Notepad would save it. Gives the
/// exit code, and all that was printed.
async fn admin(url: &str, arguments: &str, file: Value, typed: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.json"), format!("\u{feff}{file}\r\n")).unwrap();
    let mut child = tokio::process::Command::new(binary("adcp-a2a"))
        .args(["admin", "--database", url])
        .args(arguments.split(' '))
        .current_dir(&folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    drop(
        child
            .stdin
            .take()
            .unwrap()
            .write_all(typed.as_bytes())
            .await,
    );
    let output = timeout(PATIENCE, child.wait_with_output())
        .await
        .unwrap()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat());
    (output.status.code().unwrap(), printed.unwrap())
}

#[track_caller]
fn assert_ends((found, printed): (i32, String), code: i32, words: &str) {
    assert!(
        found == code && printed.contains(words),
        "{found}: {printed}"
    );
}

async fn plainly(url: &str, arguments: &str) -> (i32, String) {
    admin(url, arguments, Value::Null, "").await
}

async fn listed(url: &str, arguments: &str) -> Value {
    let (code, printed) = plainly(url, &format!("{arguments} --json")).await;
    assert_eq!(code, 0, "{printed}");
    serde_json::from_str(&printed).unwrap()
}

async fn tasks_are_listed_in_pages_and_by_tenant(url: &str) {
    let shop = Replica::start(url).await;
    let mut submitted = Vec::new();
    for key in ["a", "b", "c"] {
        submitted.push(shop.submit(doing(key, "external")).await);
    }
    let (oldest, newest) = (&submitted[0], &submitted[2]);
    let three_days = 3 * 86_400_000;
    let age = format!(
        "UPDATE adcp_tasks SET created_at = created_at - {three_days} WHERE task_id = '{oldest}'"
    );
    run_script(url, &age).await;

    let first = listed(url, "tasks --limit 2").await;
    let entry = &first["tasks"][0];
    assert_eq!(
        [
            &entry["id"],
            &entry["tenant"],
            &entry["caller"],
            &entry["skill"]
        ],
        [oldest, "", "acme", INSIDE]
    );
    assert!((259_200..259_800).contains(&entry["age_seconds"].as_u64().unwrap()));
    let cursor = first["next"].as_str().unwrap();
    let last = listed(url, &format!("tasks --limit 2 --after {cursor}")).await;
    assert_eq!(last["tasks"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&last["tasks"][0]["id"], &last["next"]),
        (&json!(newest), &Value::Null)
    );

    assert_ends(
        plainly(url, "tasks --limit 2").await,
        0,
        &format!("3d   {oldest}"),
    );
    assert_ends(
        plainly(url, "tasks --limit 2").await,
        0,
        &format!("--after {cursor}"),
    );
    assert_ends(plainly(url, "tasks --after nonsense").await, 2, "cursor");
    let shown = listed(url, &format!("task {oldest}")).await;
    assert_eq!(
        shown["request"]["context"],
        doing("a", "external")["context"]
    );

    let database = shop.database.for_tenant("north");
    let north = Replica::start_with(url, |server| server.with_database(database)).await;
    let theirs = north.submit(doing("a", "external")).await;
    assert_eq!(listed(url, "tasks").await["tasks"][3]["tenant"], "north");
    assert_eq!(
        listed(url, "tasks --tenant north").await["tasks"][0]["id"],
        theirs
    );
    let complete = format!("complete {theirs} in.json --yes");
    assert_ends(
        admin(url, &complete, confirmation("mb-1"), "").await,
        1,
        "--tenant",
    );
    let complete = format!("{complete} --tenant north");
    assert_ends(
        admin(url, &complete, confirmation("mb-1"), "").await,
        0,
        "finished",
    );
    assert_eq!(north.poll(&theirs).await["status"], "completed");
}

async fn a_task_is_finished_only_after_a_yes(url: &str) {
    let shop = Replica::start(url).await;
    let task = shop.submit(doing("a", "external")).await;
    let complete = format!("complete {task} in.json");
    let mut invalid = confirmation("mb-1");
    invalid["revision"] = 0.into();
    for (response, typed, code, words) in [
        (confirmation("mb-1"), "n\n", 1, "nothing was changed"),
        (confirmation("mb-1"), "\n", 1, "task"),
        (confirmation("mb-1"), "", 2, "--yes"),
        (invalid, "y\n", 1, "revision"),
        (json!([]), "y\n", 1, "object"),
        (
            json!({"status": "submitted", "task_id": "t"}),
            "y\n",
            1,
            "status",
        ),
        (
            json!({"errors": [{"code": "X", "message": "no"}]}),
            "y\n",
            1,
            "error",
        ),
    ] {
        assert_ends(admin(url, &complete, response, typed).await, code, words);
        assert_eq!(shop.poll(&task).await["status"], "submitted");
    }
    assert_ends(
        admin(url, &complete, confirmation("mb-1"), "Y\r\n").await,
        0,
        "finished",
    );
    assert_eq!(shop.poll(&task).await["result"]["media_buy_id"], "mb-1");
    assert_ends(
        admin(url, &complete, confirmation("mb-2"), "y\n").await,
        1,
        "already",
    );

    for (flag, status) in [("", "failed"), (" --rejected", "rejected")] {
        let task = shop.submit(doing(status, "external")).await;
        let fail = format!("fail {task} in.json --yes{flag}");
        assert_ends(
            admin(url, &fail, json!({"code": "X"}), "").await,
            1,
            "message",
        );
        let error = json!({"code": "PRODUCT_UNAVAILABLE", "message": "Sold out"});
        assert_ends(admin(url, &fail, error, "").await, 0, status);
        let poll = shop.poll(&task).await;
        assert_eq!(
            [&poll["status"], &poll["error"]["message"]],
            [status, "Sold out"]
        );
    }
    assert_eq!(listed(url, "tasks").await["tasks"], json!([]));
}

async fn claims_are_settled_in_three_ways(url: &str) {
    let shop = Replica::start(url).await;
    for (key, finding, answer, replayed) in [
        ("a", "--release", "completed", Value::Null),
        ("b", "--response in.json", "completed", json!(true)),
        ("c", "--purged", "COMMITTED_RESOURCE_PURGED", json!(true)),
    ] {
        shop.acme.call(ELSEWHERE, doing(key, "unknown")).await;
        let claims = listed(url, "claims").await;
        assert_eq!(claims["claims"].as_array().unwrap().len(), 1);
        let id = claims["claims"][0]["id"].as_str().unwrap();
        assert_eq!(
            listed(url, &format!("claim {id}")).await["request"],
            doing(key, "unknown")
        );
        let invalid = format!("settle {id} --response in.json --yes");
        assert_ends(
            admin(url, &invalid, json!({}), "").await,
            1,
            "nothing was changed",
        );

        let settle = format!("settle {id} {finding}");
        assert_ends(
            admin(url, &settle, confirmation("mb-1"), "no\n").await,
            1,
            ELSEWHERE,
        );
        let retry = async || shop.acme.call(ELSEWHERE, doing(key, "")).await;
        assert_eq!(verdict(&retry().await), "IDEMPOTENCY_IN_FLIGHT");
        assert_ends(
            admin(url, &settle, confirmation("mb-1"), "yes\n").await,
            0,
            "settled",
        );
        let retried = retry().await;
        assert_eq!(
            (verdict(&retried), &retried["replayed"]),
            (answer, &replayed)
        );
    }
    assert_ends(
        plainly(url, "settle nonsense --release").await,
        2,
        "64 hexadecimal",
    );
    let absent = format!("settle {} --release", "0".repeat(64));
    assert_ends(plainly(url, &absent).await, 1, "no such");
}

async fn a_failed_webhook_is_listed_and_sent_again(url: &str) {
    let (arrivals, mut arrived) = mpsc::unbounded_channel();
    let is_mended = Arc::new(AtomicBool::new(false));
    let receive = move |body: String| {
        arrivals.send(body).unwrap();
        let status =
            [StatusCode::CONFLICT, StatusCode::OK][usize::from(is_mended.swap(true, SeqCst))];
        async move { status }
    };
    let receiver = serve(axum::Router::new().fallback(receive)).await;
    let webhooks = Webhooks::new().allow_loopback();
    let shop = Replica::start_with(url, |server| {
        server.public_url("https://ads.example").webhooks(webhooks)
    })
    .await;
    let mut order = doing("a", "external");
    order["push_notification_config"] = json!({"url": receiver, "operation_id": "op-1"});
    let task = shop.submit(order).await;
    let complete = format!("complete {task} in.json --yes");
    assert_ends(
        admin(url, &complete, confirmation("mb-1"), "").await,
        0,
        "finished",
    );

    let given_up = async || listed(url, "webhooks").await["webhooks"].get(0).cloned();
    let failed = eventually("the webhook to be given up", given_up).await;
    assert_eq!([&failed["task_id"], &failed["caller"]], [&task, "acme"]);
    assert!(
        failed["last_answer"].as_str().unwrap().contains("409"),
        "{failed}"
    );
    let resend = format!("resend {}", failed["id"]);
    assert_ends(admin(url, &resend, Value::Null, "n\n").await, 1, "again?");
    assert_ends(admin(url, &resend, Value::Null, "y\n").await, 0, "queued");
    let mut next = async || timeout(PATIENCE, arrived.recv()).await.unwrap().unwrap();
    assert_eq!(next().await, next().await);
    assert_ends(admin(url, &resend, Value::Null, "y\n").await, 1, "no such");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_backup_made_under_writes_ends_and_restores() {
    let (scratch, folder) = (Scratch::sqlite(), tempfile::tempdir().unwrap());
    let copy = folder.path().join("copy.db");
    let shop = Replica::start_with(&scratch.url, |server| server.no_key_ceiling()).await;
    // 20 MB, so that many commits fall within the time of the copy.
    let ballast = "CREATE TABLE ballast AS WITH RECURSIVE n (i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT randomblob(4000) FROM n";
    shop.database.execute(ballast, &[]).await.unwrap();
    let before = shop.acme.call(INSIDE, doing("before", "")).await;
    let backup = format!("backup {}", copy.display());
    binary("adcp-a2a");
    let buying = async {
        for key in 0_u64.. {
            let answer = shop.acme.call(INSIDE, doing(&key.to_string(), "")).await;
            assert_eq!(verdict(&answer), "completed");
        }
    };
    tokio::select! {
        ended = plainly(&scratch.url, &backup) => assert_ends(ended, 0, "copy.db"),
        () = buying => {}
    }
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_ends(plainly(&scratch.url, &backup).await, 2, "exists");

    let restored = Replica::start(&format!("sqlite:{}", copy.display())).await;
    let replay = restored.acme.call(INSIDE, doing("before", "")).await;
    assert_eq!(replay["media_buy_id"], before["media_buy_id"]);
    assert_eq!(
        count(&restored.database, "orders").await,
        count(&restored.database, "adcp_claims").await
    );
}

async fn count(database: &Database, table: &str) -> i64 {
    let sql = format!("SELECT COUNT(*) FROM {table}");
    database.query_one(&sql, &[]).await.unwrap().get(0).unwrap()
}

#[tokio::test]
async fn a_mistyped_database_is_not_created() {
    let scratch = Scratch::sqlite();
    for command in ["tasks", "backup copy.db"] {
        assert_ends(plainly(&scratch.url, command).await, 2, "ads.db");
    }
    assert!(!std::path::Path::new(&scratch.url["sqlite:".len()..]).exists());
    assert_ends(plainly("postgres://", "backup copy.db").await, 2, "pg_dump");
}
