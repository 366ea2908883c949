//! Turns each keyword into a [`Check`], cheap ones first.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Map, Value};

use super::Source;
use crate::Pattern;
use crate::format::Format;
use crate::node::{Bound, Check, Conditional, Items, Members, Name, Node, Rule, Types};
use crate::union::Union;

type Schema = Map<String, Value>;

static NEXT_ID: AtomicU64 = AtomicU64::new(Node::NO_ID + 1);

/// Keywords of later drafts. Ignoring one would check less than its author meant.
const LATER_DRAFTS: &[&str] = &[
    "$dynamicRef",
    "$recursiveRef",
    "dependentRequired",
    "dependentSchemas",
    "maxContains",
    "minContains",
    "prefixItems",
    "unevaluatedItems",
    "unevaluatedProperties",
];

pub(super) struct Compiler<'s> {
    source: &'s Source,
    file: String,
    pub(super) references: Vec<String>,
    pub(super) patterns: Vec<&'static Pattern>,
}

impl<'s> Compiler<'s> {
    pub(super) fn new(source: &'s Source, file: &str) -> Self {
        Self {
            source,
            file: file.to_owned(),
            references: Vec::new(),
            patterns: Vec::new(),
        }
    }

    pub(super) fn node(&mut self, schema: &Value) -> Result<Node, String> {
        let schema = match schema {
            Value::Bool(true) => return Ok(Node::ANY),
            Value::Bool(false) => return Ok(Node::NOTHING),
            Value::Object(schema) => schema,
            _ => return Err("a schema is neither an object nor a boolean".to_owned()),
        };
        if let Some(keyword) = LATER_DRAFTS
            .iter()
            .find(|keyword| schema.contains_key(**keyword))
        {
            return Err(format!("`{keyword}` is not a keyword of draft 7"));
        }
        let mut checks = Vec::new();
        self.scalars(schema, &mut checks)?;
        self.objects(schema, &mut checks)?;
        self.arrays(schema, &mut checks)?;
        self.combinations(schema, &mut checks)?;
        let rules = checks.into_iter().map(|check| Rule {
            guard: guard(&check),
            check,
        });
        let mut node = Node {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            types: types(schema)?,
            rules: rules.collect(),
        };
        for part in self.list(schema, "allOf")?.unwrap_or_default() {
            node.types.0 &= part.types.0;
            node.rules.extend(part.rules);
        }
        node.rules.shrink_to_fit();
        Ok(node)
    }

    fn scalars(&mut self, schema: &Schema, checks: &mut Vec<Check>) -> Result<(), String> {
        checks.extend(
            schema
                .get("const")
                .map(|value| Check::Values("const", vec![value.clone()])),
        );
        let values = read(schema, "enum", Value::as_array)?;
        checks.extend(values.map(|values| Check::Values("enum", values.clone())));
        for bound in [
            Bound::Minimum,
            Bound::Maximum,
            Bound::ExclusiveMinimum,
            Bound::ExclusiveMaximum,
        ] {
            let limit = read(schema, bound.keyword(), Value::as_number)?;
            checks.extend(limit.map(|limit| Check::Bound(bound, limit.into())));
        }
        let step = read(schema, "multipleOf", Value::as_number)?;
        checks.extend(step.map(|step| Check::MultipleOf(step.into())));
        checks.extend(range(schema, "minLength", "maxLength")?.map(Check::Length));
        let pattern = read(schema, "pattern", Value::as_str)?;
        checks.extend(pattern.map(|source| Check::Pattern(self.pattern(source))));
        let format = read(schema, "format", Value::as_str)?;
        checks.extend(format.and_then(Format::named).map(Check::Format));
        Ok(())
    }

    fn objects(&mut self, schema: &Schema, checks: &mut Vec<Check>) -> Result<(), String> {
        checks.extend(read(schema, "required", names)?.map(Check::Required));
        checks.extend(range(schema, "minProperties", "maxProperties")?.map(Check::MemberCount));
        let (mut declared, mut patterns) = (Vec::new(), Vec::new());
        for (name, member) in entries(schema, "properties")? {
            declared.push((Name::new(name), self.node(member)?));
        }
        for (source, member) in entries(schema, "patternProperties")? {
            patterns.push((self.pattern(source), self.node(member)?));
        }
        let others = self
            .child(schema, "additionalProperties")?
            .filter(|node| !node.is_any());
        if !declared.is_empty() || !patterns.is_empty() || others.is_some() {
            checks.push(Check::Members(Box::new(Members::new(
                declared, patterns, others,
            ))));
        }
        checks.extend(
            self.child(schema, "propertyNames")?
                .map(Box::new)
                .map(Check::MemberNames),
        );
        for (name, dependency) in entries(schema, "dependencies")? {
            let node = match names(dependency).map(Check::Required) {
                Some(check) => Node {
                    rules: vec![Rule { guard: 0, check }],
                    ..Node::ANY
                },
                None => self.node(dependency)?,
            };
            checks.push(Check::Dependency(Name::new(name), Box::new(node)));
        }
        Ok(())
    }

