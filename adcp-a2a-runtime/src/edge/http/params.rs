//! Reading a method's parameters.

use adcp_a2a_wire::A2aError;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::model::{Limits, Refusal};

/// Reads a method's parameters. A refusal names the one at fault.
pub(crate) fn params<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, A2aError> {
    // serde would also read a struct from an array.
    if !json.trim_start().starts_with('{') {
        return Err(A2aError::invalid_params(
            "params",
            "the parameters must be an object",
        ));
    }
    // Tracking the path costs time, so it is left to a second reading of what has failed.
    serde_json::from_str(json).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(
            |error| {
                let field = if error.path().iter().len() == 0 {
                    "params".to_owned()
                } else {
                    error.path().to_string()
                };
                // serde quotes a string of the wrong type, which may be long or secret.
                let cause = error.inner().to_string();
                let cause = cause
                    .rsplit_once(" at line ")
                    .map_or(&*cause, |(cause, _)| cause);
                let cause = cause
                    .rfind("expected ")
                    .map_or(cause, |start| &cause[start..]);
                let field = &field[..field.floor_char_boundary(200)];
                A2aError::invalid_params(field, format!("{field}: {cause}"))
            },
        )
    })
}

/// Counts the parts of `message` without building them.
pub(crate) fn check_parts(json: &str, limits: &Limits) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Params {
        message: Parts,
    }
    #[derive(Deserialize)]
    struct Parts {
        parts: Vec<IgnoredAny>,
    }
    // Parts are separated by commas, so a short request needs no reading.
    let commas = json.bytes().filter(|byte| *byte == b',').count();
    if commas >= limits.parts
        && serde_json::from_str(json)
            .is_ok_and(|params: Params| params.message.parts.len() > limits.parts)
    {
        let message = format!("a message has at most {} parts (limit parts)", limits.parts);
        return Err(Refusal::invalid_params("message.parts", message));
    }
    Ok(())
}
