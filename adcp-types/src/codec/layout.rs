//! The codec of every struct, driven by a table of its members.

use std::sync::OnceLock;

use adcp_types_validate::{Data, Document, Issue, Json, Key, Pattern, place_of};

use super::containers::{Entries, encode_or_null};
use super::prelude::Map;
use super::scalars::{Constant, wrong_type};
use super::{Decode, Decoded, Encode};

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "which kinds occur depends on the features")]
pub(crate) enum Presence {
    Required,
    Optional,
    OptionalOrNull,
}

pub(crate) struct Layout {
    /// In the order of the struct's fields.
    members: &'static [(&'static str, Presence)],
    constants: &'static [(&'static str, Constant)],
    /// The names that go into the typed entries; without it, all undeclared ones do.
    pattern: Option<Pattern>,
    /// Of `members`, then `constants`. Hashing them at compile time would slow every build.
    keys: OnceLock<Vec<Key<'static>>>,
}

impl Layout {
    pub(crate) const fn new(
        members: &'static [(&'static str, Presence)],
        constants: &'static [(&'static str, Constant)],
        pattern: Option<&'static str>,
    ) -> Self {
        let pattern = match pattern {
            Some(source) => Some(Pattern::new(source)),
            None => None,
        };
        Self {
            members,
            constants,
            pattern,
            keys: OnceLock::new(),
        }
    }

    /// The keys of the members and of the constants.
    fn keys(&self) -> (&[Key<'static>], &[Key<'static>]) {
        let keys = self.keys.get_or_init(|| {
            let members = self.members.iter().map(|(name, _)| name);
            members
                .chain(self.constants.iter().map(|(name, _)| name))
                .map(|name| Key::new(name))
                .collect()
        });
        keys.split_at(self.members.len())
    }

    /// `written` has what an `adcp!` literal's expressions gave for constants. It goes out in
    /// their place, so that a wrong value is refused by the validator and not silently replaced.
    pub(crate) fn encode<'a>(
        &'static self,
        fields: &[&'a dyn Encode],
        entries: Option<&'a dyn Entries>,
        extra: Option<&'a Map>,
        written: Option<&'a Map>,
        key: Key<'a>,
        out: &mut Document<'a>,
    ) {
        let start = out.mark();
        out.push(key, Data::Object { keys: 0 });
        let (member_keys, constant_keys) = self.keys();
        for ((_, value), key) in self.constants.iter().zip(constant_keys) {
            match written.and_then(|written| written.get(key.name())) {
                Some(written) => written.encode(*key, out),
                None => value.encode(*key, out),
            }
        }
        for ((field, key), (_, presence)) in fields.iter().zip(member_keys).zip(self.members) {
            let mark = out.mark();
            match presence {
                Presence::Required => encode_or_null(*field, *key, out),
                _ => field.encode(*key, out),
            }
            if out.has_inserts() {
                out.insert(place_of(*field), *key, mark);
            }
        }
        let extra = extra
            .filter(|extra| !extra.is_empty())
            .map(|extra| extra as &dyn Entries);
        for others in [entries, extra].into_iter().flatten() {
            // A name is written once: a set field wins over an entry of the same name.
            let end = out.mark();
            others.each(&mut |name, value| {
                if !out.has_member_between(start, end, name) {
                    encode_or_null(value, Key::new(name), out);
                }
            });
        }
        out.close(start);
    }

    pub(crate) fn decode(
        &self,
        fields: &mut [&mut dyn Decode],
        mut entries: Option<&mut dyn Entries>,
        mut extra: Option<&mut Map>,
        json: Json<'_>,
    ) -> Decoded {
        if !json.is_object() {
            return Err(wrong_type("an object"));
        }
        let (member_keys, constant_keys) = self.keys();
        let required = self
            .members
            .iter()
            .zip(member_keys)
            .filter(|((_, presence), _)| *presence == Presence::Required);
        if let Some(key) = required
            .map(|(_, key)| key)
            .chain(constant_keys)
            .find(|key| json.member(**key).is_none())
        {
            return Err(Issue::new("required", "is required").inside(key.name()));
        }
        for member in json.children() {
            let (key, name) = (member.key(), member.key().name());
            let is_entry = || {
                self.pattern
                    .as_ref()
                    .is_none_or(|pattern| pattern.is_match(name))
            };
            let decoded = if let Some(index) = member_keys.iter().position(|known| *known == key) {
                match self.members[index].1 {
                    Presence::Optional if member.is_null() => {
                        Err(wrong_type("left out rather than null"))
                    }
                    _ => fields[index].decode(member),
                }
            } else if let Some(index) = constant_keys.iter().position(|known| *known == key) {
                check_constant(&self.constants[index].1, member)
            } else if let Some(entries) = entries.as_mut().filter(|_| is_entry()) {
                entries.add(name).decode(member)
            } else if let Some(extra) = extra.as_mut() {
                extra.add(name).decode(member)
            } else {
                Err(Issue::new("additionalProperties", "is not a known member"))
            };
            decoded.map_err(|issue| issue.inside(name))?;
        }
        Ok(())
    }
}

fn check_constant(constant: &Constant, json: Json<'_>) -> Decoded {
    let mut expected = Document::default();
    constant.encode(Key::NONE, &mut expected);
    if expected.root() == json {
        Ok(())
    } else {
        Err(Issue::new(
            "const",
            format!("must be {}", expected.to_value()),
        ))
    }
}
