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
