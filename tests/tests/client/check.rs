//! `adcp-a2a check`, against a mock that keeps every rule but one.

use std::collections::BTreeSet;

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::mock::{
    self, Mock, PROFILE, Received, capabilities, failed, result, rpc_error, skill, status, stream,
    task,
};
use crate::support::{Ran, cli};

const TOKEN: &str = "check-token";

/// An agent that breaks the rule with the id `fault`, if there is one.
fn agent(fault: &'static str) -> Mock {
    let mock = Mock::new(move |call| {
        let echo = if fault == "activation-echo" {
            ""
        } else {
            PROFILE
        };
        ([("a2a-extensions", echo)], answer(call, fault)).into_response()
    });
    mock.with(|mock| {
        mock.capabilities = Value::Null;
        let card = &mut mock.card;
        card["securityRequirements"] = json!([{"schemes": {"bearerAuth": {"list": []}}}]);
        card["skills"] = json!(["get_adcp_capabilities", "get_task_status", "create_media_buy", "list_tasks"].map(skill));
        match fault {
            "card-served" => *card = Value::Null,
            "card-members" => card["version"] = Value::Null,
            "card-interfaces" => card["supportedInterfaces"][0]["url"] = json!("/rpc"),
            "extension-declared" => card["extensions"] = card["capabilities"]["extensions"].take(),
            "extension-required" => card["capabilities"]["extensions"][0]["required"] = json!(false),
            "extension-params" => card["capabilities"]["extensions"][0]["params"] = json!({"adcp_version": "3.2"}),
            "skill-members" => card["skills"][2]["tags"] = json!([]),
            "skill-ids" => card["skills"][2] = json!({"id": "buy", "name": "create_media_buy", "description": "Buys.", "tags": ["adcp"]}),
            "capabilities-skill" => card["skills"][0] = skill("get_products"),
            "polling-skill" => card["skills"][1] = skill("get_products"),
            _ => {}
        }
    })
}

fn answer(call: &Received, fault: &str) -> Response {
    let extensions = call.header("a2a-extensions").unwrap_or_default();
    let is_active = match fault {
        "activation-required" if extensions.is_empty() && call.method() != "GetTask" => true,
        "activation-everywhere" if call.method() == "GetTask" => true,
        "activation-exact" => extensions.contains(PROFILE),
        "activation-list" => extensions == PROFILE,
        _ => extensions.split(',').any(|uri| uri.trim() == PROFILE),
    };
    if call.body.is_null() {
        return if fault == "broken-json" {
            status(400)
        } else {
            rpc_error(-32700)
        };
    } else if call.header("a2a-version") != Some("1.0") && fault != "a2a-version" {
        return rpc_error(-32009);
    } else if !is_active {
        return rpc_error(-32008);
    } else if call.method() == "GetTask" {
        return rpc_error(if fault == "unknown-task" {
            -32603
        } else {
            -32001
        });
    }
    match invocation(call.message(), fault) {
        Ok((skill, input)) => dispatch(call, &skill, &input, fault),
        Err(code) => rpc_error(code),
    }
}

fn invocation(message: &Value, fault: &str) -> Result<(String, Value), i64> {
    let parts = message["parts"].as_array().unwrap();
    let mut data: Vec<_> = parts
        .iter()
        .filter_map(|part| part.get("data"))
        .cloned()
        .collect();
    let text = parts.iter().find_map(|part| part["text"].as_str());
    let guess = json!({"skill": "get_adcp_capabilities", "input": {}});
    match (fault, text) {
        ("data-required", Some(_)) if data.is_empty() => data.push(guess.clone()),
        ("text-inert", Some(text)) if !data.is_empty() => {
            data[0]["input"] = serde_json::from_str(text).unwrap()
        }
        _ => {}
    }
    let first = data.first().unwrap_or(&guess);
    let is_old = first.get("parameters").is_some();
    let refusals = [
        ("invocation", true, -32603),
        ("message-id", message.get("messageId").is_none(), -32602),
        ("finished-task", message.get("taskId").is_some(), -32004),
        (
            "no-files",
            parts
                .iter()
                .any(|part| part.get("url").or(part.get("raw")).is_some()),
            -32005,
        ),
        ("data-required", data.is_empty(), -32602),
        ("one-data-part", data.len() > 1, -32602),
        ("no-parameters", is_old, -32602),
        (
            "input-required",
            !is_old && !first["input"].is_object(),
            -32602,
        ),
        ("two-members", first.as_object().unwrap().len() > 2, -32602),
    ];
    // The first row is a fault when it is enforced, and the others when they aren't.
    let is_enforced = |rule| (rule == fault) == (rule == "invocation");
    match refusals
        .iter()
        .find(|(rule, applies, _)| *applies && is_enforced(*rule))
    {
        Some((.., code)) => Err(*code),
        None => Ok((
            first["skill"].as_str().unwrap().to_owned(),
            first["input"].clone(),
        )),
    }
}

