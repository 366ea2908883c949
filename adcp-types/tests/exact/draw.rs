//! Draws payloads from the schemas, to reach the types that no example uses.

use adcp_types::validation::Schema;
use adcp_types_codegen::Files;
use adcp_types_validate::Pattern;
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Between them, these fit nearly every pattern and format.
const TEXTS: &[&str] = &[
    "a",
    "USD",
    "US",
    "US-CA",
    "en",
    "a.example",
    "https://a.example/x",
    "3.2",
    "1.0.0",
    "12",
    "16:9",
    "P1D",
    "PT1H",
    "#AABBCC",
    "09:30",
    "2031-06",
    "image/png",
    "a_b",
    "A_B",
    "custom:a",
    "/a",
    "abcdefghijklmnopqrstuvwxyzabcdefgh",
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
    "sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
    "sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
];

pub(crate) struct Drawer<'a> {
    files: &'a Files,
    pub(crate) rng: Rng,
    /// Optional members left to add to this payload.
    budget: usize,
    patterns: Vec<(&'a str, Vec<&'static str>)>,
}

impl<'a> Drawer<'a> {
    pub(crate) fn new(files: &'a Files, seed: u64) -> Self {
        Self {
            files,
            rng: Rng::with_seed(seed),
            budget: 0,
            patterns: Vec::new(),
        }
    }

