//! Writes the source: one module for each folder of schemas, sorted by name.
//!
//! The text is written already formatted, because formatting 100,000 lines of tokens in an
//! unoptimised build script would take longer than compiling them. Schemas' words reach it only as
//! identifiers that typify or heck made, or as escaped literals.

mod conversions;
mod enums;
mod fields;
mod records;
mod table;
mod tasks;
mod unions;

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToShoutySnakeCase, ToSnakeCase};
use serde_json::Value;

pub(crate) use self::table::table;
use crate::model::{Body, Definition, Model};
use crate::rust_types::RustTypes;

const HEADER: &str = "// @generated from the AdCP schemas by adcp-types-codegen.\n";

/// The module of the types that only documents reach. Its names stay out of the crate's root.
const DOCUMENTS: &str = "document_types";

struct Emitter<'a> {
    model: &'a Model,
    types: &'a RustTypes,
    arms: BTreeSet<&'a str>,
}

pub(crate) fn sources(model: &Model, types: &RustTypes) -> BTreeMap<String, String> {
    let arms = model.arms();
    let emitter = Emitter { model, types, arms };
    let mut sorted: Vec<_> = types
        .iter()
        .map(|(id, slots)| (&model.definitions[*id], slots))
        .collect();
    sorted.sort_by_key(|(definition, _)| &definition.name);

    let mut modules: BTreeMap<String, String> = BTreeMap::new();
    for (definition, slots) in sorted {
        let folder = definition.location.split('/').next().unwrap_or_default();
        let module = if definition.in_documents {
            DOCUMENTS.to_owned()
        } else {
            format!("{}_types", folder.to_snake_case())
        };
        let source = modules.entry(module).or_default();
        *source += &format!("\n{}", documentation(definition));
        *source += &match &definition.body {
            Body::Record(record) => emitter.record(definition, record, slots),
            Body::Union(variants) => emitter.union(definition, variants, slots),
            Body::Enum { values, open } => {
                enums::string_enum(&definition.name, values, *open, slots)
            }
            Body::Identifier => enums::identifier(&definition.name),
        };
    }
    modules.insert(
        "conversions".to_owned(),
        conversions::statuses(model, types),
    );
    modules.insert("error_codes".to_owned(), enums::error_codes());
    modules.insert("task_markers".to_owned(), tasks::markers(model));

    let mut root = HEADER.to_owned();
    for name in modules.keys() {
        root += &format!("mod {name} {{\n    use super::*;\n    include!(\"{name}.rs\");\n}}\n");
        root += &match name.as_str() {
            "conversions" => String::new(),
            DOCUMENTS => format!(
                "#[allow(unused_imports)]\nuse {name}::*;\n\
                 /// `adagents.json`, `brand.json` and the webhooks' bodies, with the feature `documents`.\n\
                 ///\n/// The types that they share with a task are in the crate's root.\n\
                 pub mod documents {{\n    pub use super::{name}::*;\n}}\n"
            ),
            _ => format!("pub use {name}::*;\n"),
        };
    }
    let files = modules
        .into_iter()
        .map(|(name, source)| (format!("{name}.rs"), format!("{HEADER}{source}")));
    files.chain([("mod.rs".to_owned(), root)]).collect()
}

fn documentation(definition: &Definition) -> String {
    let Definition {
        location,
        description,
        ..
    } = definition;
    let file = location.split('#').next().unwrap_or(location);
    let link = format!(
        "[`{location}`](https://adcontextprotocol.org/schemas/{}/{file})",
        adcp_schemas::VERSION
    );
    match description {
        Some(description) => doc("", &format!("{description}\n\nSchema: {link}.")),
        None => doc("", &format!("AdCP's {link}.")),
    }
}

/// A doc comment. Fences and indents would make rustdoc compile upstream's prose as Rust.
fn doc(indent: &str, text: &str) -> String {
    let text = text.replace("```", "`");
    let lines = text.lines().map(|line| {
        line.trim()
            .replace(|c: char| c.is_control() || is_bidi(c), " ")
    });
    lines.map(|line| format!("{indent}/// {line}\n")).collect()
}

/// rustc refuses these in comments.
fn is_bidi(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn constant(value: &Value) -> String {
    match value {
        Value::String(text) => format!("Constant::Text({text:?})"),
        Value::Bool(value) => format!("Constant::Boolean({value})"),
        Value::Number(number) => format!(
            "Constant::Number({:?})",
            number.as_f64().unwrap_or_default()
        ),
        _ => "Constant::Null".to_owned(),
    }
}

fn static_name(name: &str) -> String {
    name.to_shouty_snake_case()
}
