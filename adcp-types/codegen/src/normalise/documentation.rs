//! A member's rustdoc: the facts that its type can't show.

use super::conjunction::Conjunction;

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

pub(super) fn member(name: &str, schema: &Conjunction<'_>) -> String {
    let mut text = schema
        .text("description")
        .map_or(format!("The `{name}` member."), str::to_owned);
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
