//! A compiled schema.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::compile::Reference;
use crate::format::Format;
use crate::union::Union;
use crate::{Data, Json, Key, Number, Pattern};

pub(crate) struct Node {
    /// By this a [`Written`](crate::Written) remembers the node's verdict. An address wouldn't do,
    /// as it may be used again.
    pub(crate) id: u64,
    pub(crate) types: Types,
    pub(crate) rules: Vec<Rule>,
}

pub(crate) struct Rule {
    /// An object that lacks any of these key bits passes without a look. Most of AdCP's
    /// conditionals hang on a member that is rarely there.
    pub(crate) guard: u64,
    pub(crate) check: Check,
}

/// A keyword, or keywords that work together. `allOf` is dissolved into its parent.
pub(crate) enum Check {
    Ref(Box<Reference>),
    /// `const` or `enum`, by that name.
    Values(&'static str, Vec<Value>),
    Bound(Bound, Number),
    MultipleOf(Number),
    Length(RangeInclusive<usize>),
    Pattern(&'static Pattern),
    Format(Format),
    Items(Box<Items>),
    ItemCount(RangeInclusive<usize>),
    Unique,
    Contains(Box<Node>),
    Required(Vec<Name>),
    Members(Box<Members>),
    MemberNames(Box<Node>),
    MemberCount(RangeInclusive<usize>),
    Dependency(Name, Box<Node>),
    Union(Box<Union>),
    Not(Box<Node>),
    If(Box<Conditional>),
}

#[derive(Clone, Copy)]
pub(crate) enum Bound {
    Minimum,
    Maximum,
    ExclusiveMinimum,
    ExclusiveMaximum,
}

impl Bound {
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::Minimum => "minimum",
            Self::Maximum => "maximum",
            Self::ExclusiveMinimum => "exclusiveMinimum",
            Self::ExclusiveMaximum => "exclusiveMaximum",
        }
    }
}

pub(crate) struct Items {
    /// The schemas of a tuple's positions.
    pub(crate) leading: Vec<Node>,
    pub(crate) rest: Node,
}

impl Items {
    pub(crate) fn at(&self, index: usize) -> &Node {
        self.leading.get(index).unwrap_or(&self.rest)
    }
}

pub(crate) struct Conditional {
    pub(crate) condition: Node,
    pub(crate) then: Node,
    pub(crate) otherwise: Node,
}

#[derive(Clone)]
pub(crate) struct Name {
    text: Box<str>,
    hash: u32,
}

impl Name {
    pub(crate) fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            hash: Key::new(text).hash,
        }
    }

    #[inline]
    pub(crate) fn key(&self) -> Key<'_> {
        Key {
            name: &self.text,
            hash: self.hash,
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }
}

/// `properties`, `patternProperties` and `additionalProperties`.
pub(crate) struct Members {
    pub(crate) declared: Vec<(Name, Node)>,
    /// The key bits of `declared`.
    pub(crate) keys: u64,
    /// An open-addressed table of indices into `declared`, never full.
    slots: Vec<u32>,
    pub(crate) patterns: Vec<(&'static Pattern, Node)>,
    pub(crate) others: Option<Node>,
}

impl Members {
    pub(crate) fn new(
        declared: Vec<(Name, Node)>,
        patterns: Vec<(&'static Pattern, Node)>,
        others: Option<Node>,
    ) -> Self {
        let mut slots = vec![u32::MAX; (declared.len() * 2 + 1).next_power_of_two()];
        let mask = slots.len() - 1;
        for (index, (name, _)) in declared.iter().enumerate() {
            let mut slot = name.hash as usize & mask;
            while slots[slot] != u32::MAX {
                slot = (slot + 1) & mask;
            }
            slots[slot] = index as u32;
        }
        let keys = declared
            .iter()
            .fold(0, |keys, (name, _)| keys | name.key().bit());
        Self {
            declared,
            keys,
            slots,
            patterns,
            others,
        }
    }

    #[inline]
    pub(crate) fn declared(&self, key: Key<'_>) -> Option<&Node> {
        if self.keys & key.bit() == 0 {
            return None;
        }
        let mask = self.slots.len() - 1;
        let mut slot = key.hash as usize & mask;
        loop {
            let (name, node) = self.declared.get(self.slots[slot] as usize)?;
            if name.key() == key {
                return Some(node);
            }
            slot = (slot + 1) & mask;
        }
    }

    /// Whether `test` holds for every schema that applies to the member `key`.
    #[inline]
    pub(crate) fn all<'n>(&'n self, key: Key<'_>, mut test: impl FnMut(&'n Node) -> bool) -> bool {
        let declared = self.declared(key);
        let mut known = declared.is_some();
        for (pattern, node) in &self.patterns {
            if pattern.is_match(key.name) {
                known = true;
                if !test(node) {
                    return false;
                }
            }
        }
        if known {
            declared
        } else {
            self.others.as_ref()
        }
        .is_none_or(test)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.others
            .as_ref()
            .is_some_and(|others| others.types == Types::NONE)
    }
}

