//! Each impl here is instantiated for hundreds of types, so it hands over to non-generic code at once.

use std::collections::BTreeMap;

use adcp_types_validate::{Data, Document, Json, Key};

use super::prelude::Map;
use super::scalars::wrong_type;
use super::{Blank, Decode, Decoded, Encode};
use crate::Nullable;

/// Where a value can't be absent, `None` is `null`.
#[inline]
pub(super) fn encode_or_null<'a>(value: &'a dyn Encode, key: Key<'a>, out: &mut Document<'a>) {
    let mark = out.mark();
    value.encode(key, out);
    if out.mark() == mark {
        out.push(key, Data::Null);
    }
}

impl<T: Blank> Blank for Box<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }
}

impl<T: Encode> Encode for Box<T> {
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
        T::encode(self, key, out);
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode(&mut self, json: Json<'_>) -> Decoded {
        T::decode(self, json)
    }
}

impl<T> Blank for Option<T> {
    fn blank() -> Self {
        None
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
        if let Some(value) = self {
            value.encode(key, out);
        }
    }
}

impl<T: Blank + Decode> Decode for Option<T> {
    fn decode(&mut self, json: Json<'_>) -> Decoded {
        if !json.is_null() {
            *self = Some(T::blank());
        }
        match self {
            Some(value) => value.decode(json),
            None => Ok(()),
        }
    }
}

impl<T: Encode> Encode for Nullable<T> {
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
        match self {
            Self::Absent => {}
            Self::Null => out.push(key, Data::Null),
            Self::Value(value) => value.encode(key, out),
        }
    }
}

impl<T: Blank + Decode> Decode for Nullable<T> {
    fn decode(&mut self, json: Json<'_>) -> Decoded {
        *self = if json.is_null() {
            Self::Null
        } else {
            Self::Value(T::blank())
        };
        match self {
            Self::Value(value) => value.decode(json),
            _ => Ok(()),
        }
    }
}

impl<T> Blank for Vec<T> {
    fn blank() -> Self {
        const { Self::new() }
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
        let start = out.mark();
        out.push(key, Data::Array);
        // A slice pattern instantiates no iterator.
        let mut rest: &[T] = self;
        while let [item, others @ ..] = rest {
            encode_or_null(item, Key::NONE, out);
            rest = others;
        }
        out.close(start);
    }
}

impl<T: Blank + Decode> Decode for Vec<T> {
    fn decode(&mut self, json: Json<'_>) -> Decoded {
        decode_items(self, json)
    }
}

/// A closure in its place would be three functions for each type.
trait Items {
    fn add(&mut self) -> &mut dyn Decode;
}

impl<T: Blank + Decode> Items for Vec<T> {
    fn add(&mut self) -> &mut dyn Decode {
        self.push_mut(T::blank())
    }
}

fn decode_items(items: &mut dyn Items, json: Json<'_>) -> Decoded {
    let Data::Array = json.data() else {
        return Err(wrong_type("an array"));
    };
    json.children().enumerate().try_for_each(|(index, item)| {
        let decoded = items.add().decode(item);
        decoded.map_err(|issue| issue.inside(&index.to_string()))
    })
}

/// Members under names of the sender's choice.
pub(crate) trait Entries {
    fn each<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a dyn Encode));
    fn add(&mut self, name: &str) -> &mut dyn Decode;
}

impl<T: Blank + Encode + Decode> Entries for BTreeMap<String, T> {
    fn each<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a dyn Encode)) {
        for (name, value) in self {
            visit(name, value);
        }
    }

    fn add(&mut self, name: &str) -> &mut dyn Decode {
        self.entry(name.to_owned()).or_insert_with(T::blank)
    }
}

impl Entries for Map {
    fn each<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a dyn Encode)) {
        for (name, value) in self {
            visit(name, value);
        }
    }

    fn add(&mut self, name: &str) -> &mut dyn Decode {
        self.entry(name).or_insert(serde_json::Value::Null)
    }
}

fn encode_entries<'a>(entries: &'a dyn Entries, key: Key<'a>, out: &mut Document<'a>) {
    let start = out.mark();
    out.push(key, Data::Object { keys: 0 });
    entries.each(&mut |name, value| encode_or_null(value, Key::new(name), out));
    out.close(start);
}

fn decode_entries(entries: &mut dyn Entries, json: Json<'_>) -> Decoded {
    if !json.is_object() {
        return Err(wrong_type("an object"));
    }
    json.children().try_for_each(|member| {
        let name = member.key().name();
        entries
            .add(name)
            .decode(member)
            .map_err(|issue| issue.inside(name))
    })
}

macro_rules! map {
    ($type:ty $(, $entry:ident)?) => {
        impl<$($entry)?> Blank for $type {
            fn blank() -> Self {
                Self::new()
            }
        }

        impl<$($entry: Blank + Encode + Decode)?> Encode for $type {
            fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
                encode_entries(self, key, out);
            }
        }

        impl<$($entry: Blank + Encode + Decode)?> Decode for $type {
            fn decode(&mut self, json: Json<'_>) -> Decoded {
                decode_entries(self, json)
            }
        }
    };
}

map!(Map);
map!(BTreeMap<String, T>, T);
