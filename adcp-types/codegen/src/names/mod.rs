//! Names types after where their schemas stand, so that a name holds when a release adds others.

mod short;
mod variants;

use std::collections::HashSet;

use heck::ToUpperCamelCase;
pub(crate) use short::short_names;
pub(crate) use variants::{Variants, unusual_value};

use crate::load::Place;
use crate::model::{Body, Definition, Naming, Rank};
use crate::normalise::conjunction::Union;
use crate::settings;

/// The names for the schema at `place`: its file's name, then the way from there.
pub(crate) fn at(place: &Place<'_>, variants: &mut Variants) -> Naming {
    let location = place.location();
    if let Some(name) = setting(settings::RENAMES, &location) {
        return Naming {
            rank: Rank::File,
            candidates: vec![name],
        };
    }
    if place.pointer.is_empty() {
        return file(place);
    }
    let mut candidates = vec![walk(place, true, variants), walk(place, false, variants)];
    candidates.dedup();
    Naming {
        rank: Rank::Inline,
        candidates,
    }
}

/// The names for a type that is merged from several schemas, of which `first` is the outermost.
pub(crate) fn merged(first: &Place<'_>, context: &str, variants: &mut Variants) -> Naming {
    let mut candidates = vec![context.to_owned()];
    candidates.extend(at(first, variants).candidates);
    Naming {
        rank: Rank::Merged,
        candidates,
    }
}

/// The name for an item of the list or map called `name`.
pub(crate) fn item_of(name: &str) -> String {
    let endings = [
        ("ies", "y"),
        ("sses", "ss"),
        ("uses", "us"),
        ("xes", "x"),
        ("ches", "ch"),
        ("s", ""),
    ];
    let singular_already = ["ss", "us", "is", "Series"]
        .iter()
        .any(|ending| name.ends_with(ending));
    let singular = endings
        .iter()
        .find_map(|(plural, singular)| Some(format!("{}{singular}", name.strip_suffix(plural)?)));
    singular
        .filter(|_| !singular_already)
        .unwrap_or_else(|| format!("{name}Item"))
}

/// Gives each definition the first of its names that is free, going by rank. The documents' types
/// choose last, so that they take no name from a task's.
pub(crate) fn assign(definitions: &mut [Definition]) -> Result<(), String> {
    let mut taken: HashSet<String> = settings::RESERVED
        .iter()
        .map(|name| name.to_string())
        .collect();
    let mut order: Vec<&mut Definition> = definitions.iter_mut().collect();
    order.sort_by_cached_key(|definition| {
        let Definition {
            naming,
            location,
            body,
            in_documents,
            ..
        } = definition;
        // An arm that is also referred to alone comes twice, and the one in its union has more members.
        let members = if let Body::Record(record) = body {
            record.members.len()
        } else {
            0
        };
        (
            *in_documents,
            naming.rank,
            location.matches('/').count(),
            location.clone(),
            std::cmp::Reverse(members),
        )
    });
    for definition in order {
        let candidates = &definition.naming.candidates;
        let kinds: &[&str] = match definition.body {
            Body::Record(_) => &["Object", "Details", "Record"],
            Body::Enum { .. } => &["Kind", "Value", "Code"],
            Body::Union(_) => &["Choice", "Form", "Alternative"],
            Body::Identifier => &["Text", "Name", "Label"],
        };
        let qualified = kinds
            .iter()
            .flat_map(|kind| candidates.iter().map(move |name| format!("{name}{kind}")));
        // A final digit, as in `Html5`, would read as a counter.
        let is_free =
            |name: &String| !taken.contains(name) && !name.ends_with(|c: char| c.is_ascii_digit());
        let name = candidates.iter().cloned().chain(qualified).find(is_free);
        definition.name = name.ok_or_else(|| {
            format!(
                "{}: every name is taken: {candidates:?}",
                definition.location
            )
        })?;
        taken.insert(definition.name.clone());
    }
    Ok(())
}

fn setting(table: &[(&str, &str)], location: &str) -> Option<String> {
    table
        .iter()
        .find(|(known, _)| *known == location)
        .map(|(_, name)| name.to_string())
}

fn file(root: &Place<'_>) -> Naming {
    for task in adcp_schemas::TASKS {
        let payloads = [
            (Some(task.request_schema), "Request"),
            (Some(task.response_schema), "Response"),
            (task.working_schema, "Working"),
            (task.input_required_schema, "InputRequired"),
        ];
        if let Some((_, suffix)) = payloads.iter().find(|(path, _)| *path == Some(root.file)) {
            return Naming {
                rank: Rank::Task,
                candidates: vec![format!("{}{suffix}", task.type_name)],
            };
        }
    }
    let path = root.file.trim_end_matches(".json");
    let stem = path.rsplit('/').next().unwrap_or(path);
    // A title's parenthesis is a remark, not a part of the name.
    let title = root.text("title").and_then(|title| title.split('(').next());
    let names = title.into_iter().chain([stem]);
    Naming {
        rank: Rank::File,
        candidates: names.map(str::to_upper_camel_case).collect(),
    }
}

/// With `titled`, a schema on the way whose title is written as a type's name starts the name anew.
fn walk(place: &Place<'_>, titled: bool, variants: &mut Variants) -> String {
    let Some(mut here) = place.files.place(place.file) else {
        return String::new();
    };
    let mut name = setting(settings::STEMS, place.file)
        .unwrap_or_else(|| at(&here, variants).candidates.swap_remove(0));
    let mut segments = place
        .pointer
        .split('/')
        .skip(1)
        .map(|segment| segment.replace("~1", "/").replace("~0", "~"));
    while let Some(keyword) = segments.next() {
        let mut next = here.child(&keyword);
        if matches!(keyword.as_str(), "items" | "additionalProperties") {
            name = item_of(&name);
        } else if let Some(segment) = segments.next() {
            next = next.and_then(|list| list.child(&segment));
            let mut union = |keyword| {
                variants.of(&Union {
                    owner: here.clone(),
                    keyword,
                })
            };
            let arm = |variants: Vec<String>| {
                segment
                    .parse()
                    .ok()
                    .and_then(|index: usize| variants.get(index).cloned())
            };
            match keyword.as_str() {
                "allOf" => {}
                "patternProperties" => name = item_of(&name),
                "oneOf" => name.extend(arm(union("oneOf"))),
                "anyOf" => name.extend(arm(union("anyOf"))),
                _ => name += &segment.to_upper_camel_case(),
            }
        }
        let Some(next) = next else { break };
        if let Some(title) = next
            .text("title")
            .filter(|title| titled && is_type_name(title))
        {
            name = title.to_upper_camel_case();
        }
        here = next;
    }
    name
}

/// `CreateMediaBuySuccess` is; `Dataset` and `File transfer` mean something only where they stand.
fn is_type_name(title: &str) -> bool {
    title.chars().all(|c| c.is_ascii_alphanumeric())
        && title.chars().filter(char::is_ascii_uppercase).count() > 1
}
