//! A scenario's parameters.

use adcp_types::{AdcpError, ErrorCode};
use serde_json::Value;

use crate::engine::Call;

/// A member of `params`, which is `null` when absent.
pub(super) fn param<'a>(call: &'a Call, name: &str) -> &'a Value {
    &call.input["params"][name]
}

pub(super) fn text_param(call: &Call, name: &str) -> Result<String, AdcpError> {
    let text = param(call, name).as_str().map(str::to_owned);
    text.ok_or_else(|| invalid_param(name, "is required"))
}

pub(super) fn invalid_param(name: &str, why: impl std::fmt::Display) -> AdcpError {
    AdcpError::new(ErrorCode::InvalidRequest, format!("params.{name} {why}"))
        .with_field(format!("params.{name}"))
}
