//! Tools' schemas that fit a model's context, in the keywords that every LLM host takes.
//!
//! Each argument is listed with its type and meaning. The objects below are then spelled out, the
//! most used first, while there is room. One that is left over only names its members.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::shape::Shape;

/// The room for all schemas, unless there are so many tools that each would get less than its least.
const LIST_BYTES: usize = 91_000;
const LEAST_TOOL_BYTES: usize = 3_000;
/// One tool's share of the detail.
const MOST_DETAIL_BYTES: usize = 12_000;
/// OpenAI's limit on objects within objects.
const MAX_DEPTH: usize = 5;
/// A longer list of values is a detail.
const SHORT_LIST: usize = 10;
const NAMES_BYTES: usize = 120;
const MAX_PATTERN_BYTES: usize = 70;
/// Azure OpenAI and VS Code take no longer description.
const MAX_DESCRIPTION_BYTES: usize = 1024;
/// Rough measures of how rarely a member is needed, which add up along its path.
const REQUIRED: usize = 1;
/// A list of objects among the arguments is what its task is about.
const SUBJECT: usize = 2;
const COMMON: usize = 3;
const RARE: usize = 6;
/// What is added for an object that is spelled out elsewhere in the list.
const REPEATED: usize = 6;

/// A place whose schema is a summary, and could say more.
#[derive(Clone)]
struct Detail<'a> {
    tool: usize,
    pointer: String,
    shape: Shape<'a>,
    meaning: Option<&'a str>,
    rarity: usize,
    depth: usize,
    is_repeated: bool,
}

/// The `inputSchema` of each request.
pub(super) fn summaries(requests: Vec<Shape<'_>>) -> Vec<Value> {
    let mut schemas = vec![json!({}); requests.len()];
    let mut room = LIST_BYTES.max(LEAST_TOOL_BYTES * requests.len());
    let mut shares = vec![MOST_DETAIL_BYTES; requests.len()];
    let mut waiting = BTreeMap::new();
    for (tool, shape) in requests.into_iter().enumerate() {
        let root = Detail {
            tool,
            pointer: String::new(),
            shape: shape.of_type("object"),
            meaning: None,
            rarity: 0,
            depth: 1,
            is_repeated: false,
        };
        waiting.insert(root.turn(), root);
    }
    let mut spelled_out = HashSet::new();
    while let Some((_, mut detail)) = waiting.pop_first() {
        let names: Vec<_> = detail
            .shape
            .members()
            .into_keys()
            .chain(detail.strings())
            .collect();
        // A summary says enough of an object that requires no member, such as an account.
        let can_wait = match detail.rarity {
            0 => false,
            REQUIRED => detail.shape.required().is_empty(),
            _ => !detail.is_repeated,
        };
        if can_wait && spelled_out.contains(&names) {
            (detail.rarity, detail.is_repeated) = (detail.rarity + REPEATED, true);
            waiting.insert(detail.turn(), detail);
            continue;
        }
        let Some(place) = schemas[detail.tool].pointer_mut(&detail.pointer) else {
            continue;
        };
        let mut below = Vec::new();
        let spelled = detail.spell_out(place, &mut below);
        let cost = spelled
            .to_string()
            .len()
            .saturating_sub(place.to_string().len());
        let share = &mut shares[detail.tool];
        // No call can be made without the arguments and what they require.
        if detail.rarity <= REQUIRED || cost <= room.min(*share) {
            room = room.saturating_sub(cost);
            *share = share.saturating_sub(if detail.rarity == 0 { 0 } else { cost });
            *place = spelled;
            spelled_out.insert(names);
            waiting.extend(below.into_iter().map(|detail| (detail.turn(), detail)));
        }
    }
    schemas
}

impl<'a> Detail<'a> {
    /// Among equals, the objects with few members come first.
    fn turn(&self) -> (usize, usize, usize, String) {
        (
            self.rarity,
            self.shape.members().len(),
            self.tool,
            self.pointer.clone(),
        )
    }

    fn at(&self, path: &str, shape: Shape<'a>) -> Self {
        Self {
            pointer: format!("{}/{path}", self.pointer),
            shape,
            meaning: None,
            tool: self.tool,
            rarity: self.rarity,
            depth: self.depth,
            is_repeated: false,
        }
    }

    /// The schema with its members or its values, in place of the `summary`.
    fn spell_out(&self, summary: &Value, below: &mut Vec<Self>) -> Value {
        if summary["type"] == "string" {
            let mut schema = summary.clone();
            schema["enum"] = json!(self.strings());
            return schema;
        }
        let mut schema = json!({"type": "object", "properties": {}});
        let mut required = self.shape.required();
        for (name, meaning) in self.shape.members() {
            let shape = self.shape.member(name);
            let is_required = required.contains(name);
            let is_outdated =
                self.depth > 1 && shape.keyword("deprecated").is_some_and(|it| *it == true);
            if !is_plain_name(name) || is_outdated && !is_required {
                continue;
            }
            // The objects that buyers write most are those whose members have meanings.
            let inner = shape
                .members()
                .into_values()
                .chain(shape.items().members().into_values());
            let rarity = match is_required {
                true => REQUIRED,
                false if self.depth == 1 && !shape.items().members().is_empty() => SUBJECT,
                false if inner.flatten().next().is_some() => COMMON,
                false => RARE,
            };
            let member = Self {
                meaning: meaning.or(self.shape.outer_meaning(name)),
                rarity: self.rarity + rarity,
                depth: self.depth + 1,
                ..self.at(&format!("properties/{name}"), shape)
            };
            if let Some(summary) = member.summary(below) {
                schema["properties"][name] = summary;
            }
        }
        // Gemini refuses a required member that isn't listed.
        required.retain(|name| schema["properties"].get(name).is_some());
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        describe(schema, self.meaning.map(str::to_owned))
    }

