//! A Task from its first message to its end.

use std::sync::atomic::Ordering;

use adcp_a2a_runtime::Webhooks;
use adcp_a2a_tests::agent::{data, message};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{begin, brief, buy, counts, reaches, serve, serve_with};
use crate::wire::{Stream, assert_error, exchange, outline};

pub(crate) fn continuation(task_id: &Value, skill: &str, input: Value) -> Value {
    let mut params = message(skill, input);
    params["message"]["taskId"] = task_id.clone();
    params
}

#[tokio::test]
async fn a_stream_has_the_task_its_progress_its_artifact_and_its_end() {
    let agent = serve();
    for (kind, expected) in [
        (
            "steps",
            &[
                "task WORKING",
                "step 1",
                "step 2",
                "step 3",
                "artifact",
                "COMPLETED",
            ][..],
        ),
        ("refuse", &["task WORKING", "artifact", "FAILED"]),
        ("submit", &["task WORKING", "artifact", "COMPLETED"]),
        ("ask", &["task WORKING", "INPUT_REQUIRED"]),
    ] {
        let params = message("get_products", brief(kind));
        let rest = agent
            .alice
            .request(Method::POST, "/a2a/rest/message:stream")
            .body(params.to_string());
        assert_eq!(outline(&Stream::of(rest).await.rest().await), expected);
        assert_eq!(
            outline(
                &Stream::open(&agent.alice, "SendStreamingMessage", params)
                    .await
                    .rest()
                    .await
            ),
            expected
        );
    }
}

#[tokio::test]
async fn subscribers_see_the_same_and_one_that_leaves_disturbs_nothing() {
    let agent = serve();
    let mut first = Stream::open(
        &agent.alice,
        "SendStreamingMessage",
        message("get_products", brief("hold")),
    )
    .await;
    let id = first.next().await.unwrap()["task"]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(outline(&[first.next().await.unwrap()]), ["step 1"]);
    let by_rpc = Stream::open(&agent.alice, "SubscribeToTask", json!({"id": id})).await;
    let route = format!("/a2a/rest/tasks/{id}:subscribe");
    let by_get = Stream::of(agent.alice.request(Method::GET, &route)).await;
    let by_post = Stream::of(agent.alice.request(Method::POST, &route)).await;
    drop(first);
    agent.probe.release();

    let events = by_rpc.rest().await;
    assert_eq!(
        outline(&events),
        ["task WORKING", "step 2", "artifact", "COMPLETED"]
    );
    assert_eq!(
        (by_get.rest().await, by_post.rest().await),
        (events.clone(), events)
    );
    assert_error(
        &agent.alice.rpc("SubscribeToTask", json!({"id": id})).await,
        -32004,
    );
}

#[tokio::test]
async fn a_reader_that_stalls_neither_blocks_the_handler_nor_is_buffered_for() {
    let agent = serve();
    let stalled = Stream::open(
        &agent.alice,
        "SendStreamingMessage",
        message("get_products", brief("flood")),
    )
    .await;
    counts(&agent.probe.finished, 1).await;
    let events = outline(&stalled.rest().await);
    // The 2,000 reports are 32 MB, and only the sockets' buffers and the backlog hold any.
    assert!(events.len() < 1000, "{}", events.len());
    assert_eq!(events[events.len() - 2..], ["artifact", "COMPLETED"]);
}

#[tokio::test]
async fn a_task_that_returned_immediately_is_read_later() {
    let agent = serve();
    let task = begin(&agent.alice, "get_products", brief("hold")).await;
    assert_error(
        &agent
            .alice
            .rpc(
                "SendMessage",
                continuation(&task["id"], "get_products", brief("x")),
            )
            .await,
        -32004,
    );
    agent.probe.release();
    let done = reaches(&agent.alice, &task, "TASK_STATE_COMPLETED").await;
    assert_eq!(data(&done)["products"], json!([]));
    let route = format!(
        "/a2a/rest/tasks/{}?historyLength=0",
        task["id"].as_str().unwrap()
    );
    assert_eq!(
        exchange(agent.alice.request(Method::GET, &route)).await,
        (200, done)
    );
}

