//! The rules between a payload's top-level members, in words.

use adcp_schemas::rules;
use serde_json::{Value, json};

use super::members::{MAX_DEPTH, items, resolve};

/// A schema, and the file that its references start from.
type Part = (String, Value);

/// The sentences for the schema at `path`. A rule of one form starts with that form's name.
pub(crate) fn of(path: &str) -> Vec<String> {
    sentences(&parts(resolve("", path), 0), 0)
}

/// The schema, and all that it includes through `$ref` and `allOf`.
fn parts((file, schema): Part, depth: usize) -> Vec<Part> {
    let target = (schema["$ref"].as_str()).map(|reference| resolve(&file, reference));
    let inline = items(&schema["allOf"]).map(|part| (file.clone(), part.clone()));
    let included = target
        .into_iter()
        .chain(inline)
        .filter(|_| depth < MAX_DEPTH);
    let mut all: Vec<Part> = included.flat_map(|part| parts(part, depth + 1)).collect();
    all.insert(0, (file, schema));
    all
}

fn required(parts: &[Part]) -> Vec<&str> {
    let names = parts.iter().flat_map(|(_, part)| items(&part["required"]));
    names.filter_map(Value::as_str).collect()
}

fn sentences(parts: &[Part], depth: usize) -> Vec<String> {
    let required = required(parts);
    let mut found = Vec::new();
    for (file, part) in parts {
        for keyword in ["oneOf", "anyOf"] {
            if !items(&part[keyword]).any(is_form) {
                let rules = rules::of_union(part, keyword, &required);
                found.extend(rules.into_iter().map(|rule| rule.text));
            } else if depth < MAX_DEPTH {
                for (index, arm) in items(&part[keyword]).enumerate() {
                    found.extend(of_form((file.clone(), arm.clone()), index, depth));
                }
            }
        }
        found.extend(rules::of(part, &required).into_iter().map(|rule| rule.text));
    }
    found
}

/// Whether an arm has members of its own, rather than only constraining those of its owner.
fn is_form(arm: &Value) -> bool {
    let mut members = arm["properties"].as_object().into_iter().flatten();
    arm.get("$ref").is_some()
        || arm.get("allOf").is_some()
        || members.any(|(_, member)| member.get("type").is_some() || member.get("$ref").is_some())
}

fn of_form(arm: Part, index: usize, depth: usize) -> Vec<String> {
    let parts = parts(arm, 0);
    let title = parts
        .iter()
        .take(2)
        .find_map(|(_, part)| part["title"].as_str());
    let name = title.map_or_else(|| format!("Form {}", index + 1), str::to_owned);
    let tag =
        |name: &&str| (parts.iter()).find_map(|(_, part)| part["properties"][*name].get("const"));
    let required = required(&parts);
    let tags = required
        .iter()
        .filter_map(|name| Some((name.to_string(), json!({"const": tag(name)?}))));
    let always = json!({"required": required, "properties": Value::Object(tags.collect())});
    let always = rules::of_whole(&always).into_iter().map(|rule| rule.text);
    let each = always.chain(sentences(&parts, depth + 1));
    each.map(|sentence| format!("{name}: {sentence}")).collect()
}
