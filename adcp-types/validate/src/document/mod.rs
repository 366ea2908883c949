//! JSON as one flat vector that borrows its strings, so that a typed value becomes checkable and
//! writable with a single allocation.

mod equal;
mod key;
mod number;
mod view;
mod write;
mod written;

use std::fmt;

use serde_json::Value;
use serde_json::value::RawValue;

pub use key::Key;
pub use number::Number;
pub use view::Json;
pub use written::{Insert, Written, place_of};

/// One value, without what it contains.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Data<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(&'a str),
    Array,
    /// `keys` has [`Key::bit`] of every member set, which proves most absent members absent.
    Object {
        keys: u64,
    },
    /// An expression in an `adcp!` literal. An `optional` member may turn out to be absent.
    Unknown {
        optional: bool,
    },
    /// A whole value that is kept as text.
    Written(&'a Written),
}

/// A value, followed in the vector by the `span - 1` entries of its contents.
#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a str,
    hash: u32,
    span: u32,
    data: Data<'a>,
}

/// A JSON value that borrows from a payload or a [`Value`].
#[derive(Clone, Default)]
pub struct Document<'a> {
    entries: Vec<Entry<'a>>,
    /// Members of the root that are written exactly as they were received.
    verbatim: Vec<(&'a str, &'a RawValue)>,
    pub(crate) has_non_finite: bool,
    pub(crate) has_written: bool,
    /// Those whose field the encoder hasn't reached yet.
    pub(crate) inserts: Vec<Insert<'a>>,
}

impl<'a> Document<'a> {
    /// An empty document with room for a small payload.
    pub fn new() -> Self {
        Self {
            entries: Vec::with_capacity(128),
            ..Self::default()
        }
    }

    /// An empty document in which these take the place of their fields, as an encoder reaches them.
    pub fn with_inserts(inserts: Vec<Insert<'a>>) -> Self {
        Self {
            has_written: true,
            inserts,
            ..Self::new()
        }
    }

    /// Borrows `value`. Whole floats up to 2^53 become integers.
    pub fn from_value(value: &'a Value) -> Self {
        let mut document = Self::default();
        document.push_value(Key::NONE, value);
        document
    }

