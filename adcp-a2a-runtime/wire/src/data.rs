//! The value of a data part.

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};
use serde_json::{Value, value::RawValue};

/// JSON text that is kept as written, so that key order and long integers survive, and that a
/// response is serialised once however often it is sent. Cloning shares the bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct Data(Bytes);

impl Data {
    /// Takes bytes that the caller has serialised. [`WriteJson`](crate::WriteJson) trusts them to be
    /// one JSON value; serde checks them.
    pub fn from_json(json: impl Into<Bytes>) -> Self {
        Self(json.into())
    }

    pub fn from_value(value: &Value) -> Self {
        Self::from_json(value.to_string())
    }

    pub fn as_bytes(&self) -> &Bytes {
        &self.0
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_slice(&self.0)
    }
}

// A payload may hold credentials.
impl std::fmt::Debug for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Data({} bytes)", self.0.len())
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = self.parse().map_err(S::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text: Box<str> = Box::<RawValue>::deserialize(deserializer)?.into();
        Ok(Self::from_json(String::from(text)))
    }
}