fn dispatch(call: &Received, skill: &str, input: &Value, fault: &str) -> Response {
    let is_known = call.header("authorization") == Some(&format!("Bearer {TOKEN}"));
    let error = |code: &str| failed(json!({"code": code, "message": "No."}));
    let mut data = match skill {
        "get_task_status" | "list_tasks" if !is_known && fault != "credentials" => {
            return status(401);
        }
        "get_task_status" if fault == "unknown-work" => mock::poll("working", json!({})),
        "get_task_status" => return error("REFERENCE_NOT_FOUND"),
        "list_tasks" if fault != "skills-answer" => {
            json!({"status": "completed", "query_summary": {}, "tasks": [], "pagination": {"has_more": false}})
        }
        "get_adcp_capabilities" => capabilities(),
        "get adcp capabilities" if fault == "id-not-name" => capabilities(),
        other if fault == "unknown-skill" && !other.contains(' ') => capabilities(),
        _ => return rpc_error(-32602),
    };
    if input["adcp_major_version"] == 99 && fault != "adcp-version" {
        return error("VERSION_UNSUPPORTED");
    } else if input["protocols"].is_string() && fault != "input-validated" {
        return error("INVALID_REQUEST");
    } else if input["context"].is_object() && fault != "context-echo" {
        data["context"] = input["context"].clone();
    }

    let mut task = task("COMPLETED", data.clone());
    match fault {
        "task-completed" => task["status"]["state"] = json!("TASK_STATE_WORKING"),
        "response-direct" => task["artifacts"][0]["parts"][0]["data"] = json!({"response": data}),
        "response-schema" => {
            task["artifacts"][0]["parts"][0]["data"]["supported_protocols"] = json!([])
        }
        "handle-once" if skill != "list_tasks" => {
            task["artifacts"][0]["metadata"] = json!({"adcp_task_id": "op-7"})
        }
        _ => {}
    }
    match (call.method(), fault) {
        ("SendStreamingMessage", "streaming") => rpc_error(-32004),
        ("SendStreamingMessage", _) => stream(&[json!({"task": task})]),
        (_, "task-branch") => result(task),
        _ => result(json!({"task": task})),
    }
}

fn rules_with(ran: &Ran, result: &str) -> BTreeSet<String> {
    let report = ran.json();
    let rules = report["rules"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|rule| rule["result"] == result);
    rules
        .map(|rule| rule["rule"].as_str().unwrap().to_owned())
        .collect()
}

async fn check(fault: &'static str, flags: &[&str]) -> Ran {
    let agent = agent(fault).start().await;
    let ran = cli(&[&["check", &agent.url], flags].concat(), "").await;
    for call in agent.calls() {
        let parts = call.message()["parts"].as_array().into_iter().flatten();
        let mut tasks =
            parts.filter_map(|part| adcp_schemas::task(part["data"]["skill"].as_str()?));
        assert!(tasks.all(|task| !task.mutating), "check sent {}", call.body);
    }
    ran
}

#[tokio::test]
async fn each_rule_catches_the_mock_that_breaks_it() {
    const FLAGS: &[&str] = &["--json", "--strict", "--token", TOKEN];
    let sound = check("", FLAGS).await.exits(0);
    assert_eq!(sound.json()["skipped"], 0, "{}", sound.stdout);
    let rules = rules_with(&sound, "pass");
    assert_eq!(rules.len(), 42);

    for rule in rules {
        let rule: &str = rule.leak();
        let ran = check(rule, FLAGS).await;
        let mut blamed = rules_with(&ran, "fail");
        assert!(
            blamed.remove(rule),
            "{rule} was not caught, only {blamed:?}"
        );
        // That fault also spoils the answer of every other skill.
        assert!(
            blamed.is_empty() || rule == "task-completed",
            "{rule} also failed {blamed:?}"
        );
        ran.exits(1);
    }
}

#[tokio::test]
async fn a_warning_alone_is_no_failure() {
    let ran = check("activation-echo", &["--token", TOKEN]).await.exits(0);
    assert!(
        ran.stdout.contains("WARN  activation-echo"),
        "{}",
        ran.stdout
    );
    let ran = check("no-files", &["--token", TOKEN]).await.exits(1);
    assert!(ran.stdout.contains("FAIL  no-files"), "{}", ran.stdout);
    assert!(
        ran.stdout
            .ends_with("41 passed, 1 failed, 0 warned, 0 skipped\n"),
        "{}",
        ran.stdout
    );
}

#[tokio::test]
async fn rules_that_need_a_token_are_skipped_without_one() {
    let ran = check("", &["--json"]).await.exits(0);
    assert_eq!(
        rules_with(&ran, "skip"),
        ["skills-answer", "unknown-work"].map(String::from).into()
    );
}

#[tokio::test]
async fn an_agent_that_refuses_everything_passes_no_refusal() {
    let ran = check("invocation", &["--json"]).await.exits(1);
    assert!(rules_with(&ran, "skip").contains("no-parameters"));
}
