//! The controller reports a failure in words of its own: `success`, `error` and `error_detail`.

use adcp_types::{AdcpError, ErrorCode};
use serde_json::{Map, Value, json};

use crate::pipeline::{Outcome, OutcomeKind};

const CURRENT_STATE: &str = "current_state";

pub(super) fn invalid_transition(current: &str, wanted: &str) -> AdcpError {
    let details = Map::from_iter([(CURRENT_STATE.to_owned(), current.into())]);
    AdcpError::new(
        ErrorCode::InvalidState,
        format!("{current} can't become {wanted}"),
    )
    .with_details(details)
}

/// Adds those members to a failure of the controller, which stays a failure like any other.
pub(crate) fn explain(outcome: Outcome) -> Outcome {
    let OutcomeKind::Failed(error) = &outcome.kind else {
        return outcome;
    };
    let current_state = error
        .details()
        .and_then(|details| details.get(CURRENT_STATE));
    let code = match error.code().as_str() {
        "INVALID_STATE" if current_state.is_some() => "INVALID_TRANSITION",
        "INVALID_STATE" => "INVALID_STATE",
        "INVALID_REQUEST" | "VALIDATION_ERROR" | "ACCOUNT_REQUIRED" => "INVALID_PARAMS",
        "UNSUPPORTED_FEATURE" => "UNKNOWN_SCENARIO",
        "PERMISSION_DENIED" => "FORBIDDEN",
        code if code.ends_with("_NOT_FOUND") => "NOT_FOUND",
        _ => "INTERNAL_ERROR",
    };
    let own = json!({
        "success": false,
        "error": code,
        "error_detail": error.message(),
        CURRENT_STATE: current_state.unwrap_or(&Value::Null),
    });
    // Joined as text, so that `context` stays as it was received.
    let mut json = own.to_string().into_bytes();
    json.pop();
    json.push(b',');
    json.extend_from_slice(&outcome.json[1..]);
    Outcome {
        json: json.into(),
        ..outcome
    }
}
