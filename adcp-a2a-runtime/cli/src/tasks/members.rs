//! The top-level members of a payload, read from its schema.

use std::collections::BTreeMap;

use adcp_schemas::Release;
use serde_json::Value;

/// Deeper than any chain of references that isn't a cycle.
pub(super) const MAX_DEPTH: usize = 8;
const MAX_LISTED_VALUES: usize = 6;

#[derive(Default)]
pub(crate) struct Member {
    pub(crate) is_required: bool,
    pub(crate) shape: String,
    pub(crate) meaning: Option<&'static str>,
    /// Where the schema of the member is, or that of its items.
    pub(crate) schema: String,
}

/// The required members first, each group by name. A member of only some arms is optional.
pub(crate) fn of(path: &str) -> Vec<(String, Member)> {
    let mut members = BTreeMap::new();
    collect(path, &resolve("", path).1, true, 0, &mut members);
    explain(path, &mut members);
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by_key(|(_, member)| !member.is_required);
    members
}

/// The title and path of the schema with this path, or this title in any case and spacing.
pub(super) fn titled(name: &str) -> Option<(String, &'static str)> {
    let letters = |text: &str| {
        // A title's parenthesis is a remark, and not in the name of its Rust type.
        let name = text.split('(').next().unwrap_or(text);
        name.replace([' ', '-'], "").to_lowercase()
    };
    let wanted = letters(name);
    Release::LATEST.paths().find_map(|path| {
        let (_, schema) = resolve("", path);
        let title = schema["title"].as_str()?;
        (letters(title) == wanted || path == name).then(|| (title.to_owned(), path))
    })
}

/// The values of the schema at `path`, if it is an enumeration.
pub(crate) fn values(path: &str) -> Vec<Value> {
    items(&resolve("", path).1["enum"]).cloned().collect()
}

/// Follows a reference, and returns the file that it leads to with the schema there.
pub(super) fn resolve(from: &str, reference: &str) -> (String, Value) {
    let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let file = if file.is_empty() { from } else { file };
    let root: Option<Value> = Release::LATEST
        .file(file)
        .and_then(|text| serde_json::from_str(text).ok());
    let schema = root.and_then(|mut root| root.pointer_mut(pointer).map(Value::take));
    (file.to_owned(), schema.unwrap_or_default())
}

pub(super) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// An outer schema is explained later, so its meanings replace those of the ones it refers to.
fn explain(location: &str, members: &mut BTreeMap<String, Member>) {
    for (name, member) in members {
        member.meaning = adcp_schemas::meaning(location, name).or(member.meaning);
    }
}

fn collect(
    location: &str,
    schema: &Value,
    always: bool,
    depth: usize,
    members: &mut BTreeMap<String, Member>,
) {
    if depth > MAX_DEPTH {
        return;
    }
    let (file, pointer) = location.split_once('#').unwrap_or((location, ""));
    if let Some(reference) = schema["$ref"].as_str() {
        let (_, schema) = resolve(file, reference);
        let location = absolute(file, reference);
        collect(&location, &schema, always, depth + 1, members);
        explain(reference, members);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let member = members.entry(name.clone()).or_default();
        if member.shape.is_empty() {
            member.shape = shape(file, property, 0);
            member.schema = home(file, &format!("{pointer}/properties/{name}"), property);
        }
    }
    for name in items(&schema["required"])
        .filter_map(Value::as_str)
        .filter(|_| always)
    {
        members.entry(name.to_owned()).or_default().is_required = true;
    }
    for (keyword, always) in [("allOf", always), ("oneOf", false), ("anyOf", false)] {
        for (index, part) in items(&schema[keyword]).enumerate() {
            let location = format!("{file}#{pointer}/{keyword}/{index}");
            collect(&location, part, always, depth + 1, members);
        }
    }
}

/// Where the schema at `pointer` is written out, or that of its items.
fn home(file: &str, pointer: &str, schema: &Value) -> String {
    match (schema.get("items"), schema["$ref"].as_str()) {
        (Some(item), _) => home(file, &format!("{pointer}/items"), item),
        (None, Some(reference)) => absolute(file, reference),
        (None, None) => format!("{file}#{pointer}"),
    }
}

fn absolute(file: &str, reference: &str) -> String {
    let file = if reference.starts_with('#') { file } else { "" };
    format!("{file}{reference}")
}

/// A few words for what a member holds. Empty when the schema only constrains it.
fn shape(file: &str, schema: &Value, depth: usize) -> String {
    let values: Vec<_> = items(&schema["enum"])
        .chain(schema.get("const"))
        .map(Value::to_string)
        .collect();
    let arms = || {
        ["oneOf", "anyOf", "allOf"]
            .into_iter()
            .flat_map(|keyword| items(&schema[keyword]))
    };
    let is_scalar = matches!(
        schema["type"].as_str(),
        Some("string" | "number" | "integer" | "boolean")
    );
    if depth > MAX_DEPTH {
        String::new()
    } else if let Some(reference) = schema["$ref"].as_str() {
        let (file, schema) = resolve(file, reference);
        shape(&file, &schema, depth + 1)
    } else if (1..=MAX_LISTED_VALUES).contains(&values.len()) {
        values.join(" | ")
    } else if schema["type"] == "array" {
        match shape(file, &schema["items"], depth + 1).as_str() {
            "" => "array".to_owned(),
            item => format!("array of {item}"),
        }
    } else if let Some(title) = schema["title"]
        .as_str()
        .filter(|_| !is_scalar || !values.is_empty())
    {
        title.to_owned()
    } else if let Some(name) = schema["format"].as_str().or(schema["type"].as_str()) {
        name.to_owned()
    } else {
        let types = items(&schema["type"])
            .filter_map(Value::as_str)
            .map(str::to_owned);
        let mut shapes: Vec<_> = types
            .chain(arms().map(|arm| shape(file, arm, depth + 1)))
            .collect();
        shapes.retain(|shape| !shape.is_empty());
        shapes.dedup();
        shapes.join(" | ")
    }
}
