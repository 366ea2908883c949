//! JSON that every parser reads alike.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// serde_json alone reads an object with this key as the JSON text within its value.
const RAW_VALUE_KEY: &str = "$serde_json::private::RawValue";

/// Whether `bytes` is one JSON value in which no object repeats a key.
///
/// Parsers disagree on which of two equal keys wins, so a signature over such a body doesn't say
/// what the signer meant.
pub fn is_unambiguous_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Unambiguous>(bytes).is_ok()
}

/// Parses somebody else's JSON. The check goes first, as smuggled text escapes the limit on nesting.
#[cfg(feature = "outbound")]
pub(crate) fn parse(bytes: &[u8]) -> Option<serde_json::Value> {
    is_unambiguous_json(bytes).then(|| serde_json::from_slice(bytes).ok())?
}

struct Unambiguous;

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($scalar:ty)?),)*) => {
        $(fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Unambiguous {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    accept! {
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str),
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some((key, Self)) = members.next_entry::<String, Self>()? {
            if key == RAW_VALUE_KEY || !keys.insert(key) {
                return Err(A::Error::custom("ambiguous key"));
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_smuggled_in_a_string_is_ambiguous() {
        let smuggled = br#"{"a":{"$serde_json::private::RawValue":"[1]"}}"#;
        assert_eq!(
            serde_json::from_slice::<serde_json::Value>(smuggled).unwrap()["a"][0],
            1
        );
        assert!(!super::is_unambiguous_json(smuggled));
    }
}
