//! The shared corpus, written as literals. The end-to-end tests compile the same text.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use adcp_schemas::Release;
use serde_json::Value;

pub(crate) struct Case {
    pub(crate) type_name: String,
    pub(crate) valid: bool,
    pub(crate) payload: Value,
}

pub(crate) fn corpus(shared: &Path) -> Vec<Case> {
    let mut cases = Vec::new();
    for name in ["documentation", "storyboards", "generated"] {
        let path = shared.join(format!("data/corpus/{name}.jsonl"));
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let mut case: Value = serde_json::from_str(line).unwrap();
            let task = adcp_schemas::task(case["task"].as_str().unwrap()).unwrap();
            let is_request = case["kind"] == "request";
            let kind = if is_request { "Request" } else { "Response" };
            cases.push(Case {
                type_name: format!("{}{kind}", task.type_name),
                valid: case["valid"] == true,
                payload: case["payload"].take(),
            });
        }
    }
    assert!(cases.len() > 3900);
    cases
}

impl Case {
    /// What goes inside `adcp!(..)`.
    pub(crate) fn literal(&self) -> String {
        format!("{} {}", self.type_name, write(&self.payload, "", false))
    }

    /// The same, with `leaf("JSON")` for each scalar that is neither `null` nor a tag.
    pub(crate) fn with_expressions(&self) -> String {
        format!("{} {}", self.type_name, write(&self.payload, "", true))
    }
}

fn write(value: &Value, key: &str, hide: bool) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Array(items) => {
            let items = items.iter().map(|item| write(item, "", hide));
            format!("[{}]", join(items.collect()))
        }
        Value::Object(members) => {
            let members = members.iter();
            let members = members.map(|(key, it)| format!("{key:?}: {}", write(it, key, hide)));
            format!("{{{}}}", join(members.collect()))
        }
        Value::Null => "null".to_owned(),
        _ if hide && !TAGS.contains(&(key.to_owned(), value.clone())) => {
            format!("leaf({:?})", value.to_string())
        }
        Value::String(text) => format!("{text:?}"),
        _ => value.to_string(),
    }
}

/// Each member that an arm of some union fixes to one value, with that value.
static TAGS: LazyLock<HashSet<(String, Value)>> = LazyLock::new(|| {
    let mut tags = HashSet::new();
    for path in Release::LATEST.paths() {
        let file = schema(path);
        let mut pending = vec![&file];
        while let Some(value) = pending.pop() {
            let arms = ["oneOf", "anyOf"].map(|keyword| value[keyword].as_array());
            for arm in arms.into_iter().flatten().flatten() {
                add_constants(arm, path, &mut tags);
            }
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|it| it.values()));
        }
    }
    tags
});

fn schema(path: &str) -> Value {
    serde_json::from_str(Release::LATEST.file(path).unwrap()).unwrap()
}

fn add_constants(arm: &Value, path: &str, tags: &mut HashSet<(String, Value)>) {
    for (name, member) in arm["properties"].as_object().into_iter().flatten() {
        tags.extend(member.get("const").map(|it| (name.clone(), it.clone())));
    }
    for part in arm["allOf"].as_array().into_iter().flatten() {
        add_constants(part, path, tags);
    }
    if let Some(reference) = arm["$ref"].as_str() {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let file = if file.is_empty() { path } else { file };
        add_constants(schema(file).pointer(pointer).unwrap(), file, tags);
    }
}
