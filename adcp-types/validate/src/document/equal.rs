//! JSON equality: numbers by value, and objects in any order.

use std::collections::HashMap;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use serde_json::Value;

use super::{Data, Json, Number};

/// Up to here, comparing every pair beats hashing.
const FEW: usize = 12;

/// Random, so that nobody can craft items that collide.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

impl<'d> Json<'d> {
    /// The index of the first item that equals an earlier one.
    pub(crate) fn first_repeat(self) -> Option<usize> {
        let mut items = self.children().enumerate();
        if self.children().nth(FEW).is_none() {
            let repeats = |&(index, item): &(usize, Json)| {
                self.children().take(index).any(|earlier| earlier == item)
            };
            return items.find(repeats).map(|(index, _)| index);
        }
        let mut seen: HashMap<u64, Vec<Json>> = HashMap::new();
        items.find_map(|(index, item)| {
            let alike = seen.entry(item.fingerprint()).or_default();
            let repeats = alike.contains(&item);
            alike.push(item);
            repeats.then_some(index)
        })
    }

    /// Nearly every list of values is one of strings, which the first bytes tell apart.
    #[inline]
    pub(crate) fn is_among(self, values: &[Value]) -> bool {
        let Data::String(text) = self.data() else {
            return values.iter().any(|value| self.equals_other(value));
        };
        let mut texts = values.iter().filter_map(Value::as_str);
        texts.any(|other| {
            other.len() == text.len()
                && other.bytes().next() == text.bytes().next()
                && other == text
        })
    }

    fn equals_other(self, value: &Value) -> bool {
        match (self.data(), value) {
            (Data::Bool(a), Value::Bool(b)) => a == *b,
            (Data::Number(a), Value::Number(b)) => a == Number::from(b),
            (Data::Null, Value::Null) => true,
            (Data::Written(_), _)
            | (Data::Array, Value::Array(_))
            | (Data::Object { .. }, Value::Object(_)) => {
                self == super::Document::from_value(value).root()
            }
            _ => false,
        }
    }

    fn fingerprint(self) -> u64 {
        if let Data::Written(written) = self.data() {
            return written.inspect(|json| json.fingerprint());
        }
        let mut hasher: DefaultHasher = HASHER.build_hasher();
        std::mem::discriminant(&self.data()).hash(&mut hasher);
        match self.data() {
            Data::Null | Data::Unknown { .. } | Data::Written(_) => {}
            Data::Bool(value) => value.hash(&mut hasher),
            Data::Number(number) => {
                (number.to_f64().to_bits(), number.to_integer()).hash(&mut hasher)
            }
            Data::String(text) => text.hash(&mut hasher),
            Data::Array => self
                .children()
                .for_each(|item| item.fingerprint().hash(&mut hasher)),
            Data::Object { .. } => self
                .children()
                .map(|member| HASHER.hash_one((member.key().name, member.fingerprint())))
                .fold(0, u64::wrapping_add)
                .hash(&mut hasher),
        }
        hasher.finish()
    }

    fn sorted_members(self) -> Vec<(&'d str, Json<'d>)> {
        let mut members: Vec<_> = self
            .children()
            .map(|member| (member.key().name, member))
            .collect();
        members.sort_unstable_by_key(|(name, _)| *name);
        members
    }
}

impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self.data(), other.data()) {
            (Data::Written(written), _) => written.inspect(|json| json == *other),
            (_, Data::Written(written)) => written.inspect(|json| json == *self),
            (Data::Null, Data::Null) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Number(a), Data::Number(b)) => a == b,
            (Data::String(a), Data::String(b)) => a == b,
            (Data::Array, Data::Array) => self.children().eq(other.children()),
            (Data::Object { keys: a }, Data::Object { keys: b }) => {
                a == b && self.sorted_members() == other.sorted_members()
            }
            _ => false,
        }
    }
}
