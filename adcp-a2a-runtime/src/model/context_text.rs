//! A request's `context`, which the runtime keeps as text.
//!
//! A tree would sort its members and round its long integers, and take up to 150 times its size.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// The text of a `context`, on one line.
pub(crate) struct Echo(Box<RawValue>);

/// A JSON object whose `context`, if that is an object, has been left as text.
pub(crate) struct Outline<'a> {
    /// With an empty object for the `context`. AdCP's schemas ask nothing of its members.
    pub(crate) value: Value,
    pub(crate) context: Option<&'a RawValue>,
}

/// A name, string or number in a `context`.
pub(crate) enum Word<'a> {
    Name(&'a str),
    Value(&'a dyn fmt::Display),
}

impl Echo {
    pub(crate) fn new(raw: &RawValue) -> Self {
        // A line break can only lie between tokens, and would end an event in a stream.
        const BREAKS: [char; 2] = ['\n', '\r'];
        let text = raw.get();
        let flattened = text.contains(BREAKS).then(|| text.replace(BREAKS, ""));
        let flattened = flattened.and_then(|text| RawValue::from_string(text).ok());
        Self(flattened.unwrap_or_else(|| raw.to_owned()))
    }

    /// Reads back the text of [`raw`](Self::raw).
    pub(crate) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self::new)
    }

    pub(crate) fn raw(&self) -> &RawValue {
        &self.0
    }

    /// The tree, for a handler. The text has passed [`each_word`](Self::each_word).
    pub(crate) fn to_value(&self) -> Value {
        let mut value = serde_json::from_str(self.0.get()).unwrap_or_default();
        adcp_a2a_wire::restore_integers(&mut value);
        value
    }

    /// Fails for what a tree can't hold, such as the number 1e999.
    pub(crate) fn each_word(&self, mut visit: impl FnMut(Word<'_>)) -> serde_json::Result<()> {
        let words = Words {
            visit: &mut visit,
            is_name: false,
        };
        words.deserialize(&mut serde_json::Deserializer::from_str(self.0.get()))
    }
}

impl<'de> Deserialize<'de> for Outline<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(OutlineVisitor)
    }
}

struct OutlineVisitor;

impl<'de> Visitor<'de> for OutlineVisitor {
    type Value = Outline<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Outline<'de>, A::Error> {
        let (mut members, mut context) = (Map::new(), None);
        while let Some(name) = source.next_key::<String>()? {
            let value = if name == "context" {
                let raw: &RawValue = source.next_value()?;
                context = Some(raw).filter(|raw| raw.get().starts_with('{'));
                let text = context.map_or(raw.get(), |_| "{}");
                serde_json::from_str(text).map_err(serde::de::Error::custom)?
            } else {
                source.next_value()?
            };
            members.insert(name, value);
        }
        let value = Value::Object(members);
        Ok(Outline { value, context })
    }
}

struct Words<'a> {
    visit: &'a mut dyn FnMut(Word<'_>),
    is_name: bool,
}

impl Words<'_> {
    fn inner(&mut self, is_name: bool) -> Words<'_> {
        let visit = &mut *self.visit;
        Words { visit, is_name }
    }

    fn value<E>(self, value: impl fmt::Display) -> Result<(), E> {
        (self.visit)(Word::Value(&value));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Words<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Words<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.value(number)
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.value(number)
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        let mut number = Value::from(number);
        adcp_a2a_wire::restore_integers(&mut number);
        self.value(number)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        (self.visit)(if self.is_name {
            Word::Name(text)
        } else {
            Word::Value(&text)
        });
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.inner(false))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        while members.next_key_seed(self.inner(true))?.is_some() {
            members.next_value_seed(self.inner(false))?;
        }
        Ok(())
    }
}
