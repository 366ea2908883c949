//! What rustdoc says beyond the types: meanings, facts and rules.

use adcp_schemas::rules::{self, Rule};

use super::conjunction::Conjunction;
use crate::model::{Body, Definition, Id};

const FACTS: &[(&str, &str)] = &[
    ("const", "Must be"),
    ("default", "If absent, it means"),
    ("format", "Format:"),
    ("pattern", "Pattern:"),
    ("minimum", "At least"),
    ("exclusiveMinimum", "Greater than"),
    ("maximum", "At most"),
    ("exclusiveMaximum", "Less than"),
    ("minLength", "Least length:"),
    ("maxLength", "Greatest length:"),
    ("minItems", "Fewest items:"),
    ("maxItems", "Most items:"),
];

pub(super) fn meaning(owner: &Conjunction<'_>, name: &str) -> Option<&'static str> {
    (owner.places()).find_map(|place| adcp_schemas::meaning(&place.location(), name))
}

/// Gives the members of the payload at `path` their meanings, also in arms that other files hold.
pub(super) fn explain_root(definitions: &mut [Definition], id: Id, path: &str) {
    match &mut definitions[id].body {
        Body::Record(record) => {
            for member in &mut record.members {
                member.meaning =
                    (member.meaning).or_else(|| adcp_schemas::meaning(path, &member.name));
            }
        }
        union => {
            for arm in union.children() {
                explain_root(definitions, arm, path);
            }
        }
    }
}

pub(super) fn rules(object: &Conjunction<'_>) -> Vec<Rule> {
    let required = object.required();
    let of_unions = (object.open_unions())
        .flat_map(|union| rules::of_union(union.owner.schema, union.keyword, &required));
    let others = (object.places()).flat_map(|place| rules::of(place.schema, &required));
    let mut distinct = Vec::new();
    for rule in of_unions.chain(others) {
        if !distinct.contains(&rule) {
            distinct.push(rule);
        }
    }
    distinct
}

/// Each sentence starts with a space.
pub(super) fn facts(schema: &Conjunction<'_>) -> String {
    let mut text = String::new();
    for (keyword, phrase) in FACTS {
        if let Some(value) = schema.get(keyword) {
            let value = value.as_str().map_or(value.to_string(), str::to_owned);
            text += &format!(" {phrase} `` {value} ``.");
        }
    }
    for (keyword, sentence) in [
        ("uniqueItems", " No item repeats."),
        ("deprecated", " Deprecated by AdCP."),
    ] {
        if schema.get(keyword).is_some_and(|value| *value == true) {
            text += sentence;
        }
    }
    text
}
