//! An answer is taken only if it is to what was asked, unambiguous, and of a bearable size.

use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, Outcome, RetryPolicy};
use adcp_a2a_wire::{A2aError, ErrorKind};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::mock::{Mock, capabilities, completed, result, stream, stream_text, task, unfinished};
use crate::other_sellers::{offering, on_mcp, product};
use crate::support::{WHOLESALE, bought, buy, no_products, run, wholesale};

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T, ClientError>, words: &str) {
    let is_refused = matches!(&outcome, Err(ClientError::Protocol(why)) if why.contains(words));
    assert!(is_refused, "{words}: {outcome:?}");
}

fn other(mut task: Value) -> Value {
    task["id"] = json!("a2a-2");
    task
}

#[tokio::test]
async fn a_frame_with_another_id_is_refused() {
    for id in [json!(99), json!("1"), Value::Null] {
        let frame = json!({"jsonrpc": "2.0", "id": id, "result": {"task": task("COMPLETED", no_products())}});
        let serve = move |call: &crate::mock::Received| match call.method() {
            "SendStreamingMessage" => stream_text(format!("data: {frame}\n\n")),
            _ => axum::Json(frame.clone()).into_response(),
        };
        let (on_a2a, on_mcp) = (
            Mock::new(serve.clone()).start().await,
            on_mcp(capabilities(), serve).await,
        );
        for client in [on_a2a.client().await, on_mcp.any_client().await] {
            refused(client.call(wholesale()).await, "JSON-RPC id");
            refused(
                client.call(wholesale()).on_progress(drop).await,
                "JSON-RPC id",
            );
        }
    }
}

#[tokio::test]
async fn news_of_another_task_or_context_is_refused() {
    let mock = Mock::new(|call| {
        let working = json!({"task": unfinished("WORKING", json!({}))});
        let artifact = &task("COMPLETED", bought())["artifacts"][0];
        match call.method() {
            "SendStreamingMessage" => stream(&[
                working,
                json!({"artifactUpdate": {"taskId": "a2a-2", "artifact": artifact}}),
            ]),
            "SendMessage" if call.message().get("taskId").is_some() => {
                result(json!({"task": other(task("COMPLETED", bought()))}))
            }
            "SendMessage" if call.skill() == "create_media_buy" => {
                result(json!({"task": unfinished("INPUT_REQUIRED", json!({}))}))
            }
            "SendMessage" => result(working),
            _ => result(other(task("COMPLETED", no_products()))),
        }
    });
    let agent = mock.start().await;
    let client = agent.client().await;
    let words = r#"about the Task "a2a-2""#;
    refused(client.call(wholesale()).await, words);
    refused(client.call(buy(100)).on_progress(drop).await, words);
    refused(client.a2a_task("a2a-1").await, words);
    refused(client.cancel_a2a_task("a2a-1").await, words);
    refused(
        client.call(buy(100)).context_id("mine").await,
        "about the context",
    );
    let Ok(Outcome::InputRequired(question)) = client.call(buy(100)).await else {
        panic!("a question")
    };
    refused(question.answer(buy(100)).await, words);
}

