//! AdCP's own schemas, as schemars' schemas of the generated types.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::Release;

/// What a type's schema is made from.
pub(crate) enum Source {
    /// The schemas that a value must all satisfy.
    Locations(&'static [&'static str]),
    Values(&'static [&'static str]),
    Format(&'static str),
    Text,
}

impl Source {
    pub(crate) fn to_schema(&self, generator: &mut SchemaGenerator) -> Schema {
        match self {
            Self::Locations(locations) => bundle(locations, generator),
            Self::Values(values) => json_schema!({"type": "string", "enum": values}),
            Self::Format(format) => json_schema!({"type": "string", "format": format}),
            Self::Text => json_schema!({"type": "string"}),
        }
    }
}

/// Copies the schemas, and adds all that they refer to to the generator's definitions.
fn bundle(locations: &[&str], generator: &mut SchemaGenerator) -> Schema {
    let mut copier = Copier {
        definitions: (generator.settings().definitions_path)
            .trim_matches(['#', '/'])
            .to_owned(),
        referred: Vec::new(),
    };
    let mut parts: Vec<Value> = locations.iter().map(|at| copier.copy(at)).collect();
    while let Some(location) = copier.referred.pop() {
        let definition = generator.definitions_mut().entry(name_of(&location));
        definition.or_insert_with(|| copier.copy(&location));
    }
    let whole = match parts.len() {
        1 => parts.remove(0),
        _ => json!({"allOf": parts}),
    };
    whole.try_into().unwrap_or_else(|_| false.into())
}

struct Copier {
    /// Where the generator keeps definitions: `$defs`, say.
    definitions: String,
    referred: Vec<String>,
}

impl Copier {
    /// The generator checks every reference. If one ever led nowhere, refusing is the safe side.
    fn copy(&mut self, location: &str) -> Value {
        let (file, pointer) = location.split_once('#').unwrap_or((location, ""));
        let text = Release::V3_2.file(file).unwrap_or_default();
        let mut root: Value = serde_json::from_str(text).unwrap_or_default();
        let found = root.pointer_mut(pointer).filter(|found| !found.is_null());
        let mut schema = found.map_or(Value::Bool(false), Value::take);
        if let Some(keywords) = schema.as_object_mut() {
            keywords.retain(|keyword, _| keyword != "definitions" && keyword != "$defs");
        }
        self.redirect(file, &mut schema);
        schema
    }

    fn redirect(&mut self, file: &str, json: &mut Value) {
        if let Some(Value::String(reference)) = json.get_mut("$ref") {
            let file = if reference.starts_with('#') { file } else { "" };
            let location = format!("{file}{reference}");
            *reference = format!("#/{}/{}", self.definitions, name_of(&location));
            self.referred.push(location);
        }
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| self.redirect(file, item)),
            Value::Object(members) => members
                .values_mut()
                .for_each(|one| self.redirect(file, one)),
            _ => {}
        }
    }
}

/// A name that no Rust type has, and that needs no escape in a reference: `adcp.core.product`.
fn name_of(location: &str) -> String {
    let path = location.replacen(".json", "", 1).replace('#', "");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    format!("adcp.{}", path.replace(|c| !is_plain(c), "."))
}
