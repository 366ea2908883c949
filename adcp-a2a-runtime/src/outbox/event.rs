//! What goes into the outbox. This needs no feature: a process that only completes tasks writes
//! the events that the server then delivers.

use adcp_a2a_store::OutboxEvent;
use adcp_a2a_wire::PushConfig;
use adcp_types::TaskStatus;
use chrono::{SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// A task's `push_notification_config`, as it is stored with the task.
#[derive(Serialize, Deserialize)]
pub(super) struct Registration {
    pub(super) url: String,
    pub(super) mode: Mode,
    pub(super) operation_id: Option<String>,
    pub(super) token: Option<String>,
    pub(super) context: Option<Box<RawValue>>,
    #[serde(default)]
    pub(super) form: Form,
}

/// The shape of a webhook's body. The official TypeScript client registers no `operation_id`,
/// refuses any but the one that it has in mind, and wants the shape of the transport that it used.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    /// AdCP's payload, with the task's id if no `operation_id` was registered.
    #[default]
    Whole,
    /// The payload without an `operation_id`.
    Unlabelled,
    /// An A2A 0.3 Task whose data is the unlabelled payload.
    Task,
}

/// Where and how an event is sent, as it is stored in the outbox.
#[derive(Serialize, Deserialize)]
pub(super) struct Target {
    pub(super) url: String,
    pub(super) mode: Mode,
    /// Present for an A2A push, absent for an AdCP webhook.
    pub(super) push: Option<Push>,
}

/// How the receiver can tell that an event is ours. Exactly one way is used.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Signed,
    /// The whole value of the `Authorization` header.
    Authorization(String),
    Hmac(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Push {
    pub(super) token: Option<String>,
}

/// A change in the status of submitted work.
pub(crate) struct TaskChange<'a> {
    pub(crate) task_id: &'a str,
    pub(crate) task_type: &'a str,
    pub(crate) status: TaskStatus,
    /// The task's response, or its failure.
    pub(crate) result: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Payload<'a> {
    idempotency_key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation_id: Option<&'a str>,
    task_id: &'a str,
    task_type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<&'a str>,
    status: TaskStatus,
    timestamp: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
}

/// The webhook that reports `change`, given the task's stored registration.
///
/// The body is written here, once: every attempt signs and sends these same bytes.
pub(crate) fn webhook_event(registration: &str, change: TaskChange<'_>) -> Option<OutboxEvent> {
    let Ok(registration) = serde_json::from_str::<Registration>(registration) else {
        tracing::error!(
            task_id = change.task_id,
            "a task's stored webhook registration is unreadable"
        );
        return None;
    };
    let payload = Payload {
        idempotency_key: Uuid::new_v4().to_string(),
        // The payload must have one, but the registration's schema doesn't demand it.
        operation_id: registration
            .operation_id
            .as_deref()
            .or((registration.form == Form::Whole).then_some(change.task_id)),
        task_id: change.task_id,
        task_type: change.task_type,
        protocol: adcp_schemas::task(change.task_type).map(|task| task.protocol),
        status: change.status,
        timestamp: Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true),
        token: registration.token.as_deref(),
        context: registration.context.as_deref(),
        result: change.result,
    };
    let mut body = serde_json::to_string(&payload).ok()?;
    if registration.form == Form::Task {
        body = within_task(&payload, &body);
    }
    outbox_event(
        registration.url,
        registration.mode,
        None,
        compact(body.into()),
    )
}

/// The A2A Task of the call has long ended, so this one stands for the submitted work.
fn within_task(payload: &Payload<'_>, text: &str) -> String {
    let (id, state) = (json!(payload.task_id), json!(payload.status));
    let status = json!({"state": state, "timestamp": payload.timestamp});
    // The payload goes in as text, which keeps its `context` as the caller wrote it.
    format!(
        r#"{{"kind":"task","id":{id},"contextId":{id},"status":{status},"artifacts":[{{
            "artifactId":"result","metadata":{{"adcp_task_id":{id},"adcp_status":{state}}},
            "parts":[{{"kind":"data","data":{text}}}]}}]}}"#
    )
}

/// The scheme and the credentials that a push is to carry.
pub(super) fn authentication(config: &PushConfig) -> Option<(&str, &str)> {
    let authentication = config.authentication.as_ref()?;
    Some((
        &authentication.scheme,
        authentication.credentials.as_deref().unwrap_or_default(),
    ))
}

/// The A2A push that carries `body`, a bare `StreamResponse`.
pub(crate) fn push_event(config: &PushConfig, body: Vec<u8>) -> Option<OutboxEvent> {
    let mode = match authentication(config) {
        Some((scheme, credentials)) if !credentials.is_empty() => {
            Mode::Authorization(format!("{scheme} {credentials}"))
        }
        _ => Mode::Signed,
    };
    let push = Push {
        token: config.token.clone().filter(|token| !token.is_empty()),
    };
    outbox_event(config.url.clone(), mode, Some(push), body)
}

pub(super) fn outbox_event(
    url: String,
    mode: Mode,
    push: Option<Push>,
    body: Vec<u8>,
) -> Option<OutboxEvent> {
    let target = Target { url, mode, push };
    Some(OutboxEvent {
        receiver: receiver_of(&target.url),
        target: serde_json::to_string(&target).ok()?,
        body,
    })
}

/// Names the endpoint at a URL that the guard has accepted: `host:port/`, then a digest of the rest.
/// Unlike the URL, which often holds a secret, this can be logged.
fn receiver_of(url: &str) -> String {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, rest) = url.split_at(url.find(['/', '?', '#']).unwrap_or(url.len()));
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let digest = Sha256::digest(rest);
    format!(
        "{}/{:08x}",
        host.to_lowercase(),
        u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]])
    )
}

/// Drops the blanks between tokens, which `context` brings as the caller typed it. HMAC receivers
/// are promised compact JSON.
fn compact(mut json: Vec<u8>) -> Vec<u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.retain(|&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    });
    json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compacting_leaves_strings_and_numbers_as_written() {
        let json = r#"{ "a b" : [ 1.0, "x\\", "\" y" ] ,
            "c": "Prêt" }"#;
        assert_eq!(
            compact(json.into()),
            r#"{"a b":[1.0,"x\\","\" y"],"c":"Prêt"}"#.as_bytes()
        );
    }

    #[test]
    fn a_receiver_is_named_without_the_secrets_in_its_url() {
        assert_eq!(
            receiver_of("https://me:secret@Buyer.example:8443"),
            "buyer.example:8443/e3b0c442"
        );
        let [one, other] =
            ["https://buyer.example/a@b", "https://buyer.example?key=1/2"].map(receiver_of);
        assert!(
            one != other
                && one.starts_with("buyer.example/")
                && other.starts_with("buyer.example/")
        );
    }
}