#[tokio::test]
async fn cancelling_tells_the_handler_and_its_result_is_dropped() {
    let agent = serve();
    let task = begin(&agent.alice, "get_products", brief("hold")).await;
    let stream = Stream::open(&agent.alice, "SubscribeToTask", task.clone()).await;
    let cancelled = agent.alice.rpc("CancelTask", task.clone()).await["result"].take();
    assert_eq!(cancelled["status"]["state"], "TASK_STATE_CANCELED");
    counts(&agent.probe.finished, 1).await;
    assert_eq!(agent.probe.cancelled.load(Ordering::SeqCst), 1);
    assert_eq!(outline(&stream.rest().await).last().unwrap(), "CANCELED");
    assert_eq!(
        agent.alice.rpc("GetTask", task.clone()).await["result"],
        cancelled
    );
    assert_error(&agent.alice.rpc("CancelTask", task).await, -32002);
}

#[tokio::test]
async fn a_cancelled_buy_runs_to_its_end_and_is_replayed() {
    let agent = serve();
    let task = begin(&agent.alice, "create_media_buy", buy("hold")).await;
    counts(&agent.probe.started, 1).await;
    let route = format!("/a2a/rest/tasks/{}:cancel", task["id"].as_str().unwrap());
    let (_, cancelled) = exchange(agent.alice.request(Method::POST, &route)).await;
    assert_eq!(cancelled["status"]["state"], "TASK_STATE_CANCELED");
    agent.probe.release();
    let retry = async || {
        Some(agent.alice.call("create_media_buy", buy("hold")).await)
            .filter(|answer| answer["replayed"] == true)
    };
    adcp_a2a_tests::agent::eventually("the replay", retry).await;
    assert_eq!(
        (
            agent.probe.runs(),
            agent.probe.cancelled.load(Ordering::SeqCst)
        ),
        (1, 0)
    );
}

#[tokio::test]
async fn a_continuation_keeps_the_task_and_a_finished_task_takes_no_message() {
    let agent = serve();
    let paused = agent.alice.send("get_products", brief("ask")).await;
    assert_eq!(paused["status"]["state"], "TASK_STATE_INPUT_REQUIRED");
    assert_eq!(data(&paused)["reason"], "CLARIFICATION_NEEDED");
    assert_eq!(data(&paused)["status"], "input-required");
    let id = &paused["id"];

    assert_error(
        &agent
            .alice
            .rpc("SendMessage", continuation(id, "list_tasks", json!({})))
            .await,
        -32602,
    );
    let mut elsewhere = continuation(id, "get_products", brief("plain"));
    elsewhere["message"]["contextId"] = "another".into();
    assert_error(&agent.alice.rpc("SendMessage", elsewhere).await, -32602);

    let again = Stream::open(
        &agent.alice,
        "SendStreamingMessage",
        continuation(id, "get_products", brief("ask")),
    )
    .await;
    assert_eq!(
        outline(&again.rest().await),
        ["task WORKING", "INPUT_REQUIRED"]
    );
    let done = &agent
        .alice
        .rpc(
            "SendMessage",
            continuation(id, "get_products", brief("plain")),
        )
        .await["result"]["task"];
    assert_eq!(
        (&done["id"], &done["contextId"]),
        (id, &paused["contextId"])
    );
    assert_eq!(done["status"]["state"], "TASK_STATE_COMPLETED");

    assert_error(
        &agent
            .alice
            .rpc(
                "SendMessage",
                continuation(id, "get_products", brief("plain")),
            )
            .await,
        -32004,
    );
    assert_eq!(agent.probe.runs(), 3);
}

#[tokio::test]
async fn a_subscription_to_a_paused_task_follows_its_continuation_or_closes() {
    let agent = serve();
    let task = json!({"id": agent.alice.send("get_products", brief("ask")).await["id"]});
    let unanswered = Stream::open(&agent.alice, "SubscribeToTask", task.clone()).await;
    assert_eq!(outline(&unanswered.rest().await), ["task INPUT_REQUIRED"]);

    let stream = Stream::open(&agent.alice, "SubscribeToTask", task.clone()).await;
    agent
        .alice
        .rpc(
            "SendMessage",
            continuation(&task["id"], "get_products", brief("plain")),
        )
        .await;
    assert_eq!(
        outline(&stream.rest().await),
        ["task INPUT_REQUIRED", "WORKING", "artifact", "COMPLETED"]
    );
}

