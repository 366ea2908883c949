//! The built-in `get_task_status`.

use adcp_a2a_store::{Store, Task, TaskKey};
use adcp_types::validation::{Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Release};
use chrono::{DateTime, SecondsFormat};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::contract::{SkillCall, polled_result};
use crate::model::{Cost, Outline};

pub(crate) async fn get_task_status(
    store: Option<&Store>,
    call: &SkillCall,
) -> Result<Value, AdcpError> {
    let with_result = call.input["include_result"] == true;
    let with_history = call.input["include_history"] == true;
    let key = TaskKey {
        task_id: call.input["task_id"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        principal: call.principal().to_owned(),
    };
    let task = match store {
        Some(store) => {
            store
                .task(&key, with_result || with_history, with_history)
                .await?
        }
        None => None,
    };
    let account = call.account_scope();
    let task = task.filter(|task| account.is_none() || task.account.as_deref() == account);
    // Another caller's task gets the same answer as an unknown id, so that ids can't be probed.
    let task = task.ok_or_else(|| {
        AdcpError::new(ErrorCode::ReferenceNotFound, "there is no such task").with_field("task_id")
    })?;

    make_room_for_history(call, &task)?;
    let mut response = summary(&task)?;
    response["protocol"] = task.protocol.into();
    if let Some(progress) = &task.progress {
        response["progress"] = parse(progress)?;
    }
    if let Some(error) = &task.error {
        response["error"] = error_summary(parse(error)?);
    }
    if let Some(result) = task.result.filter(|_| with_result) {
        make_room(call, Cost::of_outline(&result))?;
        let text = polled_result(call, &task.task_type, &task.release, result)?;
        let Outline { value, .. } = serde_json::from_str(&text).map_err(AdcpError::internal)?;
        let text = RawValue::from_string(text).map_err(AdcpError::internal)?;
        call.polled_result.get_or_init(|| (value, text));
    }
    Ok(response)
}

fn make_room(call: &SkillCall, cost: Cost) -> Result<(), AdcpError> {
    let room = call.origin.room.as_ref();
    room.map_or(Ok(()), |room| room.add_stored(cost))
}

/// Makes room for the history that [`summary`] builds, and gives the length of its text.
pub(super) fn make_room_for_history(call: &SkillCall, task: &Task) -> Result<usize, AdcpError> {
    let Some(detail) = &task.detail else {
        return Ok(0);
    };
    let texts = [&detail.request, &detail.submitted]
        .into_iter()
        .chain(&task.result);
    make_room(call, texts.clone().map(|text| Cost::of(text)).sum())?;
    Ok(texts.map(String::len).sum())
}

/// What a poll and a list both say of a task, with its history if its detail was read.
pub(super) fn summary(task: &Task) -> Result<Value, AdcpError> {
    let mut summary = json!({
        "task_id": task.key.task_id,
        "task_type": task.task_type,
        "status": task.status,
        "created_at": timestamp(task.created_at),
        "updated_at": timestamp(task.updated_at),
        "has_webhook": task.has_webhook,
    });
    if let Some(completed_at) = task.completed_at {
        summary["completed_at"] = timestamp(completed_at).into();
    }
    let Some(detail) = &task.detail else {
        return Ok(summary);
    };
    let entry = |at, kind, data| {
        // `json!` would copy the data.
        let mut entry = json!({"timestamp": timestamp(at), "type": kind});
        entry["data"] = data;
        entry
    };
    let mut request = parse(&detail.request)?;
    remove_secrets(&mut request);
    let mut history = vec![
        entry(task.created_at, "request", request),
        entry(task.created_at, "response", parse(&detail.submitted)?),
    ];
    if let Some(completed_at) = task.completed_at {
        let end = match (&task.result, &task.error) {
            (Some(result), _) => parse(result)?,
            (None, Some(error)) => json!({"status": task.status, "errors": [parse(error)?]}),
            (None, None) => json!({"status": task.status}),
        };
        history.push(entry(completed_at, "response", end));
    }
    summary["history"] = history.into();
    Ok(summary)
}

/// Credentials are write-only: whoever may poll needn't be whoever receives the webhooks.
fn remove_secrets(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members
                .retain(|name, _| !["credentials", "token", "auth_token"].contains(&name.as_str()));
            let declared = members.iter_mut().filter(|(name, _)| *name != "context");
            declared.for_each(|(_, member)| remove_secrets(member));
        }
        Value::Array(items) => items.iter_mut().for_each(remove_secrets),
        _ => {}
    }
}

/// A poll's schema reserves three members of `error.details`, so the handler's own by those names
/// are left out. The poll's `result` still has the whole error.
fn error_summary(mut error: Value) -> Value {
    if let Some(Value::Object(details)) = error.get_mut("details") {
        details.retain(|name, _| {
            !["protocol", "operation", "specific_context"].contains(&name.as_str())
        });
    }
    error
}

/// Progress as JSON text, if a poll may report it. Stored unchecked, it could fail every poll.
pub(super) fn checked_progress(progress: Value) -> Result<String, String> {
    let text = progress.to_string();
    let poll = json!({
        "task_id": "task",
        "task_type": "create_media_buy",
        "protocol": "media-buy",
        "status": "working",
        "created_at": timestamp(0),
        "updated_at": timestamp(0),
        "progress": progress,
    });
    let schema = Schema::of(Release::LATEST, "get_task_status", Kind::Response);
    let schema = schema.ok_or("get_task_status has no schema")?;
    schema
        .validate(&poll)
        .map(|()| text)
        .map_err(|issues| issues.to_string())
}

fn parse(stored: &str) -> Result<Value, AdcpError> {
    serde_json::from_str(stored).map_err(AdcpError::internal)
}

fn timestamp(milliseconds: i64) -> String {
    let time = DateTime::from_timestamp_millis(milliseconds).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}