    /// A value with the shapes of all the schemas at `locations`, whether it is valid or not.
    pub(crate) fn attempt(&mut self, locations: &[&'a str]) -> Value {
        self.budget = 0;
        let mut whole = Value::Null;
        for location in locations.iter().rev() {
            let (file, pointer) = location.split_once('#').unwrap_or((location, ""));
            let schema = self.files.0[file].pointer(pointer).unwrap();
            merge(&mut whole, self.value(schema, file, 0));
        }
        whole
    }

    /// A payload for the schema `path`. It is valid unless a required part is out of reach.
    pub(crate) fn payload(&mut self, path: &'a str, schema: &Schema) -> Value {
        self.budget = 120;
        let mut payload = self.value(&self.files.0[path], path, 0);
        for _ in 0..30 {
            let Err(issues) = schema.validate(&payload) else {
                break;
            };
            for issue in issues.iter().rev() {
                remove_nearest(&mut payload, issue.pointer());
            }
        }
        payload
    }

    fn value(&mut self, schema: &'a Value, file: &'a str, depth: usize) -> Value {
        let mut value = self.own_value(schema, file, depth);
        if let Some(reference) = schema["$ref"].as_str() {
            let (path, pointer) = reference.split_once('#').unwrap_or((reference, ""));
            let path = if path.is_empty() { file } else { path };
            merge(
                &mut value,
                self.value(self.files.0[path].pointer(pointer).unwrap(), path, depth),
            );
        }
        let arms = ["oneOf", "anyOf"].map(|keyword| self.rng.choice(schema[keyword].as_array()?));
        for part in schema["allOf"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(arms.into_iter().flatten())
        {
            merge(&mut value, self.value(part, file, depth));
        }
        value
    }

    fn own_value(&mut self, schema: &'a Value, file: &'a str, depth: usize) -> Value {
        if let Some(value) = schema
            .get("const")
            .or_else(|| self.rng.choice(schema["enum"].as_array()?))
        {
            return value.clone();
        }
        let types = schema["type"].as_array();
        let kind = types
            .and_then(|types| self.rng.choice(types))
            .unwrap_or(&schema["type"])
            .as_str();
        let least = schema["minimum"]
            .as_f64()
            .or(schema["exclusiveMinimum"].as_f64().map(|bound| bound + 1.0));
        match kind.or(schema.get("properties").map(|_| "object")) {
            Some("boolean") => self.rng.bool().into(),
            Some("integer") if self.rng.bool() => json!(least.unwrap_or(-3.0)),
            Some("integer") => json!(least.unwrap_or(7.0) as i64),
            Some("number") => json!(least.unwrap_or(-1.0) + self.rng.choice([0.0, 0.25]).unwrap()),
            Some("string") => self.text(schema).into(),
            Some("array") => {
                let count = schema["minItems"].as_u64().unwrap_or(u64::from(depth < 12));
                (0..count)
                    .map(|_| self.value(&schema["items"], file, depth + 1))
                    .collect()
            }
            Some("object") => self.object(schema, file, depth).into(),
            _ => Value::Null,
        }
    }

    fn object(&mut self, schema: &'a Value, file: &'a str, depth: usize) -> Map<String, Value> {
        let mut object = Map::new();
        let mut members: Vec<_> = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .collect();
        self.rng.shuffle(&mut members);
        for (name, member) in members {
            let required = schema["required"]
                .as_array()
                .is_some_and(|names| names.contains(&json!(name)));
            if required || (self.budget > 0 && self.rng.u8(..5) < 2) {
                self.budget = self.budget.saturating_sub(usize::from(!required));
                object.insert(name.clone(), self.value(member, file, depth + 1));
            }
        }
        let patterns = schema["patternProperties"]
            .as_object()
            .into_iter()
            .flatten();
        for (pattern, member) in patterns {
            object.insert(
                self.matching(pattern, 0).to_owned(),
                self.value(member, file, depth + 1),
            );
        }
        let others = &schema["additionalProperties"];
        if *others != false && self.rng.u8(..3) == 0 {
            let name = schema["propertyNames"]["pattern"]
                .as_str()
                .map_or("Next-Year", |pattern| self.matching(pattern, 0));
            object.insert(name.to_owned(), self.value(others, file, depth + 1));
        }
        object
    }

    fn text(&mut self, schema: &'a Value) -> &'static str {
        match schema["format"].as_str() {
            Some("date-time") => self
                .rng
                .choice(["2031-06-30T18:00:00.250-04:00", "2031-06-30t18:00:00z"])
                .unwrap(),
            Some("date") => "2031-06-30",
            Some("email") => "a@b.example",
            Some("hostname") => "a.example",
            Some(_) => "https://a.example/x",
            None => self.matching(
                schema["pattern"].as_str().unwrap_or(""),
                schema["minLength"].as_u64().unwrap_or(0),
            ),
        }
    }

    fn matching(&mut self, source: &'a str, least: u64) -> &'static str {
        let index = self
            .patterns
            .iter()
            .position(|(known, _)| *known == source)
            .unwrap_or_else(|| {
                let pattern = Pattern::new(source.to_owned().leak());
                self.patterns.push((
                    source,
                    TEXTS
                        .iter()
                        .copied()
                        .filter(|text| pattern.is_match(text))
                        .collect(),
                ));
                self.patterns.len() - 1
            });
        self.patterns[index]
            .1
            .iter()
            .copied()
            .find(|text| text.len() as u64 >= least)
            .unwrap_or("a")
    }
}

fn merge(value: &mut Value, part: Value) {
    match (value, part) {
        (Value::Object(members), Value::Object(more)) => {
            for (name, member) in more {
                merge(members.entry(name).or_insert(Value::Null), member);
            }
        }
        (_, Value::Null) => {}
        (value, part) => *value = part,
    }
}

/// Removes the value at `pointer`, or the innermost one on the way that exists.
fn remove_nearest(payload: &mut Value, mut pointer: &str) {
    while let Some((parent, last)) = pointer.rsplit_once('/') {
        let removed = match payload.pointer_mut(parent) {
            Some(Value::Object(members)) => members.remove(last).is_some(),
            Some(Value::Array(items)) => last
                .parse()
                .ok()
                .filter(|index| *index < items.len())
                .map(|index| items.remove(index))
                .is_some(),
            _ => false,
        };
        if removed {
            return;
        }
        pointer = parent;
    }
}
