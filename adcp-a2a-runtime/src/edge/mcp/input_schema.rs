//! A request's schema in full, as a tool's `inputSchema`: one document, whose root is a plain object.
//!
//! Hosts refuse combinators and conditionals at the root, so the root gets the members of all of
//! its forms and loses the rules between them. Calls are still checked against the whole schema.

use std::collections::BTreeMap;

use adcp_types::Release;
use serde_json::{Map, Value, json};

use crate::contract::Skill;

const DIALECT: &str = "http://json-schema.org/draft-07/schema#";
/// The file that a custom skill's schema stands for.
pub(super) const CUSTOM: &str = "";

/// The request's schema in the latest of the `served` releases that has the task.
pub(super) fn request_file(skill: &Skill, served: &[Release]) -> Option<(Release, &'static str)> {
    let mut releases = served.iter().rev().chain(Release::ALL);
    releases.find_map(|release| Some((*release, release.task(skill.id)?.request_schema)))
}

pub(super) fn input_schema(skill: &Skill, served: &[Release]) -> Value {
    if let Some(custom) = skill.info.custom {
        let mut bundle = Bundle::new(Release::LATEST);
        bundle
            .files
            .insert(CUSTOM.to_owned(), (custom.request_schema)());
        return bundle.finish(CUSTOM);
    }
    request_file(skill, served).map_or_else(
        || json!({"type": "object"}),
        |(release, file)| Bundle::new(release).finish(file),
    )
}

struct Bundle {
    release: Release,
    files: BTreeMap<String, Value>,
    definitions: Map<String, Value>,
    /// Definitions that are named and not yet copied, each with its file and pointer.
    pending: Vec<(String, String, String)>,
}

#[derive(Default)]
struct Root {
    /// What holds in every form.
    properties: Map<String, Value>,
    required: Vec<Value>,
    /// What only some forms declare.
    alternatives: BTreeMap<String, Vec<Value>>,
}

impl Bundle {
    fn new(release: Release) -> Self {
        Self {
            release,
            files: BTreeMap::new(),
            definitions: Map::new(),
            pending: Vec::new(),
        }
    }

    fn finish(mut self, file: &str) -> Value {
        let mut root = Root::default();
        let schema = self.lookup(file, "");
        self.gather(&mut root, file, schema, true, &mut Vec::new());
        while let Some((name, file, pointer)) = self.pending.pop() {
            let mut definition = self.lookup(&file, &pointer);
            self.localise(&file, &mut definition);
            self.definitions.insert(name, definition);
        }
        for (name, mut forms) in root.alternatives {
            let either = if forms.len() == 1 {
                forms.remove(0)
            } else {
                json!({"anyOf": forms})
            };
            root.properties.entry(name).or_insert(either);
        }
        for (name, member) in &mut root.properties {
            if let (Some(member), Some(meaning)) =
                (member.as_object_mut(), adcp_schemas::meaning(file, name))
            {
                member.insert("description".into(), meaning.into());
            }
        }
        let mut schema = json!({"$schema": DIALECT, "type": "object"});
        schema["properties"] = root.properties.into();
        if !root.required.is_empty() {
            schema["required"] = root.required.into();
        }
        if !self.definitions.is_empty() {
            schema["$defs"] = self.definitions.into();
        }
        schema
    }

    /// Adds the members of one form of the root. `followed` stops references that go in a circle.
    fn gather(
        &mut self,
        root: &mut Root,
        file: &str,
        schema: Value,
        always: bool,
        followed: &mut Vec<String>,
    ) {
        let Value::Object(mut schema) = schema else {
            return;
        };
        if let Some(Value::Object(properties)) = schema.remove("properties") {
            for (name, mut member) in properties {
                // Hosts want an object here, and a member that is forbidden is no hint.
                match member {
                    Value::Bool(false) => continue,
                    Value::Bool(true) => member = json!({}),
                    _ if root.properties.contains_key(&name) => continue,
                    _ => self.localise(file, &mut member),
                }
                if always {
                    root.properties.entry(name).or_insert(member);
                } else {
                    push_new(root.alternatives.entry(name).or_default(), member);
                }
            }
        }
        if let (true, Some(Value::Array(required))) = (always, schema.remove("required")) {
            required
                .into_iter()
                .for_each(|name| push_new(&mut root.required, name));
        }
        if let Some(Value::String(reference)) = schema.remove("$ref") {
            let (file, pointer) = target(file, &reference);
            let name = definition_name(file, pointer);
            if !followed.contains(&name) {
                followed.push(name);
                let schema = self.lookup(file, pointer);
                self.gather(root, file, schema, always, followed);
            }
        }
        for (keyword, always) in [("allOf", always), ("oneOf", false), ("anyOf", false)] {
            if let Some(Value::Array(forms)) = schema.remove(keyword) {
                forms
                    .into_iter()
                    .for_each(|form| self.gather(root, file, form, always, followed));
            }
        }
    }

    /// Points a schema's references into `$defs`, and drops what only a code generator reads.
    fn localise(&mut self, file: &str, schema: &mut Value) {
        let schema = match schema {
            Value::Array(schemas) => {
                return schemas.iter_mut().for_each(|one| self.localise(file, one));
            }
            Value::Object(schema) => schema,
            _ => return,
        };
        schema.retain(|keyword, _| {
            !keyword.starts_with("x-")
                && !matches!(
                    keyword.as_str(),
                    "definitions" | "$defs" | "$schema" | "$id"
                )
        });
        for (keyword, value) in schema {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => *reference = self.refer(file, reference),
                ("properties" | "patternProperties" | "dependencies", Value::Object(members)) => {
                    members
                        .values_mut()
                        .for_each(|member| self.localise(file, member));
                }
                ("const" | "enum" | "default" | "examples", _) => {}
                (_, value) => self.localise(file, value),
            }
        }
    }

    fn refer(&mut self, from: &str, reference: &str) -> String {
        let (file, pointer) = target(from, reference);
        let name = definition_name(file, pointer);
        if !self.definitions.contains_key(&name) {
            self.definitions.insert(name.clone(), Value::Null);
            self.pending
                .push((name.clone(), file.to_owned(), pointer.to_owned()));
        }
        format!("#/$defs/{name}")
    }

    fn lookup(&mut self, file: &str, pointer: &str) -> Value {
        let load = || {
            self.release
                .file(file)
                .and_then(|text| serde_json::from_str(text).ok())
        };
        let document = self
            .files
            .entry(file.to_owned())
            .or_insert_with(|| load().unwrap_or_default());
        let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        document
            .pointer(&pointer)
            .cloned()
            .unwrap_or_else(|| json!({}))
    }
}

/// The file and the pointer that a reference in the file `from` means.
pub(super) fn target<'a>(from: &'a str, reference: &'a str) -> (&'a str, &'a str) {
    let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    (if file.is_empty() { from } else { file }, pointer)
}

/// A name that needs no escape in a pointer or a URI: `core.brand-ref`.
fn definition_name(file: &str, pointer: &str) -> String {
    let path = [file.trim_end_matches(".json"), pointer].concat();
    let name = path
        .trim_start_matches('/')
        .replace('/', ".")
        .replace(['%', '~', '$'], "_");
    if name.is_empty() {
        "request".to_owned()
    } else {
        name
    }
}

fn push_new(values: &mut Vec<Value>, value: Value) {
    if !values.contains(&value) {
        values.push(value);
    }
}