    /// Nothing for a place that takes no value. One that takes any has no type to give, and is
    /// listed only if it is an argument.
    fn summary(&self, below: &mut Vec<Self>) -> Option<Value> {
        let types = self.shape.types();
        let any = (self.depth <= 2)
            .then(|| vec!["object", "string", "number", "boolean", "null", "array"]);
        match types.or(any)?[..] {
            [] => None,
            [only] => Some(self.summary_as(only, below)),
            ref several => {
                let arms = several.iter().enumerate().map(|(index, name)| {
                    let arm = self.at(&format!("anyOf/{index}"), self.shape.clone());
                    arm.summary_as(name, below)
                });
                let schema = json!({"anyOf": arms.collect::<Vec<_>>()});
                Some(describe(schema, self.meaning.map(str::to_owned)))
            }
        }
    }

    fn summary_as(&self, kind: &str, below: &mut Vec<Self>) -> Value {
        let this = Self {
            shape: self.shape.of_type(kind),
            ..self.clone()
        };
        let mut schema = json!({"type": kind});
        let mut description = self.meaning.map(str::to_owned);
        let bounds: &[&str] = match kind {
            "string" => &["minLength", "maxLength", "pattern", "format"],
            "number" | "integer" => &["minimum", "maximum"],
            "array" => &["minItems", "maxItems"],
            _ => &[],
        };
        for name in bounds {
            if let Some(value) = this.shape.keyword(name).filter(|it| is_portable(name, it)) {
                schema[name] = value.clone();
            }
        }
        match (kind, this.strings().len()) {
            ("string", 1..=SHORT_LIST) => schema["enum"] = json!(this.strings()),
            ("string", 1..) => below.push(Self {
                rarity: this.rarity.max(COMMON),
                ..this
            }),
            ("array", _) => {
                let items = this.at("items", this.shape.items());
                // A list that holds itself must end somewhere.
                let is_shallow = this.pointer.matches("/items").count() < MAX_DEPTH;
                let items = is_shallow.then(|| items.summary(below)).flatten();
                schema["items"] = items.unwrap_or_else(anything);
            }
            ("object", _) => {
                if let Some(names) = this.member_names() {
                    description =
                        Some(description.map_or(names.clone(), |it| format!("{it} {names}")));
                    below.extend((this.depth <= MAX_DEPTH).then_some(this));
                }
            }
            _ => {}
        }
        describe(schema, description)
    }

    fn strings(&self) -> Vec<&'a str> {
        self.shape
            .values()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }

    /// `Needs url. May have token, …`
    fn member_names(&self) -> Option<String> {
        let (members, required) = (self.shape.members(), self.shape.required());
        let needed = Vec::from_iter(required.iter().copied()).join(", ");
        let mut bytes = needed.len();
        let optional: Vec<_> = members
            .keys()
            .copied()
            .filter(|it| !required.contains(it))
            .collect();
        let mut shown: Vec<_> = optional
            .iter()
            .copied()
            .take_while(|name| {
                bytes += name.len() + 2;
                bytes <= NAMES_BYTES
            })
            .collect();
        if shown.len() < optional.len() {
            shown.push("and more");
        }
        let sentences = [("Needs", needed), ("May have", shown.join(", "))];
        let sentences = sentences.iter().filter(|(_, names)| !names.is_empty());
        let sentences: Vec<_> = sentences
            .map(|(verb, names)| format!("{verb} {names}."))
            .collect();
        (!members.is_empty()).then(|| sentences.join(" "))
    }
}

/// The items of a list that takes anything. Hosts refuse a list without typed items.
fn anything() -> Value {
    json!({"anyOf": (["object", "string", "number", "boolean"].map(|name| json!({"type": name})))})
}

fn describe(mut schema: Value, description: Option<String>) -> Value {
    if let Some(description) = description {
        schema["description"] = json!(shortened(&description));
    }
    schema
}

pub(super) fn shortened(description: &str) -> &str {
    &description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)]
}

/// Claude's rule for the name of a member.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(is_plain)
}

/// Gemini knows one format of strings, and hosts' regular expressions can't look around.
fn is_portable(keyword: &str, value: &Value) -> bool {
    match (keyword, value.as_str()) {
        ("format", format) => format == Some("date-time"),
        ("pattern", Some(pattern)) => {
            pattern.len() <= MAX_PATTERN_BYTES
                && !["(?=", "(?!", "(?<", "\\p"]
                    .iter()
                    .any(|it| pattern.contains(it))
        }
        _ => true,
    }
}
