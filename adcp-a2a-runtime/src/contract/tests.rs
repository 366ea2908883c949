//! The envelope against every task's schemas, seven of which are closed.

use std::sync::Arc;

use adcp_a2a_card::SkillInfo;
use adcp_schemas::TASKS;
use adcp_types::Release;
use adcp_types::validation::Kind;
use serde_json::{Value, json};

use super::call::SkillCall;
use super::registry::Skill;
use super::seal::{replay, seal, seal_submitted};
use crate::model::{Body, Caller, Echo, Outcome};

fn call(task: &'static str) -> SkillCall {
    let info = Box::leak(Box::new(SkillInfo {
        id: task,
        ..SkillInfo::BLANK
    }));
    let mut call = SkillCall::detached(Arc::new(Skill::new(info)), Caller::local());
    call.input = json!({"allow_async": true, "context": {}});
    call.context = Echo::parse(r#"{"trace":"t-1"}"#);
    call
}

/// Checks a response and its replay, and returns the response.
fn checked(call: &SkillCall, kind: Kind, outcome: &Outcome) -> Value {
    let schema = call.skill.schema(Release::LATEST, kind).unwrap();
    let [first, again] = [outcome, &replay(call, &outcome.json).unwrap()].map(|outcome| {
        let response: Value = serde_json::from_slice(&outcome.json).unwrap();
        assert_eq!(schema.validate(&response), Ok(()), "{}", call.skill.id);
        assert_eq!(
            response["context"],
            json!({"trace": "t-1"}),
            "{}",
            call.skill.id
        );
        response
    });
    assert_eq!(first.get("replayed"), None);
    assert!(
        again["replayed"] == true || call.skill.idempotency == adcp_types::Idempotency::None,
        "{}",
        call.skill.id
    );
    first
}

#[test]
fn all_sixteen_submitted_answers_are_valid_and_so_are_their_replays() {
    let tasks: Vec<_> = TASKS.iter().filter(|task| task.can_submit).collect();
    assert_eq!(tasks.len(), 16);
    for call in tasks.iter().map(|task| call(task.name)) {
        let outcome = seal_submitted(&call, "task-1", Some("later"));
        let outcome = outcome.unwrap_or_else(|error| panic!("{}: {error:?}", call.skill.id));
        assert_eq!(
            checked(&call, Kind::Submitted, &outcome)["task_id"],
            "task-1"
        );
    }
}

#[test]
fn a_request_that_must_be_answered_at_once_is_never_submitted() {
    for (task, input) in [
        ("get_products", json!({"buying_mode": "wholesale"})),
        ("get_signals", json!({"discovery_mode": "wholesale"})),
        ("preview_creative", json!({})),
    ] {
        let call = SkillCall {
            input,
            ..call(task)
        };
        assert!(seal_submitted(&call, "task-1", None).is_err(), "{task}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_envelope_spoils_no_valid_response() {
    let mut sealed = 0;
    for file in ["documentation", "storyboards", "generated"] {
        let path = format!(
            "{}/../../shared/data/corpus/{file}.jsonl",
            env!("CARGO_MANIFEST_DIR")
        );
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let mut sample: Value = serde_json::from_str(line).unwrap();
            let is_other_arm = ["submitted", "failed"]
                .iter()
                .any(|status| sample["payload"]["status"] == *status);
            if sample["kind"] != "response" || sample["valid"] != true || is_other_arm {
                continue;
            }
            let call = call(
                adcp_schemas::task(sample["task"].as_str().unwrap())
                    .unwrap()
                    .name,
            );
            let outcome = seal(&call, Body::Json(sample["payload"].take()));
            let outcome = outcome.unwrap_or_else(|error| panic!("{}: {error:?}", call.skill.id));
            checked(&call, Kind::Response, &outcome);
            sealed += 1;
        }
    }
    assert!(sealed > 300, "{sealed}");
}
