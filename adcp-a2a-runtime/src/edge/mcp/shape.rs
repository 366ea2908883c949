//! What a request's schemas say about one place in it, through references and combinators.
//!
//! Every answer errs towards accepting: conditionals and negations are passed over.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use adcp_types::Release;
use serde_json::Value;

use super::input_schema::{CUSTOM, target};

/// References that lead further than this go in a circle.
const MAX_REFERENCES: usize = 16;
const TYPES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];

/// The schema files of a release or of a custom skill, each parsed at its first use.
pub(super) struct Files {
    release: Release,
    parsed: BTreeMap<&'static str, OnceCell<Value>>,
}

impl Files {
    pub(super) fn of_release(release: Release) -> Self {
        let parsed = release
            .paths()
            .map(|path| (path, OnceCell::new()))
            .collect();
        Self { release, parsed }
    }

    pub(super) fn of_custom(schema: Value) -> Self {
        Self {
            release: Release::LATEST,
            parsed: BTreeMap::from([(CUSTOM, schema.into())]),
        }
    }

    pub(super) fn root(&self, file: &str) -> Shape<'_> {
        self.follow(file, "", 0)
    }

    fn follow(&self, file: &str, pointer: &str, references: usize) -> Shape<'_> {
        let parse = || serde_json::from_str(self.release.file(file)?).ok();
        let document = self
            .parsed
            .get(file)
            .map(|it| it.get_or_init(|| parse().unwrap_or_default()));
        let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        match document.and_then(|document| document.pointer(&pointer)) {
            Some(schema) if references < MAX_REFERENCES => {
                self.shape(format!("{file}#{pointer}"), schema, references + 1)
            }
            _ => Shape::All(Vec::new()),
        }
    }

    fn shape<'a>(&'a self, location: String, schema: &'a Value, references: usize) -> Shape<'a> {
        if *schema == false {
            return Shape::Either(Vec::new());
        }
        let arms = |keyword: &str| {
            let arms = schema[keyword].as_array()?.iter().enumerate();
            let arm =
                |(index, arm)| self.shape(format!("{location}/{keyword}/{index}"), arm, references);
            Some(arms.map(arm).collect::<Vec<_>>())
        };
        let mut parts = arms("allOf").unwrap_or_default();
        if let Some(reference) = schema["$ref"].as_str() {
            let (file, pointer) = target(location.split('#').next().unwrap_or_default(), reference);
            parts.push(self.follow(file, pointer, references));
        }
        parts.extend(
            ["oneOf", "anyOf"]
                .into_iter()
                .filter_map(arms)
                .map(Shape::Either),
        );
        parts.insert(
            0,
            Shape::Own {
                files: self,
                location,
                schema,
            },
        );
        Shape::All(parts)
    }
}

