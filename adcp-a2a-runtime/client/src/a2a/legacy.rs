//! A2A 0.3, which AdCP's official SDKs speak: JSON-RPC alone, and no profile.

use adcp_a2a_wire::{JSONRPC_BINDING, Method, TaskState, is_version};
use serde_json::{Value, json};

use crate::aside;
use crate::error::ClientError;
use crate::interface::{Binding, Interface, Protocol, web_url};

pub(crate) const VERSION: &str = "0.3";
pub(crate) const CARD_PATH: &str = "/.well-known/agent.json";

/// The 0.3 interface of a card of either version.
pub(crate) fn interface(card: &Value) -> Option<Interface> {
    let entries = |member| card[member].as_array().into_iter().flatten();
    let listed = entries("supportedInterfaces").find(|entry| {
        let version = entry["protocolVersion"].as_str().unwrap_or_default();
        entry["protocolBinding"] == JSONRPC_BINDING && is_version(version, VERSION)
    });
    let transport = card["preferredTransport"]
        .as_str()
        .unwrap_or(JSONRPC_BINDING);
    let entry = listed
        .or((transport == JSONRPC_BINDING).then_some(card))
        .or_else(|| {
            entries("additionalInterfaces").find(|it| it["transport"] == JSONRPC_BINDING)
        })?;
    Some(Interface {
        url: web_url(entry["url"].as_str()?)?,
        binding: Binding::JsonRpc,
        tenant: None,
        protocol: Protocol::A2a0_3,
    })
}

/// Respells a call of A2A 1.0, and returns the method's older name.
pub(crate) fn request(method: Method, params: &mut Value) -> Result<&'static str, ClientError> {
    let name = match method {
        Method::SendMessage => "message/send",
        Method::SendStreamingMessage => "message/stream",
        Method::GetTask => return Ok("tasks/get"),
        Method::CancelTask => return Ok("tasks/cancel"),
        other => {
            let message = format!("{} is not available over A2A 0.3", other.as_str());
            return Err(ClientError::Usage(message));
        }
    };
    params["configuration"] =
        json!({"blocking": params["configuration"]["returnImmediately"] != true});
    let message = &mut params["message"];
    message["parts"][0]["kind"] = json!("data");
    message["kind"] = json!("message");
    message["role"] = json!("user");
    Ok(name)
}

/// Wraps a result or an event as A2A 1.0 does, unless it is wrapped.
pub(crate) fn wrap(result: Value) -> Value {
    let is_wrapped = result.get("status").is_none() && result.get("parts").is_none();
    let wrapper = match result["kind"].as_str() {
        None if is_wrapped => return result,
        None if result.get("parts").is_some() => "message",
        Some("message") => "message",
        Some("status-update") => "statusUpdate",
        Some("artifact-update") => "artifactUpdate",
        _ => "task",
    };
    // `json!` would copy the result.
    Value::from_iter([(wrapper, result)])
}

/// Respells a Task or an update, of either version, for the reader of A2A 1.0. AdCP's extraction
/// takes both spellings of a state on any interface. What the client never reads is dropped.
pub(crate) fn respell(holder: &mut Value) {
    let Some(holder) = holder.as_object_mut() else {
        return;
    };
    for (key, value) in holder {
        match (key.as_str(), value) {
            ("history" | "role", value) => *value = Value::Null,
            ("state", value) => {
                if let Some(state) = value.as_str().and_then(TaskState::from_name) {
                    *value = json!(state);
                }
            }
            ("parts", Value::Array(parts)) => {
                parts.retain(|part| part["data"].is_object() || part["text"].is_string());
                parts.iter_mut().for_each(respell);
            }
            ("metadata", value) => aside::keep_plain_members(value),
            ("artifacts" | "tasks", Value::Array(items)) => items.iter_mut().for_each(respell),
            (
                "task" | "statusUpdate" | "artifactUpdate" | "artifact" | "status" | "message",
                value,
            ) => {
                respell(value);
            }
            _ => {}
        }
    }
}

/// Mends the slips that agents without the profile make around a payload, in what is only shown.
pub(crate) fn mend(holder: &mut Value) {
    let Some(holder) = holder.as_object_mut() else {
        return;
    };
    if holder.get("data").is_some_and(Value::is_object) {
        holder.remove("text");
    }
    for (key, value) in holder {
        match (key.as_str(), value) {
            ("status", state @ Value::String(_)) => *state = json!({"state": state.take()}),
            ("message", text @ Value::String(_)) => {
                *text = json!({"parts": [{"text": text.take()}]})
            }
            ("metadata", value) if !value.is_object() => *value = Value::Null,
            ("artifactId" | "messageId" | "name" | "timestamp", value) if !value.is_string() => {
                *value = Value::Null;
            }
            ("artifacts" | "parts", Value::Array(items)) => items.iter_mut().for_each(mend),
            (
                "task" | "statusUpdate" | "artifactUpdate" | "artifact" | "status" | "message",
                value,
            ) => mend(value),
            _ => {}
        }
    }
}
