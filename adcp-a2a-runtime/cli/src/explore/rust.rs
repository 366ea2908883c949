//! Writes a call as Rust.

use adcp_types::Release;
use adcp_types::validation::{Issue, Kind, Schema};
use serde_json::Value;

use super::verbatim::{items, members};

/// A list or an object that is no longer than this stays on one line.
const LINE: usize = 60;

/// `request` is `text`, parsed and with its idempotency key, and `warnings` are those about it.
pub(super) fn call(skill: &str, text: &str, request: &Value, warnings: &[Issue]) -> String {
    // The types are the latest release's, so a request that only an older one takes has no literal.
    let schema = Schema::of(Release::LATEST, skill, Kind::Request)
        .filter(|schema| schema.validate(request).is_ok());
    let text = text.trim();
    let (Some(task), Some(schema)) = (adcp_schemas::task(skill), schema) else {
        return format!(
            "let request = serde_json::from_str({})?;\n\
             let outcome = client.call_json({skill:?}, request).await?;\n",
            string(text)
        );
    };
    // A warning also finds a member that only another arm of a union declares.
    let is_declared = |name: &str| {
        !warnings
            .iter()
            .any(|warning| warning.pointer().rsplit('/').next() == Some(name))
            && schema
                .find_undeclared(request, |other| other == name)
                .is_none()
    };
    format!(
        "let request = adcp!({}Request {});\nlet outcome = client.call(request).await?;\n",
        task.type_name,
        literal(text, &is_declared)
    )
}

/// A raw string, unless the text has a character that rustc wants escaped.
fn string(text: &str) -> String {
    let is_plain = |letter: char| "\n\t\"'\\".contains(letter) || letter.escape_debug().len() == 1;
    if !text.chars().all(is_plain) {
        return format!("{text:?}");
    }
    let mut fence = "#".to_owned();
    while text.contains(&format!("\"{fence}")) {
        fence.push('#');
    }
    format!("r{fence}\"{text}\"{fence}")
}

fn literal(json: &str, is_declared: &dyn Fn(&str) -> bool) -> String {
    if let Some(members) = members(json) {
        let each = members.iter().map(|(name, value)| {
            let value = literal(value, is_declared);
            match is_identifier(name) && is_declared(name) {
                true => format!("{name}: {value}"),
                false => format!("{name:?}: {value}"),
            }
        });
        enclosed(['{', '}'], " ", &each.collect::<Vec<_>>())
    } else if let Some(items) = items(json) {
        let each = items.iter().map(|item| literal(item, is_declared));
        enclosed(['[', ']'], "", &each.collect::<Vec<_>>())
    } else if let Ok(text) = serde_json::from_str::<String>(json) {
        // Rust's escapes are not JSON's.
        format!("{text:?}")
    } else {
        json.to_owned()
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_lowercase())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn enclosed([open, close]: [char; 2], padding: &str, parts: &[String]) -> String {
    let line = parts.join(", ");
    if parts.is_empty() {
        format!("{open}{close}")
    } else if line.len() <= LINE && !line.contains('\n') {
        format!("{open}{padding}{line}{padding}{close}")
    } else {
        let lines = parts.join(",\n").replace('\n', "\n    ");
        format!("{open}\n    {lines},\n{close}")
    }
}
