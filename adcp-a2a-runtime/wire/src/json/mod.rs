//! Parses JSON that another party has written.

mod members;
mod shape;
mod tokens;

use serde::de::Error;
use serde_json::Value;

pub use members::{AmbiguousMember, check_members, has_reserved_key};
pub use shape::Shape;

/// `serde_json::from_slice`, for JSON that passes [`check_members`].
pub fn parse_json(json: &[u8]) -> serde_json::Result<Value> {
    check_members(json).map_err(Error::custom)?;
    serde_json::from_slice(json)
}

/// Makes integers of whole floats, since peers that pass JSON through protobuf send `10` as `10.0`.
pub fn restore_integers(value: &mut Value) {
    /// Past this, a double no longer tells neighbouring integers apart.
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Number(number) if number.is_f64() => {
            let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() <= LARGEST_EXACT;
            if let Some(float) = number.as_f64().filter(is_whole) {
                *number = (float as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(members) => members.values_mut().for_each(restore_integers),
        _ => {}
    }
}
