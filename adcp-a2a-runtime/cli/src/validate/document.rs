//! Checks a file against one schema, and says where in the file each finding is.

use adcp_schemas::Release;
use adcp_types::validation::{Issue, Schema};
use serde_json::Value;

use super::catalog::{self, CANONICAL_PRODUCT, PRODUCT};
use super::position::Positions;
use crate::failure::{Failure, issue_json, issue_line};
use crate::output::plain;

/// Enough to show every kind of mistake in a file, and quick to print.
const MOST_SHOWN: usize = 1000;

/// The findings of one severity, in the order of the file.
pub(crate) struct Findings {
    pub(super) count: usize,
    shown: Vec<(usize, usize, Issue)>,
}

impl Findings {
    pub(crate) fn locate(mut issues: Vec<Issue>, text: &str) -> Self {
        let count = issues.len();
        issues.truncate(MOST_SHOWN);
        let mut positions = Positions::new(text);
        let mut shown = Vec::new();
        for issue in issues {
            let offset = positions.offset(issue.pointer());
            let (line, column) = positions.line_and_column(offset);
            shown.push((line, column, issue));
        }
        shown.sort_by_key(|(line, column, _)| (*line, *column));
        Self { count, shown }
    }

    pub(crate) fn json(&self) -> Vec<Value> {
        let located = self.shown.iter().map(|(line, column, issue)| {
            let mut json = issue_json(issue);
            json["line"] = (*line).into();
            json["column"] = (*column).into();
            json
        });
        located.collect()
    }

    /// A line for each, in the form that editors turn into links.
    pub(super) fn lines(&self, file: &str, severity: &str) -> Vec<String> {
        let lines = self.shown.iter().map(|(line, column, issue)| {
            plain(&format!(
                "{file}:{line}:{column}: {severity}: {}",
                issue_line(issue)
            ))
        });
        let hidden = self.count - self.shown.len();
        let more = (hidden > 0).then(|| format!("{severity}: and {hidden} more"));
        lines.chain(more).collect()
    }
}

/// The documents in a file, each with its pointer: the file itself, or the items of a list.
pub(super) fn documents<'a>(
    release: Release,
    path: &str,
    file: &'a Value,
) -> Vec<(String, &'a Value)> {
    let schema: Option<Value> = release
        .file(path)
        .and_then(|text| serde_json::from_str(text).ok());
    let is_one_list = schema.is_some_and(|schema| schema["type"] == "array");
    let is_product = [PRODUCT, CANONICAL_PRODUCT].contains(&path);
    if file.is_array() && !is_one_list {
        catalog::items("", file)
    } else if is_product && file["products"].is_array() && file.get("product_id").is_none() {
        // A saved answer of `get_products` is a catalog too.
        catalog::items("/products", &file["products"])
    } else {
        vec![(String::new(), file)]
    }
}

pub(super) fn errors(
    release: Release,
    path: &str,
    documents: &[(String, &Value)],
) -> Result<Vec<Issue>, Failure> {
    let schema = Schema::file(release, path)
        .ok_or_else(|| Failure::usage(format!("{path} can't be compiled")))?;
    let mut errors = Vec::new();
    for (pointer, document) in documents {
        let issues = schema.validate(document).err();
        errors.extend(issues.iter().flatten().map(|issue| {
            Issue::at(
                format!("{pointer}{}", issue.pointer()),
                issue.keyword(),
                issue.message(),
            )
        }));
    }
    Ok(errors)
}

/// The warnings about the products that the documents are, or that they list.
pub(super) fn warnings(release: Release, path: &str, documents: &[(String, &Value)]) -> Vec<Issue> {
    let listed = |schema| {
        let catalogs = documents.iter().map(|(pointer, answer)| {
            catalog::items(&format!("{pointer}/products"), &answer["products"])
        });
        catalogs
            .flat_map(|products| catalog::warnings(release, schema, &products))
            .collect()
    };
    match path {
        PRODUCT => catalog::warnings(release, PRODUCT, documents),
        CANONICAL_PRODUCT => catalog::warnings(release, CANONICAL_PRODUCT, documents),
        "media-buy/get-products-response.json" => listed(PRODUCT),
        "media-buy/list-products-response.json" => listed(CANONICAL_PRODUCT),
        _ => Vec::new(),
    }
}
