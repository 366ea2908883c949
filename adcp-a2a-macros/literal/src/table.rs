//! The generated types, as the generator describes them. Each is parsed when a literal reaches it.

use std::sync::{LazyLock, OnceLock};

use adcp_types_validate::{Choice, Pattern};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub(crate) struct Type {
    pub(crate) name: &'static str,
    /// The cargo features of which one must be on, unless the type is always there.
    pub(crate) features: Option<Vec<&'static str>>,
    pub(crate) in_documents: bool,
    /// Whether some union has this type as an arm.
    pub(crate) is_arm: bool,
    /// The schemas that a value must all satisfy.
    pub(crate) schemas: Vec<String>,
    pub(crate) body: Body,
}

#[derive(Deserialize)]
pub(crate) enum Body {
    Record(Record),
    /// Each value comes with its variant.
    Enum {
        values: Vec<(String, String)>,
        open: bool,
    },
    Union(Union),
    Identifier,
}

#[derive(Deserialize)]
pub(crate) struct Record {
    pub(crate) fields: Vec<Field>,
    /// Required members with one allowed value, which have no field.
    pub(crate) constants: Vec<(String, Value)>,
    /// The type of the members whose names the sender chooses.
    entries: Option<Kind>,
    entry_pattern: Option<String>,
    #[serde(skip)]
    compiled_pattern: OnceLock<Pattern>,
    /// The field that holds undeclared members, if they are allowed.
    pub(crate) extra: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Field {
    pub(crate) member: String,
    identifier: Option<String>,
    pub(crate) kind: Kind,
    #[serde(default)]
    pub(crate) wrapper: Wrapper,
    #[serde(default)]
    pub(crate) boxed: bool,
    pub(crate) preset: Option<Preset>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
pub(crate) enum Wrapper {
    Bare,
    /// Required, and may be `null`.
    OrNull,
    #[default]
    Optional,
    /// Optional, and may be `null`.
    Nullable,
}

/// What `new` puts in a required member.
#[derive(Deserialize)]
pub(crate) enum Preset {
    Status(String),
    FreshKey,
}

#[derive(Deserialize)]
pub(crate) struct Union {
    pub(crate) arms: Vec<Arm>,
    #[serde(skip)]
    choice: OnceLock<Choice>,
}

#[derive(Deserialize)]
pub(crate) struct Arm {
    pub(crate) identifier: String,
    selector: String,
    /// An arm that is a constant has none.
    pub(crate) content: Option<Kind>,
}

/// A Rust type.
#[derive(Deserialize, PartialEq)]
pub(crate) enum Kind {
    #[serde(rename = "bool")]
    Bool,
    #[serde(rename = "u64")]
    Unsigned,
    #[serde(rename = "i64")]
    Signed,
    #[serde(rename = "f64")]
    Float,
    String,
    Timestamp,
    Date,
    Value,
    Map,
    Defined(String),
    Option(Box<Kind>),
    Box(Box<Kind>),
    Vec(Box<Kind>),
    BTreeMap(Box<Kind>),
}

struct Line {
    name: &'static str,
    text: &'static str,
    parsed: OnceLock<Box<Type>>,
}

static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let lines = include_str!(concat!(env!("OUT_DIR"), "/types.txt")).lines();
    let lines = lines.filter_map(|line| line.split_once('\t'));
    let line = |(name, text)| Line {
        name,
        text,
        parsed: OnceLock::new(),
    };
    lines.map(line).collect()
});

/// The generated names, and the short ones as `task::Short`.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    LINES.iter().map(|line| line.name)
}

pub(crate) fn find(name: &str) -> Option<&'static Type> {
    let line = &LINES[LINES.binary_search_by_key(&name, |line| line.name).ok()?];
    if !line.text.starts_with('{') {
        return find(line.text);
    }
    let parse = || serde_json::from_str(line.text).expect("the generator writes what this reads");
    Some(line.parsed.get_or_init(parse))
}

impl Kind {
    /// The generated type that this is, or is a box of.
    pub(crate) fn defined(&self) -> Option<&'static Type> {
        match self {
            Self::Defined(name) => find(name),
            Self::Box(inner) => inner.defined(),
            _ => None,
        }
    }
}

impl Record {
    pub(crate) fn field(&self, member: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.member == member)
    }

    pub(crate) fn constant(&self, member: &str) -> Option<&Value> {
        let found = self.constants.iter().find(|(name, _)| name == member);
        found.map(|(_, value)| value)
    }

    /// The members that the schema declares.
    pub(crate) fn members(&self) -> impl Iterator<Item = &str> {
        let constants = self.constants.iter().map(|(name, _)| name.as_str());
        constants.chain(self.fields.iter().map(|field| field.member.as_str()))
    }

    /// The type of the undeclared member `key`, if it belongs in `entries`.
    pub(crate) fn entry(&'static self, key: &str) -> Option<&'static Kind> {
        let matches = |source: &'static String| {
            let pattern = self.compiled_pattern.get_or_init(|| Pattern::new(source));
            pattern.is_match(key)
        };
        let entries = self.entries.as_ref();
        entries.filter(|_| self.entry_pattern.as_ref().is_none_or(matches))
    }
}

impl Field {
    pub(crate) fn is_required(&self) -> bool {
        matches!(self.wrapper, Wrapper::Bare | Wrapper::OrNull)
    }

    pub(crate) fn identifier(&self) -> &str {
        self.identifier.as_ref().unwrap_or(&self.member)
    }
}

impl Union {
    /// What decoding picks an arm with, so that a literal and its JSON get the same variant.
    pub(crate) fn choice(&'static self) -> &'static Choice {
        self.choice.get_or_init(|| {
            let selectors = self.arms.iter().map(|arm| arm.selector.as_str());
            Choice::new(selectors.collect::<Vec<_>>().leak())
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_name_in_the_table_leads_to_a_type() {
        assert!(super::names().count() > 2000);
        for name in super::names() {
            assert!(super::find(name).is_some(), "{name}");
        }
    }
}
