//! The limits on requests and callers: the last that passes, and the first that is refused.

use std::time::Duration;

use adcp_a2a_tests::agent::{eventually, message, rpc_body};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{begin, brief, serve, serve_limited};
use crate::wire::{Stream, assert_error, assert_names_limit, exchange};

fn with_ext(ext: Value) -> Value {
    message(
        "get_products",
        json!({"buying_mode": "wholesale", "ext": {"v": ext}}),
    )
}

#[tokio::test]
async fn a_body_of_four_mebibytes_passes_and_one_more_byte_does_not() {
    let agent = serve();
    let mut body = rpc_body("SendMessage", with_ext(json!(1)));
    body.extend(std::iter::repeat_n(' ', 4 * 1024 * 1024 - body.len()));
    let post = |body: reqwest::Body| {
        exchange(agent.alice.request(Method::POST, "/a2a/jsonrpc").body(body))
    };
    assert!(post(body.clone().into()).await.1["result"].is_object());

    body.push(' ');
    let chunked = reqwest::Body::wrap_stream(futures_util::stream::iter([std::io::Result::Ok(
        body.clone(),
    )]));
    for body in [body.into(), chunked] {
        let (status, refusal) = post(body).await;
        assert_eq!(status, 413);
        assert_names_limit(&refusal, "body_bytes");
    }
}

#[tokio::test]
async fn too_many_parts_levels_objects_or_values_make_no_task() {
    let agent = serve_limited(|limits| (limits.objects, limits.values) = (100, 1000));
    let parts = |count: usize| {
        let mut params = with_ext(json!(1));
        params["message"]["parts"]
            .as_array_mut()
            .unwrap()
            .resize(count, json!({"text": "t"}));
        params
    };
    // The parameters themselves have seven levels, six objects and eleven values.
    let levels = |count: usize| with_ext((7..count).fold(json!(1), |inner, _| json!([inner])));
    let objects = |count: usize| with_ext(vec![json!({}); count - 6].into());
    let values = |count: usize| with_ext(vec![0; count - 12].into());
    for (limit, last, first_refused) in [
        ("parts", parts(16), parts(17)),
        ("nesting", levels(64), levels(65)),
        ("objects", objects(100), objects(101)),
        ("values", values(1000), values(1001)),
    ] {
        assert!(
            agent.alice.rpc("SendMessage", last).await["result"].is_object(),
            "{limit}"
        );
        let refusal = agent.alice.rpc("SendMessage", first_refused).await;
        assert_error(&refusal, -32602);
        assert_names_limit(&refusal, limit);
    }
    let abyss = format!("{}{}", "[".repeat(500_000), "]".repeat(500_000));
    let body = rpc_body("SendMessage", with_ext(json!("HERE"))).replace("\"HERE\"", &abyss);
    assert_names_limit(
        &exchange(agent.alice.request(Method::POST, "/a2a/jsonrpc").body(body))
            .await
            .1,
        "nesting",
    );
    assert_eq!(
        agent.alice.rpc("ListTasks", json!({})).await["result"]["totalSize"],
        4
    );
}

#[tokio::test]
async fn json_hidden_in_a_string_cannot_get_past_the_limits() {
    let agent = serve();
    let hidden = json!({"KEY": format!("{}{}", "[".repeat(120), "]".repeat(120))});
    let mut in_metadata = with_ext(json!(1));
    in_metadata["message"]["metadata"] = json!({"v": hidden});
    for params in [with_ext(hidden), in_metadata] {
        for key in [
            "$serde_json::private::RawValue",
            r"\u0024serde_json::private::RawValue",
        ] {
            for (path, body) in [
                ("/a2a/jsonrpc", rpc_body("SendMessage", params.clone())),
                ("/a2a/rest/message:send", params.to_string()),
            ] {
                let request = agent
                    .alice
                    .request(Method::POST, path)
                    .body(body.replace("KEY", key));
                let (_, refusal) = exchange(request).await;
                assert!(
                    refusal["error"]["message"]
                        .as_str()
                        .unwrap()
                        .contains("RawValue"),
                    "{refusal}"
                );
            }
        }
    }
    assert_eq!(agent.probe.runs(), 0);
}