    fn arrays(&mut self, schema: &Schema, checks: &mut Vec<Check>) -> Result<(), String> {
        checks.extend(range(schema, "minItems", "maxItems")?.map(Check::ItemCount));
        let items = if schema.get("items").is_some_and(Value::is_array) {
            let leading = self.list(schema, "items")?.unwrap_or_default();
            let rest = self.child(schema, "additionalItems")?.unwrap_or(Node::ANY);
            Some(Items { leading, rest })
        } else {
            self.child(schema, "items")?.map(|rest| Items {
                leading: Vec::new(),
                rest,
            })
        };
        checks.extend(items.map(Box::new).map(Check::Items));
        if read(schema, "uniqueItems", Value::as_bool)? == Some(true) {
            checks.push(Check::Unique);
        }
        checks.extend(
            self.child(schema, "contains")?
                .map(Box::new)
                .map(Check::Contains),
        );
        Ok(())
    }

    fn combinations(&mut self, schema: &Schema, checks: &mut Vec<Check>) -> Result<(), String> {
        if let Some(reference) = read(schema, "$ref", Value::as_str)? {
            let file = if reference.starts_with('#') {
                self.file.as_str()
            } else {
                ""
            };
            let location = format!("{file}{reference}");
            self.references.push(location.clone());
            checks.push(self.source.reference(location));
        }
        for (keyword, exclusive) in [("oneOf", true), ("anyOf", false)] {
            let arms = self.list(schema, keyword)?;
            checks.extend(arms.map(|arms| Check::Union(Box::new(Union::new(exclusive, arms)))));
        }
        if let Some(forbidden) = self.child(schema, "not")? {
            negate(forbidden, checks);
        }
        if let Some(condition) = self.child(schema, "if")? {
            let then = self.child(schema, "then")?.unwrap_or(Node::ANY);
            let otherwise = self.child(schema, "else")?.unwrap_or(Node::ANY);
            checks.push(Check::If(Box::new(Conditional {
                condition,
                then,
                otherwise,
            })));
        }
        Ok(())
    }

    fn pattern(&mut self, source: &str) -> &'static Pattern {
        let pattern = Pattern::shared(source);
        self.patterns.push(pattern);
        pattern
    }

    fn child(&mut self, schema: &Schema, keyword: &str) -> Result<Option<Node>, String> {
        schema
            .get(keyword)
            .map(|child| self.node(child))
            .transpose()
    }

    fn list(&mut self, schema: &Schema, keyword: &str) -> Result<Option<Vec<Node>>, String> {
        let children = read(schema, keyword, Value::as_array)?;
        children
            .map(|list| list.iter().map(|child| self.node(child)).collect())
            .transpose()
    }
}

/// "Not any of these" becomes one check for each, which gives each a guard and an issue of its own.
fn negate(mut forbidden: Node, checks: &mut Vec<Check>) {
    match &mut forbidden.rules[..] {
        [
            Rule {
                check: Check::Union(union),
                ..
            },
        ] if !union.exclusive && forbidden.types == Types::ALL => {
            union.arms.drain(..).for_each(|arm| negate(arm, checks));
        }
        _ => checks.push(Check::Not(Box::new(forbidden))),
    }
}

fn guard(check: &Check) -> u64 {
    let required_bits = |node: &Node| {
        let names = node.rules.iter().flat_map(|rule| match &rule.check {
            Check::Required(names) => names.as_slice(),
            _ => &[],
        });
        names.fold(0, |bits, name| bits | name.key().bit())
    };
    match check {
        Check::Dependency(name, _) => name.key().bit(),
        Check::Not(node) => required_bits(node),
        Check::If(rule) if rule.otherwise.is_any() => required_bits(&rule.condition),
        _ => 0,
    }
}

pub(super) fn named_type(name: &str) -> Option<Types> {
    Types::NAMED
        .iter()
        .find(|(known, ..)| *known == name)
        .map(|(_, bits, _)| Types(*bits))
}

fn types(schema: &Schema) -> Result<Types, String> {
    let types = read(schema, "type", |value| {
        let names = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        names
            .iter()
            .try_fold(0, |bits, name| Some(bits | named_type(name.as_str()?)?.0))
    })?;
    Ok(types.map_or(Types::ALL, Types))
}

fn range(schema: &Schema, min: &str, max: &str) -> Result<Option<RangeInclusive<usize>>, String> {
    let count = |value: &Value| {
        value
            .as_f64()
            .filter(|count| *count >= 0.0)
            .map(|count| count as usize)
    };
    Ok(
        match (read(schema, min, count)?, read(schema, max, count)?) {
            (None, None) => None,
            (min, max) => Some(min.unwrap_or(0)..=max.unwrap_or(usize::MAX)),
        },
    )
}

fn names(value: &Value) -> Option<Vec<Name>> {
    value
        .as_array()?
        .iter()
        .map(|name| name.as_str().map(Name::new))
        .collect()
}

fn entries<'v>(
    schema: &'v Schema,
    keyword: &str,
) -> Result<impl Iterator<Item = (&'v String, &'v Value)> + use<'v>, String> {
    Ok(read(schema, keyword, Value::as_object)?
        .into_iter()
        .flatten())
}

fn read<'v, T>(
    schema: &'v Schema,
    keyword: &str,
    convert: impl FnOnce(&'v Value) -> Option<T>,
) -> Result<Option<T>, String> {
    let value = schema.get(keyword);
    value
        .map(|value| convert(value).ok_or_else(|| format!("`{keyword}` is malformed")))
        .transpose()
}
