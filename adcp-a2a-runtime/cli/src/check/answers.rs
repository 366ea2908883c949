//! The rules for how a correct request is answered.

use adcp_a2a_client::ClientError;
use adcp_a2a_wire::{
    EXTENSIONS_HEADER, ErrorKind, Method, PROFILE_URI, StreamResponse, Task, TaskState, extract,
    lists_profile, profile,
};
use adcp_types::Release;
use adcp_types::validation::{Kind, Schema};
use http::HeaderValue;
use serde_json::{Value, json};

use super::probe::{CAPABILITIES, Probe, capabilities_part, describe, message, payload, task_of};
use super::refusals::refused_with;
use super::rule::{Miss, Verdict, broken, ensure, rules, skipped};
use crate::failure::explain;

rules! {
    "invocation" Fails "an activated {skill, input} is answered" => invocation,
    "task-branch" Fails "SendMessage answers with {\"task\": ...}" => task_branch,
    "task-completed" Fails "the Task has an id, and is in TASK_STATE_COMPLETED" => task_completed,
    "response-direct" Fails "its artifact holds the AdCP response itself, in a data part" => response_direct,
    "response-schema" Fails "that response is valid against its task's schema" => response_schema,
    "handle-once" Fails "no A2A metadata holds adcp_task_id" => handle_once,
    "skills-answer" Fails "each listed read that needs no input is dispatched, and answered validly" => skills_answer,
    "activation-list" Fails "the profile is activated from a list of extensions" => activation_list,
    "activation-echo" Warns "the response names the profile in A2A-Extensions" => activation_echo,
    "text-inert" Fails "a text part is accepted, and changes nothing" => text_inert,
    "context-echo" Warns "the request's context comes back" => context_echo,
    "streaming" Warns "streaming works, or is refused, as the card says" => streaming,
}

async fn invocation(probe: &Probe<'_>) -> Verdict {
    probe
        .first
        .result
        .as_ref()
        .map(drop)
        .or_else(|error| broken(explain(error)))
}

async fn task_branch(probe: &Probe<'_>) -> Verdict {
    probe.first_task()?;
    let results = probe.first.result.iter();
    results
        .map(profile::response_task)
        .try_for_each(|found| found.map(drop).or_else(|it| broken(it.to_string())))
}

async fn task_completed(probe: &Probe<'_>) -> Verdict {
    let task = probe.first_task()?;
    ensure(
        extract::state(task) == Some(TaskState::Completed),
        describe(task),
    )?;
    let state = &task["status"]["state"];
    ensure(
        *state == TaskState::Completed.as_str(),
        format!("its state is spelt {state}"),
    )?;
    obeys(task, "invalid_task")
}

async fn response_direct(probe: &Probe<'_>) -> Verdict {
    let task = probe.first_task()?;
    if extract::state(task) != Some(TaskState::Completed) {
        return skipped("the Task is not completed");
    }
    obeys(task, "wrapper_detected").and(obeys(task, "missing_response_datapart"))
}

async fn handle_once(probe: &Probe<'_>) -> Verdict {
    obeys(probe.first_task()?, "adcp_task_id_metadata_duplication")
}

fn obeys(task: &Value, label: &str) -> Verdict {
    match profile::check_task(task) {
        Err(violation) if violation.label == label => broken(violation.to_string()),
        _ => Ok(()),
    }
}

/// The response to the first invocation, for the rules that build on it.
fn capabilities<'a>(probe: &'a Probe<'_>) -> Result<&'a Value, Miss> {
    payload(&probe.first.result).or_else(|_| skipped("a correct invocation gives no response"))
}

async fn response_schema(probe: &Probe<'_>) -> Verdict {
    is_valid(probe, CAPABILITIES, capabilities(probe)?)
}

/// Validates against the release that the response names, else against those that the agent may serve.
fn is_valid(probe: &Probe<'_>, task: &str, response: &Value) -> Verdict {
    let listed = capabilities(probe)?["adcp"]["supported_versions"].as_array();
    let named = response
        .get("adcp_version")
        .map(std::slice::from_ref)
        .or(listed.map(Vec::as_slice));
    let is_named = |release: &&Release| {
        let mut versions = named.into_iter().flatten().filter_map(Value::as_str);
        versions.any(|version| version.split('-').next() == Some(release.as_str()))
    };
    let mut releases: Vec<_> = Release::ALL
        .iter()
        .rev()
        .filter(is_named)
        .copied()
        .collect();
    if releases.is_empty() {
        releases.push(Release::LATEST);
    }
    let schemas = releases
        .into_iter()
        .filter_map(|release| Schema::of(release, task, Kind::Response));
    let verdicts: Vec<_> = schemas.map(|schema| schema.validate(response)).collect();
    match verdicts.first() {
        Some(Err(issues)) if !verdicts.iter().any(Result::is_ok) => {
            broken(format!("{task}: {issues}"))
        }
        _ => Ok(()),
    }
}

