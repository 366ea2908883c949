//! The parsed schema files, and places in them.

use std::collections::BTreeMap;

use adcp_schemas::Release;
use serde_json::Value;

/// A release's schemas, by path.
#[derive(Clone, Debug)]
pub struct Files(pub BTreeMap<String, Value>);

impl Files {
    /// Parses the latest release.
    pub fn latest() -> Result<Self, String> {
        let parse = |path: &str| {
            let text = Release::LATEST.file(path).unwrap_or_default();
            let schema = serde_json::from_str(text).map_err(|cause| format!("{path}: {cause}"))?;
            Ok((path.to_owned(), schema))
        };
        Release::LATEST
            .paths()
            .map(parse)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub(crate) fn place(&self, location: &str) -> Option<Place<'_>> {
        let (file, pointer) = location.split_once('#').unwrap_or((location, ""));
        let (file, root) = self.0.get_key_value(file)?;
        let schema = root.pointer(pointer)?;
        Some(Place {
            files: self,
            file,
            pointer: pointer.to_owned(),
            schema,
        })
    }

    /// After this, [`Place::target`] finds the target of every reference.
    pub(crate) fn check_references(&self) -> Result<(), String> {
        for (file, root) in &self.0 {
            let mut pending = vec![root];
            while let Some(value) = pending.pop() {
                if let Some(reference) = value.get("$ref").and_then(Value::as_str)
                    && self.place(&absolute(reference, file)).is_none()
                {
                    return Err(format!("{file}: the reference {reference} leads nowhere"));
                }
                pending.extend(value.as_array().into_iter().flatten());
                pending.extend(
                    value
                        .as_object()
                        .into_iter()
                        .flat_map(|members| members.values()),
                );
            }
        }
        Ok(())
    }
}

fn absolute(reference: &str, file: &str) -> String {
    format!(
        "{}{reference}",
        if reference.starts_with('#') { file } else { "" }
    )
}

/// A schema, and where it stands.
#[derive(Clone)]
pub(crate) struct Place<'s> {
    pub(crate) files: &'s Files,
    pub(crate) file: &'s str,
    pub(crate) pointer: String,
    pub(crate) schema: &'s Value,
}

impl<'s> Place<'s> {
    /// Tells places apart far more cheaply than their locations do.
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self.schema).addr()
    }

    pub(crate) fn location(&self) -> String {
        match self.pointer.as_str() {
            "" => self.file.to_owned(),
            pointer => format!("{}#{pointer}", self.file),
        }
    }

    pub(crate) fn get(&self, keyword: &str) -> Option<&'s Value> {
        self.schema.get(keyword)
    }

    pub(crate) fn text(&self, keyword: &str) -> Option<&'s str> {
        self.get(keyword)?.as_str()
    }

    pub(crate) fn target(&self) -> Option<Self> {
        self.files.place(&absolute(self.text("$ref")?, self.file))
    }

    pub(crate) fn child(&self, segment: &str) -> Option<Self> {
        let schema = match self.schema {
            Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
            other => other.get(segment),
        }?;
        let pointer = format!(
            "{}/{}",
            self.pointer,
            segment.replace('~', "~0").replace('/', "~1")
        );
        Some(Self {
            files: self.files,
            file: self.file,
            pointer,
            schema,
        })
    }

    /// The schemas listed under `keyword`, such as `oneOf`.
    pub(crate) fn list(&self, keyword: &str) -> Vec<Self> {
        let Some(list) = self.child(keyword) else {
            return Vec::new();
        };
        (0..)
            .map_while(|index: usize| list.child(&index.to_string()))
            .collect()
    }

    /// The names under `keyword`, such as `properties`.
    pub(crate) fn names(&self, keyword: &str) -> impl Iterator<Item = &'s str> + use<'s> {
        let members = self.get(keyword).and_then(Value::as_object);
        members
            .into_iter()
            .flat_map(|members| members.keys().map(String::as_str))
    }

    /// Whether the schema has a name of its own: it is a file, or a definition in one.
    pub(crate) fn is_named(&self) -> bool {
        let parent = self.pointer.rsplit('/').nth(1);
        self.pointer.is_empty() || matches!(parent, Some("definitions" | "$defs"))
    }
}