#[tokio::test]
async fn a_member_given_twice_is_refused_by_name() {
    const TWICE: &str = r#"{"media_buy_id":"mb-1","media_buy_id":"mb-2"}"#;
    let frame = json!({"id": 1, "result": {"task": task("COMPLETED", json!("here"))}});
    let frame = frame.to_string().replace(r#""here""#, TWICE);
    let on_a2a = Mock::new(move |call| match call.method() {
        "SendMessage" => frame.clone().into_response(),
        _ => stream_text(format!("data: {frame}\n\n")),
    });
    let on_a2a = on_a2a.start().await;
    let in_text = on_mcp(capabilities(), |call| {
        call.answer(json!({"content": [{"type": "text", "text": TWICE}]}))
    });
    let in_text = in_text.await;
    for client in [on_a2a.client().await, in_text.any_client().await] {
        refused(
            client.call(buy(100)).salvaging().await,
            "/media_buy_id is given twice",
        );
        refused(
            client.call(buy(100)).on_progress(drop).await,
            "/media_buy_id is given twice",
        );
    }
}

#[tokio::test]
async fn the_pause_in_a_refusal_of_our_own_server_is_read() {
    let refusal =
        A2aError::new(ErrorKind::RateLimited, "Slow down.").with_metadata("retryAfter", "7");
    let frame = json!({"jsonrpc": "2.0", "id": 1, "error": refusal.to_jsonrpc()});
    let agent = Mock::new(move |_| axum::Json(frame.clone()).into_response())
        .start()
        .await;
    let client = agent
        .builder()
        .retry(RetryPolicy::none())
        .connect()
        .await
        .unwrap();
    let error = client.call(wholesale()).await.unwrap_err();
    assert_eq!(error.as_adcp().unwrap().retry_after(), Some(7));
}

#[tokio::test]
async fn a_task_that_outlasts_the_timeout_is_reported_and_not_sent_again() {
    let mock = Mock::new(|call| match call.method() {
        "GetTask" => result(unfinished("WORKING", json!({}))),
        _ => result(json!({"task": unfinished("WORKING", json!({}))})),
    });
    let agent = mock.start().await;
    let client = agent
        .builder()
        .timeout(Duration::from_secs(3))
        .connect()
        .await
        .unwrap();
    let error = client.call(buy(100)).await.unwrap_err();
    assert!(
        matches!(&error, ClientError::Unfinished { id, .. } if id == "a2a-1"),
        "{error}"
    );
    assert_eq!(agent.calls_of("create_media_buy").len(), 1);
}

/// A JSON-RPC result in which this many small objects take the place of "here". They are never built.
fn with_small_objects(result: Value, count: usize) -> Response {
    let frame = json!({"id": 1, "result": result}).to_string();
    let many = format!("[{}0]", r#"{"a":0},"#.repeat(count));
    frame.replace(r#""here""#, &many).into_response()
}

fn in_response(count: usize) -> Response {
    let mut data = no_products();
    data["ext"] = json!({"many": "here"});
    with_small_objects(json!({"task": task("COMPLETED", data)}), count)
}

fn in_metadata() -> Response {
    let mut task = task("COMPLETED", no_products());
    task["metadata"] = json!({"many": "here"});
    with_small_objects(json!({"task": task}), 230_000)
}

fn in_question() -> Response {
    let question = json!({"ext": {"many": "here"}});
    with_small_objects(
        json!({"task": unfinished("INPUT_REQUIRED", question)}),
        230_000,
    )
}

fn in_the_text_of_an_error() -> Response {
    let text = format!("[{}0]", r#"{"a":0},"#.repeat(500_000));
    let error = json!({"code": -32602, "message": "No."});
    axum::Json(json!({"id": 1, "error": error, "isError": true, "content": [{"text": text}]}))
        .into_response()
}

#[tokio::test]
async fn the_command_lives_under_a_cap_on_memory_whatever_it_is_answered() {
    let cases: [(fn() -> Response, i32); 7] = [
        (|| in_response(500_000), 3),
        (|| in_response(3_900_000), 3),
        // Just within the limit.
        (|| in_response(230_000), 0),
        (in_metadata, 0),
        (in_question, 4),
        (in_the_text_of_an_error, 1),
        (
            || completed(offering(vec![product("honest", 1.0); 10_000])),
            0,
        ),
    ];
    for (answer, exit) in cases {
        let agent = Mock::new(move |_| answer()).start().await;
        let mut command = tokio::process::Command::new("sh");
        command.args([
            "-c",
            r#"ulimit -d 262144 && exec "$0" call "$1" get_products - --json"#,
        ]);
        command
            .arg(adcp_a2a_tests::agent::binary("adcp-a2a"))
            .arg(&agent.url);
        let ran = run(&mut command, WHOLESALE).await;
        assert_eq!(ran.code, exit, "{}", ran.stderr);
        assert_eq!(ran.stderr.contains("too many values"), exit == 3);
    }
}

#[tokio::test]
async fn the_events_of_a_stream_share_the_limit_on_memory() {
    let parts = json!([{"data": {"many": vec![json!({"a": 0}); 30]}}]);
    let chunk = json!({"artifactUpdate": {"taskId": "a2a-1", "append": true, "artifact": {"artifactId": "r", "parts": parts}}});
    let agent = Mock::new(move |_| stream(&vec![chunk.clone(); 10]))
        .start()
        .await;
    let client = agent
        .builder()
        .max_response_memory(100_000)
        .connect()
        .await
        .unwrap();
    let outcome = client.call(wholesale()).on_progress(drop).await;
    assert!(
        matches!(outcome, Err(ClientError::TooManyValues(100_000))),
        "{outcome:?}"
    );
}
