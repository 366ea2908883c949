//! Submitted work that a background job finishes.

use std::time::Duration;

use adcp_a2a_tests::agent::eventually;
use serde_json::{Value, json};

use crate::shop::*;

on_both!(
    a_job_reports_progress_and_commits_with_its_result,
    a_job_outlives_the_server_that_took_it,
    transient_faults_are_retried_and_others_fail_the_task,
    a_worker_that_lost_its_lease_cannot_commit,
    a_running_job_renews_its_lease,
);

fn job(name: &str, attempts: &[&str]) -> Value {
    order(name, json!({"job": attempts}))
}

async fn a_job_reports_progress_and_commits_with_its_result(url: &str) {
    let shop = Replica::start(url).await;
    let request = job("a", &["report wait"]);
    let id = shop.submit(request.clone()).await;
    let reported = async || Some(shop.poll(&id).await).filter(|poll| poll["progress"].is_object());
    let working = eventually("progress", reported).await;
    assert_eq!(working["status"], "working");
    assert_eq!(working["progress"]["percentage"].as_f64(), Some(40.0));
    assert_eq!(
        working["progress"]["current_step"],
        format!("{id} for acme")
    );
    assert_eq!(working.get("result"), None);

    shop.open_gate();
    let done = shop.until_finished(&id).await;
    assert_eq!(
        (&done["status"], &done["task_type"], &done["protocol"]),
        (&json!("completed"), &json!(INSIDE), &json!("media-buy"))
    );
    assert_eq!(done["result"]["context"], request["context"]);
    assert_eq!(
        shop.orders().await,
        [done["result"]["media_buy_id"].clone()]
    );

    let replay = shop.acme.call(INSIDE, request).await;
    assert_eq!(
        (verdict(&replay), &replay["task_id"], &replay["replayed"]),
        ("submitted", &json!(id), &json!(true))
    );
}

async fn a_job_outlives_the_server_that_took_it(url: &str) {
    let first = Replica::start_with(url, |server| server.job_concurrency(0)).await;
    let later = first
        .submit(order("later", json!({"job": [""], "delay": 3600})))
        .await;
    let due = first.submit(job("due", &[""])).await;
    first.stop().await;
    let second = Replica::start(url).await;
    assert_eq!(second.until_finished(&due).await["status"], "completed");
    assert_eq!(second.poll(&later).await["status"], "submitted");
}

async fn transient_faults_are_retried_and_others_fail_the_task(url: &str) {
    let shop = Replica::start(url).await;
    let mut tasks = Vec::new();
    for (attempts, code) in [
        (["busy", ""], None),
        (["panic", ""], None),
        (["refuse", ""], Some("BUDGET_TOO_LOW")),
        (["invalid", ""], Some("SERVICE_UNAVAILABLE")),
        (["bad-sql", "panic"], Some("SERVICE_UNAVAILABLE")),
    ] {
        tasks.push((shop.submit(job(attempts[0], &attempts)).await, code));
    }
    for (id, code) in tasks {
        let poll = shop.until_finished(&id).await;
        assert_eq!(poll["status"], code.map_or("completed", |_| "failed"));
        assert_eq!(
            (poll["error"]["code"].as_str(), poll.get("adcp_error")),
            (code, None)
        );
        assert_eq!(poll["result"]["errors"][0], poll["error"]);
        assert!(!poll.to_string().contains("ads_rw"));
    }
    assert_eq!(shop.orders().await.len(), 2);
}

async fn a_worker_that_lost_its_lease_cannot_commit(url: &str) {
    let frozen = Replica::start_with(url, |server| {
        server
            .job_lease(Duration::from_secs(3600))
            .job_concurrency(1)
    })
    .await;
    let id = frozen.submit(job("a", &["wait", "wait"])).await;
    frozen.until_waiting(1).await;
    frozen
        .database
        .execute("UPDATE adcp_tasks SET run_at = 0", &[])
        .await
        .unwrap();
    let heir = Replica::start(url).await;
    heir.until_waiting(1).await;

    frozen.open_gate();
    frozen.stop().await;
    assert_eq!(
        (heir.orders().await.len(), &heir.poll(&id).await["status"]),
        (0, &json!("working"))
    );
    heir.open_gate();
    let done = heir.until_finished(&id).await;
    assert_eq!(
        heir.orders().await,
        [done["result"]["media_buy_id"].clone()]
    );
}

async fn a_running_job_renews_its_lease(url: &str) {
    let settings = |server: adcp_a2a_runtime::Server<Shop>| {
        server
            .job_lease(Duration::from_millis(300))
            .job_concurrency(1)
    };
    let shop = Replica::start_with(url, settings).await;
    shop.submit(job("a", &["wait"])).await;
    shop.until_waiting(1).await;
    let lease_end = async || {
        let row = shop
            .database
            .query_one("SELECT run_at FROM adcp_tasks", &[])
            .await;
        row.unwrap().get::<i64>(0).unwrap()
    };
    let first = lease_end().await;
    eventually("a renewal", async || {
        (lease_end().await > first).then_some(())
    })
    .await;
}