#[tokio::test]
async fn a_short_body_that_is_large_once_parsed_counts_while_its_call_runs() {
    let agent = serve_limited(|limits| limits.buffered_bytes = 1_000_000);
    let mut input = brief("hold");
    input["ext"] = json!({"v": vec![json!({"a": 0}); 1000]});
    begin(&agent.alice, "get_products", input.clone()).await;
    assert_names_limit(
        &agent
            .bob
            .rpc("SendMessage", message("get_products", input))
            .await,
        "buffered_bytes",
    );
    assert_eq!(
        agent.bob.call("get_products", brief("plain")).await["status"],
        "completed"
    );
}

#[tokio::test]
async fn a_handler_that_hangs_is_stopped() {
    let agent = serve_limited(|limits| limits.handler_time = Duration::from_millis(50));
    let failure = agent.alice.call("get_products", brief("hold")).await;
    assert_eq!(failure["adcp_error"]["code"], "SERVICE_UNAVAILABLE");
    assert_names_limit(&failure, "handler_time");
}

#[tokio::test]
async fn one_callers_flood_is_refused_and_the_other_is_served() {
    let agent = serve_limited(|limits| limits.rate_per_caller = Some(1));
    let refused = async || {
        agent
            .alice
            .call("get_products", brief("plain"))
            .await
            .get("adcp_error")
            .cloned()
    };
    let error = eventually("a refusal", refused).await;
    assert_eq!(
        (&error["code"], &error["retry_after"]),
        (&json!("RATE_LIMITED"), &json!(1))
    );
    assert_names_limit(&error, "rate_per_caller");
    assert!(agent.probe.runs() >= 10);

    let listing = async || {
        Some(
            agent
                .alice
                .request(Method::GET, "/a2a/rest/tasks")
                .send()
                .await
                .unwrap(),
        )
        .filter(|response| response.status() == 429)
    };
    assert_eq!(
        eventually("a 429", listing).await.headers()["retry-after"],
        "1"
    );
    assert_eq!(
        agent.bob.call("get_products", brief("plain")).await["status"],
        "completed"
    );
}

#[tokio::test]
async fn calls_and_streams_are_counted_while_they_last() {
    let agent =
        serve_limited(|limits| (limits.calls_per_caller, limits.streams_per_caller) = (1, 1));
    let task = begin(&agent.alice, "get_products", brief("hold")).await;
    assert_names_limit(
        &agent.alice.call("get_products", brief("plain")).await,
        "calls_per_caller",
    );

    let stream = Stream::open(&agent.alice, "SubscribeToTask", task.clone()).await;
    assert_names_limit(
        &agent.alice.rpc("SubscribeToTask", task.clone()).await,
        "streams_per_caller",
    );
    drop(stream);
    let reopen = async || {
        let response = agent
            .alice
            .rpc_request("SubscribeToTask", task.clone())
            .send()
            .await
            .unwrap();
        (response.headers()["content-type"] == "text/event-stream").then_some(())
    };
    eventually("the abandoned stream to be noticed", reopen).await;

    agent.probe.release();
    let call = async || {
        agent
            .alice
            .call("get_products", brief("plain"))
            .await
            .get("products")
            .cloned()
    };
    eventually("the call to be given back", call).await;
}

#[tokio::test]
async fn the_cache_keeps_the_newest_reads_that_fit() {
    let agent = serve_limited(|limits| limits.task_cache_bytes = 350_000);
    let mut tasks = Vec::new();
    for _ in 0..5 {
        tasks.push(agent.alice.send("get_products", brief("large")).await);
    }
    for (index, task) in tasks.iter().enumerate() {
        let found = agent.alice.rpc("GetTask", json!({"id": task["id"]})).await;
        assert_eq!(found.get("result"), Some(task).filter(|_| index >= 2));
    }
}

#[tokio::test]
async fn tasks_expire_from_the_cache_and_from_the_store() {
    let agent = serve_limited(|limits| limits.task_time = Duration::from_millis(50));
    for kind in ["plain", "submit"] {
        let task = json!({"id": agent.alice.send("get_products", brief(kind)).await["id"]});
        eventually("the Task to expire", async || {
            agent
                .alice
                .rpc("GetTask", task.clone())
                .await
                .get("error")
                .cloned()
        })
        .await;
    }
}
