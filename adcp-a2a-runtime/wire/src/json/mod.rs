//! Parses JSON that another party has written.

use serde::de::Error;
use serde_json::Value;

/// serde_json takes the string under this key for more JSON, and parses it with a fresh depth limit.
/// That changes the data, and lets nesting overflow the stack.
const RESERVED_KEY: &str = "$serde_json::private::RawValue";

/// `serde_json::from_slice`, which can't be steered by the reserved key.
pub fn parse_json(json: &[u8]) -> serde_json::Result<Value> {
    if has_reserved_key(json) {
        return Err(Error::custom(format_args!(
            "the key {RESERVED_KEY:?} is reserved"
        )));
    }
    serde_json::from_slice(json)
}

/// Whether any object has the key that serde_json reserves, however it is escaped.
pub fn has_reserved_key(json: &[u8]) -> bool {
    if !json.contains(&b'$') && !json.contains(&b'\\') {
        return false;
    }
    let mut rest = json;
    while let Some(start) = rest.iter().position(|byte| *byte == b'"') {
        let mut end = start + 1;
        while let Some(byte) = rest.get(end).filter(|byte| **byte != b'"') {
            end += if *byte == b'\\' { 2 } else { 1 };
        }
        let Some((literal, after)) = rest[start..].split_at_checked(end + 1 - start) else {
            return false;
        };
        if matches!(literal[1], b'$' | b'\\')
            && after.trim_ascii_start().starts_with(b":")
            && serde_json::from_slice::<String>(literal).is_ok_and(|key| key == RESERVED_KEY)
        {
            return true;
        }
        rest = after;
    }
    false
}
