//! Tool schemas and earlier releases against the payloads of the corpus.

use std::collections::BTreeMap;

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::types::validation::{Kind, Schema};
use adcp_a2a_tests::shared;
use serde::Deserialize;
use serde_json::Value;

use crate::mcp::tools;
use crate::stage::{Served, pinned};
use crate::wire::code;

const EARLIER: [Release; 2] = [Release::V3_0, Release::V3_1];

#[derive(Deserialize)]
pub(crate) struct Entry {
    pub(crate) task: String,
    kind: String,
    pub(crate) valid: bool,
    pub(crate) payload: Value,
}

pub(crate) fn corpus(kind: &str) -> Vec<Entry> {
    let read =
        |name| std::fs::read_to_string(shared().join(format!("data/corpus/{name}.jsonl"))).unwrap();
    let text = ["documentation", "storyboards", "generated"]
        .map(read)
        .concat();
    let entries = serde_json::Deserializer::from_str(&text)
        .into_iter::<Entry>()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.kind == kind && entry.payload.is_object())
        .collect()
}

/// The entry's request under a pin and a fresh key, if it is valid there and has a handler.
fn request_under(release: Release, entry: &Entry) -> Option<Value> {
    let mut request = pinned(entry.payload.clone(), release.as_str());
    request.as_object_mut()?.retain(|name, _| {
        !["adcp_major_version", "push_notification_config"].contains(&name.as_str())
    });
    if let Some(key) = request.get_mut("idempotency_key") {
        *key = uuid::Uuid::new_v4().to_string().into();
    }
    let is_staged =
        !["get_task_status", "list_tasks", "comply_test_controller"].contains(&entry.task.as_str());
    let schema = Schema::of(release, &entry.task, Kind::Request).filter(|_| is_staged)?;
    let mut checked = request.clone();
    checked.as_object_mut()?.remove("adcp_version");
    schema.validate(&checked).is_ok().then_some(request)
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn a_tool_schema_refuses_no_valid_request() {
    let whole = Served::with(|server| server.mcp().mcp_full_schemas().sandbox()).await;
    let (refused, invalid) = refused_by_tools(&whole).await;
    assert!(refused * 4 > invalid * 3);
    let summarised = Served::with(|server| server.mcp().sandbox()).await;
    let (refused, invalid) = refused_by_tools(&summarised).await;
    assert!(refused * 2 > invalid);
}

/// Asserts that the tools' schemas accept each valid request, and counts the invalid ones: those
/// that they refuse, and all.
async fn refused_by_tools(served: &Served) -> (usize, usize) {
    let compile = |tool: &Value| {
        (
            tool["name"].as_str().unwrap().to_owned(),
            Schema::compile(tool["inputSchema"].clone()).unwrap(),
        )
    };
    let schemas: BTreeMap<_, _> = tools(&served.nobody).await.iter().map(compile).collect();
    let (valid, invalid): (Vec<_>, Vec<_>) =
        corpus("request").into_iter().partition(|entry| entry.valid);
    for Entry { task, payload, .. } in &valid {
        schemas[task]
            .validate(payload)
            .unwrap_or_else(|issues| panic!("{task}: {issues}\n{payload}"));
    }
    let refused = invalid
        .iter()
        .filter(|entry| schemas[&entry.task].validate(&entry.payload).is_err())
        .count();
    println!(
        "accepted {} valid requests, and refused {refused} of {} invalid ones",
        valid.len(),
        invalid.len()
    );
    (refused, invalid.len())
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn a_request_that_is_valid_under_its_pin_is_never_called_invalid() {
    let served = Served::whole().await;
    let requests = corpus("request");
    for release in EARLIER {
        let (before, mut sent) = (served.runs(), 0);
        for entry in &requests {
            let Some(request) = request_under(release, entry) else {
                continue;
            };
            let answer = served.alice.call(&entry.task, request).await;
            let expected = [
                "no error",
                "X_STAGE_UNSET",
                "UNSUPPORTED_FEATURE",
                "CREDENTIAL_IN_ARGS",
            ];
            assert!(
                expected.contains(&code(&answer)),
                "{release} {}: {answer}",
                entry.task
            );
            if !expected[..2].contains(&code(&answer)) {
                println!(
                    "{release} {}: {}",
                    entry.task, answer["adcp_error"]["message"]
                );
            }
            sent += 1;
        }
        let handled = served.runs() - before;
        println!("{release}: {handled} of {sent} requests reached a handler");
        assert!(handled * 100 > sent * 95);
    }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn a_valid_answer_is_valid_under_a_pin_or_a_clear_error() {
    let served = Served::whole().await;
    let (requests, responses) = (corpus("request"), corpus("response"));
    let is_answer = |entry: &&Entry| {
        entry.valid
            && !["submitted", "failed"]
                .iter()
                .any(|it| entry.payload["status"] == *it)
    };
    for release in EARLIER {
        let (mut valid, mut refused) = (0, 0);
        for Entry { task, payload, .. } in responses.iter().filter(is_answer) {
            let mut same_task = requests
                .iter()
                .filter(|entry| entry.valid && entry.task == *task);
            let Some(request) = same_task.find_map(|entry| request_under(release, entry)) else {
                continue;
            };
            served.answer(payload.clone());
            let answer = served.alice.call(task, request).await;
            if code(&answer) == "VERSION_UNSUPPORTED" && answer["status"] == "failed" {
                println!("{release} {task}: {}", answer["adcp_error"]["message"]);
                refused += 1;
            } else {
                // An answer may itself hold an error.
                assert_ne!(
                    answer["status"], "failed",
                    "{release} {task}: {answer}\n{payload}"
                );
                Schema::of(release, task, Kind::Response)
                    .unwrap()
                    .validate(&answer)
                    .unwrap();
                valid += 1;
            }
        }
        println!("{release}: {valid} answers were expressed, and {refused} could not be");
        assert!(valid > refused * 3);
    }
}