#[tokio::test]
async fn another_callers_task_is_exactly_like_none() {
    let agent = serve_with(|server| server.webhooks(Webhooks::new().allow_loopback()));
    let running = begin(&agent.alice, "get_products", brief("hold")).await;
    let cached = agent.alice.send("get_products", brief("plain")).await;
    let stored = agent.alice.send("get_products", brief("ask")).await;
    let attempts = |id: &Value| {
        [
            ("GetTask", json!({"id": id})),
            ("CancelTask", json!({"id": id})),
            ("SubscribeToTask", json!({"id": id})),
            (
                "SendMessage",
                continuation(id, "get_products", brief("plain")),
            ),
            (
                "SendStreamingMessage",
                continuation(id, "get_products", brief("plain")),
            ),
            (
                "CreateTaskPushNotificationConfig",
                json!({"taskId": id, "url": agent.url}),
            ),
            (
                "GetTaskPushNotificationConfig",
                json!({"taskId": id, "id": "c"}),
            ),
            ("ListTaskPushNotificationConfigs", json!({"taskId": id})),
            (
                "DeleteTaskPushNotificationConfig",
                json!({"taskId": id, "id": "c"}),
            ),
        ]
    };
    let unknown = agent.bob.rpc("GetTask", json!({"id": "a\0b"})).await;
    assert_error(&unknown, -32001);
    for (method, params) in [running, cached, stored]
        .iter()
        .flat_map(|task| attempts(&task["id"]))
    {
        assert_eq!(agent.bob.rpc(method, params).await, unknown, "{method}");
    }
    let none = json!({"tasks": [], "nextPageToken": "", "pageSize": 50, "totalSize": 0});
    assert_eq!(agent.bob.rpc("ListTasks", json!({})).await["result"], none);
}

#[tokio::test]
async fn listing_pages_through_memory_and_the_store_newest_first() {
    let agent = serve();
    let mut tasks = Vec::new();
    for kind in ["plain", "ask", "submit", "refuse", "plain", "ask", "plain"] {
        tasks.insert(0, agent.alice.send("get_products", brief(kind)).await);
    }
    let (mut listed, mut token) = (Vec::new(), String::new());
    for is_last in [false, false, true] {
        let route = format!("/a2a/rest/tasks?pageSize=3&includeArtifacts=true&pageToken={token}");
        let (_, page) = exchange(agent.alice.request(Method::GET, &route)).await;
        listed.extend(page["tasks"].as_array().unwrap().clone());
        token = page["nextPageToken"].as_str().unwrap().to_owned();
        assert_eq!((&page["totalSize"], token.is_empty()), (&json!(7), is_last));
    }
    assert_eq!(listed, tasks);

    let list = async |params| agent.alice.rpc("ListTasks", params).await["result"].take();
    assert!(!list(json!({})).await.to_string().contains("artifacts"));
    assert_eq!(
        list(json!({"status": "TASK_STATE_INPUT_REQUIRED"})).await["totalSize"],
        2
    );
    assert_eq!(list(json!({"status": 3})).await["totalSize"], 4);
    assert_eq!(
        list(json!({"contextId": tasks[2]["contextId"]})).await["tasks"][0]["id"],
        tasks[2]["id"]
    );
    assert_eq!(
        list(json!({"statusTimestampAfter": tasks[6]["status"]["timestamp"]})).await["totalSize"],
        7
    );
    assert_eq!(
        list(json!({"statusTimestampAfter": "2999-01-01T00:00:00Z"})).await["totalSize"],
        0
    );
    for bad in [
        json!({"pageSize": 0}),
        json!({"pageSize": 101}),
        json!({"pageToken": "x"}),
        json!({"status": "DONE"}),
        json!({"historyLength": -1}),
        json!({"statusTimestampAfter": "today"}),
        json!({"contextId": "a\0b"}),
    ] {
        assert_error(&agent.alice.rpc("ListTasks", bad).await, -32602);
    }
}
