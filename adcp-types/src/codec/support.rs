//! The routines that generated impls call, so that each impl is one line.

use std::fmt;

use adcp_types_validate::{Data, Document, Issue, Json, Key};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::scalars::string;
use super::{Blank, Decode, Encode};
use crate::ParseError;

fn document(value: &dyn Encode) -> Document<'_> {
    let mut document = Document::default();
    value.encode(Key::NONE, &mut document);
    document
}

pub(crate) fn serialize<S: Serializer>(
    value: &dyn Encode,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    document(value).root().serialize(serializer)
}

pub(crate) fn deserialize<'de, T: Blank + Decode, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    crate::payload::from_json(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

pub(crate) fn equal(a: &dyn Encode, b: &dyn Encode) -> bool {
    document(a).root() == document(b).root()
}

/// Shows the members that are set, and no credential.
pub(crate) fn debug(name: &str, value: &dyn Encode, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{name} ")?;
    fmt::Debug::fmt(&document(value).root(), f)
}

pub(crate) fn position(names: &[&str], text: &str) -> Result<usize, ParseError> {
    names
        .iter()
        .position(|name| *name == text)
        .ok_or_else(|| ParseError {
            expected: format!("one of {names:?}"),
        })
}

#[inline]
pub(crate) fn encode_position<'a>(
    names: &[&'a str],
    index: usize,
    key: Key<'a>,
    out: &mut Document<'a>,
) {
    out.push(key, Data::String(names[index]));
}

pub(crate) fn decode_position(names: &[&str], json: Json<'_>) -> Result<usize, Issue> {
    position(names, string(json)?).map_err(|cause| Issue::new("enum", cause.to_string()))
}

pub(crate) fn convert_all<T>(items: impl IntoIterator<Item = impl Into<T>>) -> Vec<T> {
    items.into_iter().map(Into::into).collect()
}

pub(crate) fn fresh_key() -> String {
    uuid::Uuid::new_v4().to_string()
}
