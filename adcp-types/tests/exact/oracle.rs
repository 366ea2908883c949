//! The jsonschema crate, as a second opinion.

use std::error::Error;
use std::path::PathBuf;

use adcp_types::Release;
use jsonschema::{Draft, Retrieve, Uri, Validator};
use serde_json::{Value, json};

/// Where the oracle reads schemas.
#[derive(Clone)]
pub(crate) enum Schemas {
    Imported(Release),
    /// An unpacked upstream release, which also tests the import.
    Upstream(PathBuf),
}

impl Retrieve for Schemas {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        let path = uri.path().as_str().splitn(4, '/').last().unwrap();
        let text = match self {
            Self::Upstream(folder) => std::fs::read_to_string(folder.join(path))?,
            Self::Imported(release) => {
                let text = release.file(path).ok_or("no such schema")?;
                text.replace(r#""$ref":""#, r#""$ref":"/schemas/x/"#)
                    .replace("/schemas/x/#", "#")
            }
        };
        let mut schema: Value = serde_json::from_str(&text)?;
        schema.as_object_mut().unwrap().remove("$id");
        Ok(schema)
    }
}

impl Schemas {
    pub(crate) fn validator(&self, path: &str) -> Validator {
        jsonschema::options()
            .with_draft(Draft::Draft7)
            .should_validate_formats(true)
            // Draft 7 doesn't define it, but AdCP uses it.
            .with_format("uuid", |text: &str| {
                text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
            })
            .with_retriever(self.clone())
            .build(&json!({"$ref": format!("https://schemas.invalid/schemas/x/{path}")}))
            .unwrap()
    }
}