async fn skills_answer(probe: &Probe<'_>) -> Verdict {
    let needs_no_input = |name| {
        Schema::of(Release::LATEST, name, Kind::Request)
            .is_some_and(|it| it.validate(&json!({})).is_ok())
    };
    let reads = adcp_schemas::TASKS.iter().filter(|task| {
        !task.mutating
            && !task.can_submit
            && task.name != CAPABILITIES
            && probe.has_skill(task.name)
            && needs_no_input(task.name)
    });
    let mut verdict = skipped("the card lists no other such read");
    for task in reads {
        let answer = match probe.invoke(task.name, json!({})).await {
            Ok(answer) => answer,
            Err(skip) => {
                verdict = verdict.or(Err(skip));
                continue;
            }
        };
        match &answer {
            Err(ClientError::Adcp(_)) => {}
            Err(error) => return broken(format!("{}: {}", task.name, explain(error))),
            Ok(result) if extract::state(task_of(result)) != Some(TaskState::Completed) => {
                ensure(
                    extract::error(result).is_some(),
                    format!("{}: {}", task.name, describe(result)),
                )?;
            }
            Ok(result) => {
                capabilities(probe)?;
                profile::check_task(task_of(result))
                    .or_else(|it| broken(format!("{}: {it}", task.name)))?;
                is_valid(probe, task.name, payload(&answer)?)?;
            }
        }
        verdict = Ok(());
    }
    verdict
}

async fn activation_list(probe: &Probe<'_>) -> Verdict {
    capabilities(probe)?;
    let mut headers = probe.channel.headers();
    let list = format!("https://example.com/extensions/other/v1, {PROFILE_URI}");
    headers.insert(
        EXTENSIONS_HEADER,
        HeaderValue::try_from(list).expect("URIs are legal in a header"),
    );
    payload(
        &probe
            .send_with(Method::SendMessage, message([capabilities_part()]), headers)
            .await?,
    )
    .map(drop)
}

async fn activation_echo(probe: &Probe<'_>) -> Verdict {
    probe.first_task()?;
    let mut values = probe.first.headers.get_all(EXTENSIONS_HEADER).iter();
    ensure(
        values.any(|value| value.to_str().is_ok_and(lists_profile)),
        "the header is missing, or lacks the profile",
    )
}

async fn text_inert(probe: &Probe<'_>) -> Verdict {
    let plain = capabilities(probe)?;
    // Text that would show in the response, or spoil it, if the agent took it for input.
    let text = json!({"skill": "list_tasks", "input": {"context": {"from": "text"}}, "context": {"from": "text"}});
    let parts = [json!({"text": text.to_string()}), capabilities_part()];
    let answer = probe.call(Method::SendMessage, message(parts)).await?;
    let with_text = payload(&answer)?;
    let is_same = ["adcp", "supported_protocols", "context"]
        .iter()
        .all(|member| with_text[member] == plain[member]);
    ensure(is_same, "the response differs from the one without text")
}

async fn context_echo(probe: &Probe<'_>) -> Verdict {
    capabilities(probe)?;
    let context = json!({"trace": "adcp-a2a check", "nested": {"list": ["a", true]}});
    let answer = probe
        .invoke(CAPABILITIES, json!({"context": context}))
        .await?;
    ensure(
        payload(&answer)?["context"] == context,
        "the response lacks it, or has changed it",
    )
}

async fn streaming(probe: &Probe<'_>) -> Verdict {
    capabilities(probe)?;
    let params = message([capabilities_part()]);
    let stream = async {
        let mut events = probe
            .channel
            .stream(Method::SendStreamingMessage, params)
            .await?;
        let mut task = None::<Task>;
        while let Some(event) = events.next().await? {
            let event = serde_json::from_value(event).map_err(|error| {
                ClientError::Protocol(format!("an event is malformed: {error}"))
            })?;
            match (&mut task, event) {
                (Some(task), event) => task.apply(event),
                (None, StreamResponse::Task(first)) => task = Some(first),
                (None, _) => {
                    return Err(ClientError::Protocol(
                        "the stream does not begin with the Task".into(),
                    ));
                }
            }
        }
        Ok(serde_json::to_value(task).unwrap_or_default())
    };
    let answer = probe.channel.transport.timed(stream).await;
    if !probe.card.capabilities.streaming {
        return refused_with(&answer, &[ErrorKind::UnsupportedOperation]);
    }
    match payload(&answer) {
        Err(Miss::Skipped(_)) => broken("the stream ends without the response"),
        found => found.map(drop),
    }
}
