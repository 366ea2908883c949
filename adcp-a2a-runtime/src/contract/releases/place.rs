//! Finding what a release's schemas say about a place in a payload.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use adcp_types::Release;
use adcp_types::validation::Schema;
use serde_json::Value;

/// In a path, every item of a list.
pub(super) const EACH: &str = "*";

/// All that may describe one place, through references and in every arm of a union.
#[derive(Clone)]
pub(super) struct Place {
    release: Release,
    /// The locations of the schemas that are written at the place itself.
    written: Vec<String>,
    forms: Vec<(String, &'static Value)>,
}

impl Place {
    /// The root of a schema file.
    pub(super) fn root(release: Release, file: &str) -> Self {
        Self::new(release, vec![format!("{file}#")])
    }

    fn new(release: Release, written: Vec<String>) -> Self {
        let mut forms: Vec<(String, &Value)> = Vec::new();
        let mut pending = written.clone();
        while let Some(location) = pending.pop() {
            let (file, pointer) = location.split_once('#').unwrap_or((&location, ""));
            let is_new = forms.iter().all(|(known, _)| *known != location);
            let found = document(release, file).and_then(|document| document.pointer(pointer));
            let Some(schema) = found.filter(|_| is_new) else {
                continue;
            };
            match schema["$ref"].as_str() {
                Some(local) if local.starts_with('#') => pending.push(format!("{file}{local}")),
                Some(other) => pending.push(other.to_owned()),
                None => {}
            }
            let location = format!("{file}#{pointer}");
            for keyword in ["allOf", "anyOf", "oneOf"] {
                let arms = schema[keyword].as_array().map_or(0, Vec::len);
                pending.extend((0..arms).map(|arm| format!("{location}/{keyword}/{arm}")));
            }
            forms.push((location, schema));
        }
        Self {
            release,
            written,
            forms,
        }
    }

    /// A member, or with [`EACH`] the items, if the release declares any.
    pub(super) fn step(&self, segment: &str) -> Option<Self> {
        let below = |(location, schema): &(String, &Value)| match segment {
            EACH => schema.get("items").map(|_| format!("{location}/items")),
            name => schema["properties"]
                .get(name)
                .map(|_| format!("{location}/properties/{name}")),
        };
        let written: Vec<_> = self.forms.iter().filter_map(below).collect();
        (!written.is_empty()).then(|| Self::new(self.release, written))
    }

    /// The place at the end of a path such as `products/*/pricing_options`.
    pub(super) fn follow(&self, path: &str) -> Option<Self> {
        path.split('/')
            .try_fold(self.clone(), |place, segment| place.step(segment))
    }

    pub(super) fn test(&self) -> Test {
        Test(
            self.written
                .iter()
                .filter_map(|location| Schema::file(self.release, location))
                .collect(),
        )
    }
}

/// Whether a value may stand at a place.
#[derive(Default)]
pub(super) struct Test(Vec<Schema>);

impl Test {
    pub(super) fn accepts(&self, value: &Value) -> bool {
        self.0.is_empty() || self.0.iter().any(|schema| schema.validate(value).is_ok())
    }
}

/// Calls `visit` on each value at a path.
pub(super) fn visit(value: &mut Value, path: &str, act: &mut dyn FnMut(&mut Value)) {
    if path.is_empty() {
        return act(value);
    }
    match (path.split_once('/').unwrap_or((path, "")), value) {
        ((EACH, rest), Value::Array(items)) => {
            items.iter_mut().for_each(|item| visit(item, rest, act))
        }
        ((name, rest), Value::Object(members)) => {
            if let Some(member) = members.get_mut(name) {
                visit(member, rest, act);
            }
        }
        _ => {}
    }
}

/// A schema file, parsed at its first use.
fn document(release: Release, file: &str) -> Option<&'static Value> {
    type Files = BTreeMap<&'static str, OnceLock<Option<Value>>>;
    static RELEASES: LazyLock<BTreeMap<Release, Files>> = LazyLock::new(|| {
        let files = |release: &Release| {
            (
                *release,
                release
                    .paths()
                    .map(|path| (path, OnceLock::new()))
                    .collect(),
            )
        };
        Release::ALL.iter().map(files).collect()
    });
    let parse = || serde_json::from_str(release.file(file)?).ok();
    RELEASES
        .get(&release)?
        .get(file)?
        .get_or_init(parse)
        .as_ref()
}
