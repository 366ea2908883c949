//! The spellings that a ProtoJSON reader must take beside the canonical one.

use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

/// Reads `null` as the member's default.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::<T>::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads an optional string. Protobuf can't tell an empty one from none.
pub(crate) fn non_empty<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty()))
}

/// Reads an optional `int32` written as `5`, `5.0` or `"5"`.
pub(crate) fn integer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i32>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let number = match &value {
        Value::Null => return Ok(None),
        Value::String(text) => text.parse().ok(),
        other => other.as_f64(),
    };
    number
        .filter(|n: &f64| {
            n.fract() == 0.0 && (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(n)
        })
        .map(|n| Some(n as i32))
        .ok_or_else(|| D::Error::custom("expected a 32-bit integer"))
}

/// Reads a required `int32`.
pub(crate) fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i32, D::Error> {
    Ok(integer(deserializer)?.unwrap_or_default())
}

/// Reads a boolean, which a query string can only carry as text.
pub(crate) fn boolean<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(false),
        Value::Bool(flag) => Ok(flag),
        Value::String(text) if text.eq_ignore_ascii_case("true") => Ok(true),
        Value::String(text) if text.eq_ignore_ascii_case("false") => Ok(false),
        _ => Err(D::Error::custom("expected true or false")),
    }
}

/// Reads an enum by name or number, and returns its number: its place in `names`.
pub(crate) fn enum_number<'de, D: Deserializer<'de>>(
    deserializer: D,
    names: &[&str],
) -> Result<usize, D::Error> {
    let number = match Value::deserialize(deserializer)? {
        Value::Null => Some(0),
        Value::String(text) => names
            .iter()
            .position(|name| *name == text)
            .or_else(|| text.parse().ok()),
        other => other
            .as_f64()
            .filter(|n| n.fract() == 0.0 && *n >= 0.0)
            .map(|n| n as usize),
    };
    number
        .filter(|number| *number < names.len())
        .ok_or_else(|| D::Error::custom(format_args!("expected one of {}", names[1..].join(", "))))
}

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}
