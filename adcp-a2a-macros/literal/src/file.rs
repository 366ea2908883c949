//! Reads a literal from JSON text, keeping where each part stands.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::tree::{Form, Literal, Member, Place, Spelling};

pub(crate) fn read(text: &str) -> serde_json::Result<Literal> {
    // This finds every fault of syntax with its line, and bounds the depth.
    serde_json::from_str::<Value>(text)?;
    literal(text, serde_json::from_str(text)?)
}

fn literal(file: &str, raw: &RawValue) -> serde_json::Result<Literal> {
    let text = raw.get();
    let form = if text.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text)?;
        let items = items.into_iter().map(|item| literal(file, item));
        Form::List(items.collect::<Result<_, _>>()?)
    } else if text.starts_with('{') {
        let Pairs(pairs) = serde_json::from_str(text)?;
        let members = pairs.into_iter().map(|(key, value)| {
            Ok(Member {
                key: serde_json::from_str(key.get())?,
                at: place(file, key),
                spelling: Spelling::Quoted,
                optional: false,
                value: literal(file, value)?,
            })
        });
        Form::Object(members.collect::<serde_json::Result<_>>()?)
    } else {
        Form::Scalar(serde_json::from_str(text)?)
    };
    Ok(Literal::new(place(file, raw), form))
}

/// A raw value is a slice of the file, so its address gives its offset.
fn place(file: &str, raw: &RawValue) -> Place {
    Place::Byte(raw.get().as_ptr().addr() - file.as_ptr().addr())
}

/// An object's members in their order, repeated ones included.
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Pairs<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Pairs<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
