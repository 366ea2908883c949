//! Takes a result or a refusal out of its frame.

use adcp_a2a_wire::{self as wire, extract};
use adcp_types::AdcpError;
use serde_json::{Value, json};

use super::reply::Reply;
use crate::error::{A2aError, ClientError, UNKNOWN_REASON, excerpt};

/// The result of the JSON-RPC call that had this `id`.
pub(crate) fn rpc_result(mut body: Value, id: u64, reply: &Reply) -> Result<Value, ClientError> {
    // An agent that refuses a request unread can't know its id.
    let is_unread = !reply.status.is_success() || body["id"].is_null() && is_refusal(&body, reply);
    if !is_unread && body["id"].as_f64() != Some(id as f64) {
        return Err(ClientError::Protocol(format!(
            "it answered the JSON-RPC id {}, and the call had the id {id}",
            excerpt(&body["id"])
        )));
    }
    if is_refusal(&body, reply) {
        return Err(refusal(&body, reply));
    }
    body.get_mut("result").map(Value::take).ok_or_else(|| {
        ClientError::Protocol("its JSON-RPC response has neither result nor error".into())
    })
}

/// The result of a call on A2A's HTTP+JSON binding.
pub(crate) fn rest_result(body: Value, reply: &Reply) -> Result<Value, ClientError> {
    match is_refusal(&body, reply) {
        true => Err(refusal(&body, reply)),
        false => Ok(body),
    }
}

fn is_refusal(body: &Value, reply: &Reply) -> bool {
    body["error"].is_object() || !reply.status.is_success()
}

fn refusal(body: &Value, reply: &Reply) -> ClientError {
    let error = &body["error"];
    let message = error["message"].as_str().unwrap_or_default();
    let native = wire::A2aError::from_json(error);
    let in_error_info = native.as_ref().and_then(|native| {
        let code = native.adcp_code.as_ref()?;
        Some(json!({"code": code, "message": message, "retry_after": native.retry_after()}))
    });
    if let Some(mut adcp) = extract::error(body).or(in_error_info) {
        if adcp["retry_after"].is_null() {
            adcp["retry_after"] = json!(reply.retry_after().map(|wait| wait.as_secs_f64()));
        }
        if let Some(adcp) = AdcpError::from_json(&adcp) {
            return ClientError::Adcp(adcp);
        }
    }
    // Such a status says more than a code that only repeats it.
    let only_repeats_status = |it: &wire::A2aError| it.kind.http_status() == reply.status;
    if matches!(reply.status.as_u16(), 401 | 403 | 429 | 502..=504)
        && native.as_ref().is_none_or(only_repeats_status)
    {
        return reply.http_error();
    }
    let (code, reason) = match (&native, error["code"].as_i64()) {
        (Some(native), _) => (native.kind.code(), native.kind.reason()),
        (None, Some(code)) if code < 0 || reply.status.is_success() => (code, UNKNOWN_REASON),
        _ => return reply.http_error(),
    };
    ClientError::A2a(A2aError {
        code,
        reason: reason.to_owned(),
        message: message.to_owned(),
    })
}
