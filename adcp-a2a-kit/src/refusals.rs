//! Errors that point at the member of the request to change.

use adcp_a2a_runtime::{AdcpError, ErrorCode};

/// An error about the member at `field`, such as `packages[0].budget`.
pub fn refusal(code: ErrorCode, field: impl Into<String>, message: impl Into<String>) -> AdcpError {
    AdcpError::new(code, message).with_field(field)
}

/// An `INVALID_REQUEST` about the member at `field`.
pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> AdcpError {
    refusal(ErrorCode::InvalidRequest, field, message)
}

/// Refuses a `count` above `most`. `things` names what is counted, for the message.
///
/// # Errors
///
/// `INVALID_REQUEST`, with the limit.
pub fn check_at_most(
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

/// Refuses a request that has a member which you don't support, since ignoring a term would break a
/// promise. Each of `members` is a name, and whether the request has that member. `place` is the
/// path of their object with a final dot, such as `packages[0].`.
///
/// # Errors
///
/// `UNSUPPORTED_FEATURE`, naming the member.
pub fn refuse_unsupported(place: &str, members: &[(&str, bool)]) -> Result<(), AdcpError> {
    match members.iter().find(|(_, is_present)| *is_present) {
        Some((member, _)) => Err(refusal(
            ErrorCode::UnsupportedFeature,
            format!("{place}{member}"),
            format!("this seller does not support {member}; leave it out"),
        )),
        None => Ok(()),
    }
}
