//! The controller reports a failure in words of its own: `success`, `error` and `error_detail`.

use adcp_types::{AdcpError, ErrorCode};
use serde_json::{Map, Value};

const CURRENT_STATE: &str = "current_state";

pub(super) fn invalid_transition(current: &str, wanted: &str) -> AdcpError {
    let details = Map::from_iter([(CURRENT_STATE.to_owned(), current.into())]);
    AdcpError::new(
        ErrorCode::InvalidState,
        format!("{current} can't become {wanted}"),
    )
    .with_details(details)
}

/// Those members, for a failure of the controller, which stays a failure like any other.
pub(super) fn explain(error: &AdcpError) -> Map<String, Value> {
    let current_state = error
        .details()
        .and_then(|details| details.get(CURRENT_STATE));
    let code = match error.code() {
        ErrorCode::InvalidState if current_state.is_some() => "INVALID_TRANSITION",
        ErrorCode::InvalidState => "INVALID_STATE",
        ErrorCode::InvalidRequest | ErrorCode::ValidationError | ErrorCode::AccountRequired => {
            "INVALID_PARAMS"
        }
        ErrorCode::UnsupportedFeature => "UNKNOWN_SCENARIO",
        ErrorCode::PermissionDenied => "FORBIDDEN",
        // The vocabulary is open, so a vendor's codes count too.
        code if code.as_str().ends_with("_NOT_FOUND") => "NOT_FOUND",
        _ => "INTERNAL_ERROR",
    };
    Map::from_iter([
        ("success".into(), false.into()),
        ("error".into(), code.into()),
        ("error_detail".into(), error.message().into()),
        (
            CURRENT_STATE.into(),
            current_state.cloned().unwrap_or_default(),
        ),
    ])
}