/// A set of JSON types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Types(pub(crate) u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(127);
    /// Each type's name, bits and description. `number` includes `integer`.
    pub(crate) const NAMED: [(&str, u8, &str); 7] = [
        ("object", 64, "an object"),
        ("array", 32, "an array"),
        ("string", 16, "a string"),
        ("number", 12, "a number"),
        ("integer", 4, "an integer"),
        ("boolean", 2, "a boolean"),
        ("null", 1, "null"),
    ];

    #[inline]
    pub(crate) fn admits(self, json: Json<'_>) -> bool {
        self.0 & Self::of(json).0 != 0
    }

    #[inline]
    pub(crate) fn of(json: Json<'_>) -> Self {
        Self(match json.data() {
            Data::Null => 1,
            Data::Bool(_) => 2,
            Data::Number(number) if number.to_integer().is_some() => 4,
            Data::Number(_) => 8,
            Data::String(_) => 16,
            Data::Array => 32,
            Data::Object { .. } => 64,
            Data::Unknown { .. } => Self::ALL.0,
            Data::Written(written) => written.kind.0,
        })
    }
}

impl Node {
    pub(crate) const NO_ID: u64 = 0;
    pub(crate) const ANY: Self = Self {
        id: Self::NO_ID,
        types: Types::ALL,
        rules: Vec::new(),
    };
    pub(crate) const NOTHING: Self = Self {
        id: Self::NO_ID,
        types: Types::NONE,
        rules: Vec::new(),
    };

    pub(crate) fn is_any(&self) -> bool {
        self.types == Types::ALL && self.rules.is_empty()
    }

    /// The checks that always apply, those behind references included.
    pub(crate) fn checks(&self) -> Vec<&Check> {
        let mut checks: Vec<&Check> = self.rules.iter().map(|rule| &rule.check).collect();
        let mut index = 0;
        while let Some(check) = checks.get(index) {
            if let Check::Ref(reference) = check {
                checks.extend(reference.target().rules.iter().map(|rule| &rule.check));
            }
            index += 1;
        }
        checks
    }

    /// The types that a valid value can have, looking through references and unions.
    pub(crate) fn possible_types(&self) -> Types {
        Types(self.rules.iter().fold(self.types.0, |types, rule| {
            match &rule.check {
                Check::Ref(reference) => types & reference.target().possible_types().0,
                Check::Union(union) => {
                    types
                        & union
                            .arms
                            .iter()
                            .fold(0, |all, arm| all | arm.possible_types().0)
                }
                _ => types,
            }
        }))
    }

    /// The only values allowed, if this schema itself lists them.
    pub(crate) fn own_values(&self) -> Option<&[Value]> {
        self.rules.iter().find_map(|rule| match &rule.check {
            Check::Values(_, values) => Some(values.as_slice()),
            _ => None,
        })
    }

    /// The only values allowed, if they are listed here or behind a reference.
    pub(crate) fn listed_values(&self) -> Option<&[Value]> {
        let lists = self.checks().into_iter().filter_map(|check| match check {
            Check::Values(_, values) => Some(values.as_slice()),
            _ => None,
        });
        lists.min_by_key(|values| values.len())
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &Members> {
        self.checks().into_iter().filter_map(|check| match check {
            Check::Members(members) => Some(&**members),
            _ => None,
        })
    }

    pub(crate) fn required(&self) -> impl Iterator<Item = &Name> {
        self.checks().into_iter().flat_map(|check| match check {
            Check::Required(names) => names.as_slice(),
            _ => &[],
        })
    }
}
