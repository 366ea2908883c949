//! One caller's work doesn't hold up another's.

use std::time::Duration;

use adcp_a2a_tests::agent::eventually;
use serde_json::{Value, json};

use crate::shop::*;

on_both!(
    long_jobs_leave_a_slot_for_another_caller,
    a_job_goes_ahead_of_another_callers_backlog,
    handlers_that_sit_on_their_transactions_do_not_stop_another_caller,
);

fn job(number: usize, steps: &str) -> Value {
    order(&number.to_string(), json!({"job": [steps]}))
}

async fn until_rivals_job_is_done(shop: &Replica, task: &Value) {
    let done = async || {
        let poll = shop
            .rival
            .call("get_task_status", json!({"task_id": task["task_id"]}))
            .await;
        (poll["status"] == "completed").then_some(())
    };
    eventually("the rival's job", done).await;
}

async fn long_jobs_leave_a_slot_for_another_caller(url: &str) {
    let shop = Replica::start_with(url, |server| server.job_concurrency(8)).await;
    for number in 0..10 {
        shop.submit(job(number, "wait")).await;
    }
    shop.until_waiting(7).await;
    until_rivals_job_is_done(&shop, &shop.rival.call(INSIDE, job(0, "")).await).await;
    assert_eq!(shop.orders().await.len(), 1);
}

async fn a_job_goes_ahead_of_another_callers_backlog(url: &str) {
    let shop = Replica::start_with(url, |server| server.job_concurrency(1)).await;
    shop.submit(job(0, "wait")).await;
    shop.until_waiting(1).await;
    // Whichever of these starts keeps the one slot for good.
    for number in 1..5 {
        shop.submit(job(number, "no-write hold")).await;
    }
    let task = shop.rival.call(INSIDE, job(0, "")).await;
    // Nothing shows when the worker has seen the job.
    tokio::time::sleep(Duration::from_secs(2)).await;
    shop.open_gate();
    until_rivals_job_is_done(&shop, &task).await;
}

async fn handlers_that_sit_on_their_transactions_do_not_stop_another_caller(url: &str) {
    let shop = Replica::start(url).await;
    // More than PostgreSQL's pool has connections. They all write at once, after the gate.
    for number in 0..12 {
        shop.begin(INSIDE, doing(&number.to_string(), "wait hold"));
    }
    shop.until_waiting(12).await;
    shop.open_gate();
    tokio::time::sleep(Duration::from_millis(300)).await;
    for key in ["a", "b"] {
        assert_eq!(
            verdict(&shop.rival.call(INSIDE, doing(key, "")).await),
            "completed"
        );
    }
}
