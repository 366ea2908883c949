use std::fmt::Debug;

use adcp_types_validate::{Document, Insert, Issue, Key, Kind};
use serde_json::Value;

use crate::codec::{Blank, Decode, Encode};

/// A generated struct or union. Each also has `Serialize` and `Deserialize`, which act the same.
pub trait Payload: Encode + Debug + Send + Sync + 'static {
    /// The JSON that goes on the wire. Unset members are absent, and whole numbers have no fraction.
    fn to_json(&self) -> Value {
        self.to_document().to_value()
    }

    /// Reads the shape of `json`, adding no default and dropping nothing. Bounds, patterns and
    /// conditionals are not checked: [`Validate`](crate::validation::Validate) does that.
    fn from_json(json: &Value) -> Result<Self, Issue>
    where
        Self: Sized;

    #[doc(hidden)]
    fn to_document(&self) -> Document<'_> {
        let mut document = Document::new();
        self.encode(Key::NONE, &mut document);
        document
    }
}

impl dyn Payload {
    /// The document of a value, with `inserts` in place of their fields.
    #[doc(hidden)]
    pub fn to_document_with<'a>(&'a self, inserts: Vec<Insert<'a>>) -> Document<'a> {
        let mut document = Document::with_inserts(inserts);
        self.encode(Key::NONE, &mut document);
        document
    }
}

pub(crate) fn from_json<T: Blank + Decode>(json: &Value) -> Result<T, Issue> {
    let mut payload = T::blank();
    decode_into(&mut payload, json).map(|()| payload)
}

fn decode_into(payload: &mut dyn Decode, json: &Value) -> Result<(), Issue> {
    payload.decode(Document::from_value(json).root())
}

/// Decodes `json` into the generated type of a task's payload, and encodes it again.
///
/// Gives `None` if there is no such type, or its cargo feature is off.
#[doc(hidden)]
// The runtime calls this only for earlier releases, and an inline function is compiled only if it is called.
#[cfg_attr(not(any(feature = "adcp-3-0", feature = "adcp-3-1")), inline)]
pub fn round_trip(task: &str, kind: Kind, json: &Value) -> Option<Result<Value, Issue>> {
    let mut payload = crate::generated::blank_payload(task, kind)?;
    Some(decode_into(&mut *payload, json).map(|()| payload.to_json()))
}