#[derive(Clone)]
pub(super) enum Shape<'a> {
    /// One schema's own keywords.
    Own {
        files: &'a Files,
        location: String,
        schema: &'a Value,
    },
    /// With no part, anything.
    All(Vec<Shape<'a>>),
    /// With no arm, nothing.
    Either(Vec<Shape<'a>>),
}

impl<'a> Shape<'a> {
    /// The JSON types that the value may have, or nothing if it may have any.
    pub(super) fn types(&self) -> Option<Vec<&'static str>> {
        let admitted = self.admitted(&|schema| {
            let values = listed(schema).map(|values| values.into_iter().map(type_of).collect());
            let mut named: Vec<_> = match &schema["type"] {
                Value::String(name) => vec![name.as_str()],
                Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
                _ => values?,
            };
            if named.contains(&"number") {
                named.push("integer");
            }
            Some(named)
        })?;
        let is_covered = |name: &str| name == "integer" && admitted.contains(&"number");
        Some(
            TYPES
                .into_iter()
                .filter(|it| admitted.contains(it) && !is_covered(it))
                .collect(),
        )
    }

    /// The only values that it may have, if they are listed.
    pub(super) fn values(&self) -> Option<Vec<&'a Value>> {
        self.admitted(&listed)
    }

    /// What every part admits, and what any arm does.
    fn admitted<T: PartialEq>(&self, own: &dyn Fn(&'a Value) -> Option<Vec<T>>) -> Option<Vec<T>> {
        match self {
            Self::Own { schema, .. } => own(schema),
            Self::All(parts) => {
                parts
                    .iter()
                    .filter_map(|part| part.admitted(own))
                    .reduce(|mut kept, next| {
                        kept.retain(|it| next.contains(it));
                        kept
                    })
            }
            Self::Either(arms) => arms.iter().try_fold(Vec::new(), |mut all, arm| {
                for one in arm.admitted(own)? {
                    if !all.contains(&one) {
                        all.push(one);
                    }
                }
                Some(all)
            }),
        }
    }

    /// The same shape, without the arms that a value of this type can't take.
    pub(super) fn of_type(&self, name: &str) -> Self {
        let fits = |arm: &&Self| {
            let types = arm.types();
            types.is_none_or(|it| it.contains(&name) || name == "number" && it.contains(&"integer"))
        };
        match self {
            Self::Own { .. } => self.clone(),
            Self::All(parts) => Self::All(parts.iter().map(|it| it.of_type(name)).collect()),
            Self::Either(arms) => Self::Either(
                arms.iter()
                    .filter(fits)
                    .map(|it| it.of_type(name))
                    .collect(),
            ),
        }
    }

    /// The value of a keyword that holds in every arm.
    pub(super) fn keyword(&self, name: &str) -> Option<&'a Value> {
        match self {
            Self::Own { schema, .. } => schema.get(name),
            Self::All(parts) => parts.iter().find_map(|part| part.keyword(name)),
            Self::Either(arms) => {
                let first = arms.first()?.keyword(name);
                first.filter(|_| arms.iter().all(|arm| arm.keyword(name) == first))
            }
        }
    }

    /// The members that every arm requires.
    pub(super) fn required(&self) -> BTreeSet<&'a str> {
        match self {
            Self::Own { schema, .. } => {
                let names = schema["required"].as_array().into_iter().flatten();
                names.filter_map(Value::as_str).collect()
            }
            Self::All(parts) => parts.iter().flat_map(Self::required).collect(),
            Self::Either(arms) => {
                let each = arms.iter().map(Self::required);
                each.reduce(|kept, next| &kept & &next).unwrap_or_default()
            }
        }
    }

    /// The members that any arm declares, each with its meaning if that is known.
    pub(super) fn members(&self) -> BTreeMap<&'a str, Option<&'a str>> {
        match self {
            Self::Own {
                location, schema, ..
            } => {
                let location = location.trim_end_matches('#');
                let members = schema["properties"].as_object().into_iter().flatten();
                let explained = members.map(|(name, member)| {
                    let meaning = member["description"].as_str();
                    (
                        name.as_str(),
                        meaning.or(adcp_schemas::meaning(location, name)),
                    )
                });
                explained.collect()
            }
            Self::All(parts) | Self::Either(parts) => {
                let mut all = BTreeMap::new();
                for (name, meaning) in parts.iter().flat_map(Self::members) {
                    let known: &mut Option<_> = all.entry(name).or_default();
                    *known = known.or(meaning);
                }
                all
            }
        }
    }

    /// What a member means in the outermost schema, which may take it from another file.
    pub(super) fn outer_meaning(&self, name: &str) -> Option<&'static str> {
        match self {
            Self::Own { location, .. } => {
                adcp_schemas::meaning(location.trim_end_matches('#'), name)
            }
            Self::All(parts) | Self::Either(parts) => parts.first()?.outer_meaning(name),
        }
    }

    pub(super) fn member(&self, name: &str) -> Self {
        self.below(&|schema| match schema["properties"].get(name) {
            Some(member) => Some((format!("properties/{name}"), member)),
            None => (schema["additionalProperties"] == false
                && schema["patternProperties"].is_null())
            .then_some((String::new(), &Value::Bool(false))),
        })
    }

    pub(super) fn items(&self) -> Self {
        self.below(&|schema| {
            Some((
                "items".to_owned(),
                schema.get("items").filter(|it| it.is_object())?,
            ))
        })
    }

    /// What holds in every arm. If that gives no type, what holds in the arms that speak of it.
    fn below(&self, find: &Find<'a, '_>) -> Self {
        let certain = self
            .step(find, false)
            .filter(|shape| shape.types().is_some());
        certain
            .or_else(|| self.step(find, true))
            .unwrap_or(Self::All(Vec::new()))
    }

    fn step(&self, find: &Find<'a, '_>, skips_silent_arms: bool) -> Option<Self> {
        let each = |shapes: &[Self]| -> Vec<_> {
            shapes
                .iter()
                .filter_map(|it| it.step(find, skips_silent_arms))
                .collect()
        };
        match self {
            Self::Own {
                files,
                location,
                schema,
            } => {
                let (path, below) = find(schema)?;
                Some(files.shape(format!("{location}/{path}"), below, 0))
            }
            Self::All(parts) => Some(each(parts)).filter(|it| !it.is_empty()).map(Self::All),
            Self::Either(arms) => {
                let found = each(arms);
                let speaks = |arm: &Self| arm.types().is_none_or(|types| !types.is_empty());
                let is_usable =
                    found.len() == arms.len() || skips_silent_arms && found.iter().any(speaks);
                is_usable.then_some(Self::Either(found))
            }
        }
    }
}

/// Finds a schema below another, and gives the path to it.
type Find<'a, 'f> = dyn Fn(&'a Value) -> Option<(String, &'a Value)> + 'f;

fn listed(schema: &Value) -> Option<Vec<&Value>> {
    let constant = schema.get("const").map(|value| vec![value]);
    constant.or_else(|| Some(schema["enum"].as_array()?.iter().collect()))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
