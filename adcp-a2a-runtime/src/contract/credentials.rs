//! Finds a caller's credentials where they don't belong: in the request itself.

use adcp_types::validation::Schema;
use adcp_types::{AdcpError, ErrorCode};
use serde_json::Value;

const NAMES: [&str; 6] = [
    "authorization",
    "bearer",
    "jwk",
    "jwks",
    "jwksuri",
    "privatekey",
];
const ENDINGS: [&str; 5] = [
    "accesstoken",
    "apikey",
    "bearertoken",
    "clientsecret",
    "refreshtoken",
];

/// Looks at names alone, and passes over members that the schema declares.
pub(super) fn check(schema: &Schema, input: &Value) -> Result<(), AdcpError> {
    // Following the schema costs far more than a walk, and almost no request needs it.
    if !mentions_credential(input) {
        return Ok(());
    }
    let Some(pointer) = schema.find_undeclared(input, is_credential) else {
        return Ok(());
    };
    let message =
        "the request holds a credential; send credentials in the Authorization header only";
    Err(AdcpError::new(ErrorCode::CredentialInArgs, message).with_field(field_of(&pointer)))
}

fn mentions_credential(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(mentions_credential),
        Value::Object(members) => members
            .iter()
            .any(|(key, value)| is_credential(key) || mentions_credential(value)),
        _ => false,
    }
}

/// Case and separators don't count, so `apiKey` and `X-API-Key` are `api_key` too.
pub(super) fn is_credential(key: &str) -> bool {
    let backwards = || {
        key.bytes()
            .rev()
            .filter(|byte| !b"_-".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    };
    NAMES.iter().any(|name| backwards().eq(name.bytes().rev()))
        || ENDINGS
            .iter()
            .any(|ending| backwards().take(ending.len()).eq(ending.bytes().rev()))
}

/// Respells `/packages/0/ext` as `packages[0].ext`.
fn field_of(pointer: &str) -> String {
    let mut field = String::new();
    for step in pointer.split('/').skip(1) {
        if step.parse::<usize>().is_ok() {
            field.extend(["[", step, "]"]);
        } else {
            let dot = if field.is_empty() { "" } else { "." };
            field.extend([dot, &step.replace("~1", "/").replace("~0", "~")]);
        }
    }
    field
}
