//! Errors that name the member of the request to change.

use adcp_a2a_runtime::prelude::*;

pub(crate) fn refusal(code: ErrorCode, field: &str, message: &str) -> AdcpError {
    AdcpError::new(code, message).with_field(field)
}

/// Refuses the first member that is present, because a caller would rely on one that was ignored.
pub(crate) fn refuse_unsupported(members: &[(&str, bool)]) -> Result<(), AdcpError> {
    let Some((member, _)) = members.iter().find(|(_, is_present)| *is_present) else {
        return Ok(());
    };
    let message = format!("this agent does not support {member}");
    Err(refusal(ErrorCode::UnsupportedFeature, member, &message))
}
