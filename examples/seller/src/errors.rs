//! The refusals that many skills share.

use adcp_a2a_runtime::prelude::*;

/// A refusal that points at the member of the request to change.
pub(crate) fn refusal(
    code: ErrorCode,
    field: impl Into<String>,
    message: impl Into<String>,
) -> AdcpError {
    AdcpError::new(code, message).with_field(field)
}

pub(crate) fn invalid(field: impl Into<String>, message: impl Into<String>) -> AdcpError {
    refusal(ErrorCode::InvalidRequest, field, message)
}

/// Refuses a `count` of some `things` that is above the seller's limit.
pub(crate) fn check_at_most(
    field: &str,
    count: usize,
    most: usize,
    things: &str,
) -> Result<(), AdcpError> {
    if count > most {
        return Err(invalid(
            field,
            format!("this seller takes at most {most} {things}"),
        ));
    }
    Ok(())
}

pub(crate) fn unknown_cursor(field: &str) -> AdcpError {
    invalid(
        field,
        "this is not a cursor that the agent gave out; start again without one",
    )
}

/// Refuses the first member that is present: a term that was ignored would be a broken promise.
/// `place` is the path of their owner, such as `packages[0].`.
pub(crate) fn refuse_unsupported(place: &str, members: &[(&str, bool)]) -> Result<(), AdcpError> {
    match members.iter().find(|(_, is_present)| *is_present) {
        Some((member, _)) => Err(refusal(
            ErrorCode::UnsupportedFeature,
            format!("{place}{member}"),
            format!("this seller does not support {member}; leave it out"),
        )),
        None => Ok(()),
    }
}