    /// The whole value.
    pub fn root(&self) -> Json<'_> {
        Json::new(&self.entries)
    }

    /// The root's member `key`, if it is a string.
    pub fn get_str(&self, key: &str) -> Option<&'a str> {
        match self.entries[self.position(key)?].data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    /// Whether the root has the member `key`.
    pub fn contains(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// Removes a member of the root.
    pub fn remove(&mut self, key: &str) {
        if let Some(start) = self.position(key) {
            self.entries
                .drain(start..start + self.entries[start].span as usize);
            self.verbatim.retain(|(name, _)| *name != key);
            self.close(0);
        }
    }

    /// Sets a member of the root to a string.
    pub fn set_str(&mut self, key: &'a str, text: &'a str) {
        self.set(key, |document, key| document.push(key, Data::String(text)));
    }

    /// Sets a member of the root to a boolean.
    pub fn set_bool(&mut self, key: &'a str, value: bool) {
        self.set(key, |document, key| document.push(key, Data::Bool(value)));
    }

    /// Sets a member of the root.
    pub fn set_value(&mut self, key: &'a str, value: &'a Value) {
        self.set(key, |document, key| document.push_value(key, value));
    }

    /// Sets a member of the root that is checked as `value` and written as `text`.
    pub fn set_raw(&mut self, key: &'a str, value: &'a Value, text: &'a RawValue) {
        self.set_value(key, value);
        self.verbatim.push((key, text));
    }

    /// Replaces the items of a list of the root.
    pub fn set_items(&mut self, key: &str, items: &[&'a Written]) {
        let Some(start) = self.position(key) else {
            return;
        };
        let contents = start + 1..start + self.entries[start].span as usize;
        let entries = items.iter().map(|item| Entry {
            key: "",
            hash: 0,
            span: 1,
            data: Data::Written(item),
        });
        self.entries.splice(contents, entries);
        self.entries[start].span = items.len() as u32 + 1;
        self.has_written = true;
        self.close(0);
    }

    /// The name of the root's list that holds exactly these items.
    pub fn list_of(&self, items: &[&Written]) -> Option<&'a str> {
        let is_item = |(json, item): (Json<'_>, &&Written)| matches!(json.data(), Data::Written(held) if std::ptr::eq(held, *item));
        let list = self.root().children().find(|member| {
            matches!(member.data(), Data::Array)
                && member.children().count() == items.len()
                && member.children().zip(items).all(is_item)
        })?;
        Some(self.entries[self.position(list.key().name)?].key)
    }

    /// Whether an encoder must call [`Self::insert`] after each field.
    #[inline]
    pub fn has_inserts(&self) -> bool {
        !self.inserts.is_empty()
    }

    /// If the field at `place` has an insert, puts that in place of all since the mark `start`.
    pub fn insert(&mut self, place: (usize, usize), key: Key<'a>, start: usize) {
        let Some(index) = self.inserts.iter().position(|it| it.place == place) else {
            return;
        };
        let insert = self.inserts.swap_remove(index);
        self.entries.truncate(start);
        if let (false, [value]) = (insert.is_list, &insert.values[..]) {
            return self.push(key, Data::Written(value));
        }
        self.push(key, Data::Array);
        for value in insert.values {
            self.push(Key::NONE, Data::Written(value));
        }
        self.close(start);
    }

    /// Copies the document into a [`Value`].
    pub fn to_value(&self) -> Value {
        self.root().to_value()
    }

    /// The number of values so far, which tells an encoder whether a step added one.
    #[inline]
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    /// Adds a scalar, or opens a container that [`Self::close`] ends.
    #[inline]
    pub fn push(&mut self, key: Key<'a>, data: Data<'a>) {
        self.entries.push(Entry {
            key: key.name,
            hash: key.hash,
            span: 1,
            data,
        });
    }

    /// Adds a number. One that JSON can't spell makes the document invalid.
    pub fn push_float(&mut self, key: Key<'a>, value: f64) {
        self.has_non_finite |= !value.is_finite();
        self.push(key, Data::Number(Number::from_float(value)));
    }

    /// Ends the container that was opened at the mark `start`.
    pub fn close(&mut self, start: usize) {
        let entries = &mut self.entries[start..];
        entries[0].span = entries.len() as u32;
        if let Data::Object { .. } = entries[0].data {
            let members = Json::new(entries).children();
            let keys = members.fold(0, |keys, member| keys | member.key().bit());
            entries[0].data = Data::Object { keys };
        }
    }

    /// Adds `value` with all that it contains.
    pub fn push_value(&mut self, key: Key<'a>, value: &'a Value) {
        let start = self.mark();
        match value {
            Value::Null => self.push(key, Data::Null),
            Value::Bool(value) => self.push(key, Data::Bool(*value)),
            Value::Number(number) => self.push(key, Data::Number(number.into())),
            Value::String(text) => self.push(key, Data::String(text)),
            Value::Array(items) => {
                self.push(key, Data::Array);
                for item in items {
                    self.push_value(Key::NONE, item);
                }
                self.close(start);
            }
            Value::Object(members) => {
                self.push(key, Data::Object { keys: 0 });
                for (name, member) in members {
                    self.push_value(Key::new(name), member);
                }
                self.close(start);
            }
        }
    }

    /// Whether the object opened at the mark `start` got a member `key` before the mark `end`.
    pub fn has_member_between(&self, start: usize, end: usize, key: &str) -> bool {
        self.find(start + 1, end, key).is_some()
    }

    fn set(&mut self, key: &'a str, push: impl FnOnce(&mut Self, Key<'a>)) {
        if self.root().is_object() {
            self.remove(key);
            push(self, Key::new(key));
            self.close(0);
        }
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.find(1, self.entries.len(), key)
            .filter(|_| self.root().is_object())
    }

    fn find(&self, mut index: usize, end: usize, key: &str) -> Option<usize> {
        while index < end {
            if self.entries[index].key == key {
                return Some(index);
            }
            index += self.entries[index].span as usize;
        }
        None
    }
}

/// Shows no content, which may hold credentials.
impl fmt::Debug for Document<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Document({} values)", self.entries.len())
    }
}
