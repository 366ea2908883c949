//! The shape of an invocation.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{A2aError, Content, ErrorKind, Message, PROFILE_URI, Role};

/// The one data part of a message.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invocation<'a> {
    pub skill: String,
    /// A JSON object, as it was written.
    #[serde(borrow)]
    pub input: &'a RawValue,
}

/// The refusal of a request that does not activate the profile.
pub fn not_activated() -> A2aError {
    let message = format!("this interface needs the header A2A-Extensions: {PROFILE_URI}");
    A2aError::new(ErrorKind::ExtensionSupportRequired, message)
        .with_metadata("profileError", "extension_not_activated")
}

/// Finds the invocation in a message, or refuses with the label of the rule that it breaks.
pub fn invocation(message: &Message) -> Result<Invocation<'_>, A2aError> {
    let refuse = |label, field: &str, text: &str| {
        Err(A2aError::invalid_params(field, text).with_metadata("profileError", label))
    };
    let malformed = |field, text| refuse("invalid_a2a_message", field, text);
    if message.message_id.is_empty() {
        return malformed("message.messageId", "a message needs a messageId");
    }
    if message.role != Role::User {
        return malformed("message.role", "the role must be ROLE_USER");
    }
    if message.parts.is_empty() {
        return malformed("message.parts", "a message needs at least one part");
    }
    let mut contents = message.parts.iter().map(|part| &part.content);
    if contents.any(|content| matches!(content, Content::Raw(_) | Content::Url(_))) {
        let text = "file parts are not accepted; name files in the task's input";
        return Err(A2aError::new(ErrorKind::ContentTypeNotSupported, text)
            .with_metadata("profileError", "unsupported_part_type"));
    }

    let misshapen = |text: &str| refuse("invalid_invocation_shape", "message.parts", text);
    let mut data_parts = message.parts.iter().filter_map(|part| part.as_data());
    let Some(data) = data_parts.next() else {
        return misshapen("the message needs a data part with skill and input");
    };
    if data_parts.next().is_some() {
        let text = "the message must have exactly one data part";
        return refuse("multiple_invocation_dataparts", "message.parts", text);
    }
    // serde would also read the struct from an array.
    let is_object = data.as_bytes().starts_with(b"{");
    match data.parse::<Invocation>().ok().filter(|_| is_object) {
        Some(found) if !found.skill.is_empty() && found.input.get().starts_with('{') => Ok(found),
        _ => misshapen(
            "the data part must have exactly two members: skill, a non-empty string, and input, an object",
        ),
    }
}
