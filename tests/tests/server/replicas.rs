//! Tasks that are begun on one replica and used on another.

use std::sync::atomic::Ordering;

use adcp_a2a_runtime::Webhooks;
use adcp_a2a_tests::agent::{data, message};
use adcp_a2a_tests::outside::fresh_database;
use serde_json::json;

use crate::lifecycle::continuation;
use crate::probe::{Served, begin, brief, buy, counts, reaches, serve_with};
use crate::push::Receiver;
use crate::wire::{Stream, assert_error, outline};

fn replica(database: &str) -> Served {
    serve_with(|server| {
        server
            .database(database)
            .webhooks(Webhooks::new().allow_loopback())
    })
}

async fn pair() -> (Served, Served) {
    let database = fresh_database().await;
    (replica(&database), replica(&database))
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_running_task_is_read_streamed_and_pushed_from_another_replica() {
    let (one, two) = pair().await;
    let mut receiver = Receiver::start().await;
    let mut here = Stream::open(
        &one.alice,
        "SendStreamingMessage",
        message("get_products", brief("hold")),
    )
    .await;
    let task = json!({"id": here.next().await.unwrap()["task"]["id"]});
    here.next().await;
    assert_eq!(
        data(&two.alice.rpc("GetTask", task.clone()).await["result"])["step_number"],
        1
    );
    assert_error(&two.bob.rpc("GetTask", task.clone()).await, -32001);
    let there = Stream::open(&two.alice, "SubscribeToTask", task.clone()).await;
    two.alice
        .rpc(
            "CreateTaskPushNotificationConfig",
            json!({"taskId": task["id"], "url": receiver.url}),
        )
        .await;
    one.probe.release();

    let events = there.rest().await;
    assert_eq!(
        outline(&events),
        ["task WORKING", "step 2", "artifact", "COMPLETED"]
    );
    assert_eq!(events[1..], here.rest().await);
    assert_eq!(receiver.next("task").await.1["id"], task["id"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cancel_reaches_the_handler_on_another_replica() {
    let (one, two) = pair().await;
    let task = begin(&one.alice, "get_products", brief("hold")).await;
    let cancelled = two.alice.rpc("CancelTask", task.clone()).await;
    assert_eq!(
        cancelled["result"]["status"]["state"],
        "TASK_STATE_CANCELED"
    );
    assert_eq!(one.alice.rpc("GetTask", task).await, cancelled);
    counts(&one.probe.finished, 1).await;
    assert_eq!(one.probe.cancelled.load(Ordering::SeqCst), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn of_racing_continuations_exactly_one_runs() {
    let (one, two) = pair().await;
    for _ in 0..10 {
        let paused = one.alice.send("get_products", brief("ask")).await;
        let params = continuation(&paused["id"], "get_products", brief("plain"));
        let attempts =
            [&one, &two, &one, &two].map(|agent| agent.alice.rpc("SendMessage", params.clone()));
        let answers = futures_util::future::join_all(attempts).await;
        assert_eq!(
            answers
                .iter()
                .filter(|answer| answer["error"]["code"] == -32004)
                .count(),
            3,
            "{answers:?}"
        );
    }
    assert_eq!(one.probe.runs() + two.probe.runs(), 20);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn only_a_read_answered_at_once_stays_on_its_replica() {
    let (one, two) = pair().await;
    let read = one.alice.send("get_products", brief("plain")).await;
    assert_error(
        &two.alice.rpc("GetTask", json!({"id": read["id"]})).await,
        -32001,
    );
    for (skill, input) in [
        ("create_media_buy", buy("plain")),
        ("get_products", brief("submit")),
    ] {
        let task = one.alice.send(skill, input).await;
        assert_eq!(
            two.alice.rpc("GetTask", json!({"id": task["id"]})).await["result"],
            task
        );
    }
    assert_eq!(
        two.alice.rpc("ListTasks", json!({})).await["result"]["totalSize"],
        2
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL, and waits for a lease to lapse"]
async fn a_task_fails_when_its_replica_dies_and_not_while_it_lives() {
    let database = fresh_database().await;
    let survivor = replica(&database);
    let alive = begin(&survivor.alice, "get_products", brief("hold")).await;
    let doomed = tokio::runtime::Runtime::new().unwrap();
    let victim = doomed
        .spawn(async move { replica(&database) })
        .await
        .unwrap();
    let orphan = begin(&victim.alice, "get_products", brief("hold")).await;
    doomed.shutdown_background();

    let failed = reaches(&survivor.alice, &orphan, "TASK_STATE_FAILED").await;
    assert_eq!(data(&failed)["adcp_error"]["recovery"], "transient");
    let listed = survivor
        .alice
        .rpc("ListTasks", json!({"status": "TASK_STATE_WORKING"}))
        .await;
    assert_eq!(listed["result"]["tasks"][0]["id"], alive["id"]);
}
