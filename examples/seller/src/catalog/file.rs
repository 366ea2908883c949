//! Reads a catalog from a file, and refuses one that could not be sold from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::types::validation::{Issue, Schema};
use adcp_a2a_runtime::types::{Payload, Product};
use serde_json::Value;

use super::Catalog;

const PROBLEMS_SHOWN: usize = 20;

/// A catalog file that can't be used.
#[derive(Debug, thiserror::Error)]
#[error("the catalog {} can't be used: {reason}", path.display())]
pub struct CatalogError {
    path: PathBuf,
    reason: String,
}

impl Catalog {
    /// Reads a JSON array of AdCP products.
    ///
    /// # Errors
    ///
    /// The error names each product and member at fault.
    pub fn read(path: &Path) -> Result<Self, CatalogError> {
        let bytes = std::fs::read(path).map_err(|cause| cause.to_string());
        let products = bytes.and_then(|bytes| parse(&bytes));
        products.map(Self::new).map_err(|reason| CatalogError {
            path: path.to_owned(),
            reason,
        })
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<Product>, String> {
    let (text, encoding, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    if is_garbled || text.contains('\0') {
        return Err(format!(
            "it is not {} text; save it as UTF-8",
            encoding.name()
        ));
    }
    let json = serde_json::from_str(&text).map_err(|cause| format!("it is not JSON: {cause}"))?;
    let Value::Array(items) = json else {
        return Err("it must be an array of products: [{...}, {...}]".to_owned());
    };

    let schema =
        Schema::file(Release::LATEST, "core/product.json").expect("AdCP has a product schema");
    let (mut products, mut problems, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, item) in (1..).zip(&items) {
        let id = item["product_id"].as_str();
        let name = id.map_or_else(
            || format!("product {number}"),
            |id| format!("product {number} ({id:?})"),
        );
        if let Some(earlier) = id.and_then(|id| numbers.insert(id, number)) {
            problems.push(format!(
                "{name}: product_id: product {earlier} has the same one"
            ));
        }
        match check(&schema, item) {
            Ok(product) => products.push(product),
            Err(faults) => problems.extend(faults.iter().map(|fault| format!("{name}: {fault}"))),
        }
    }
    if problems.is_empty() {
        return Ok(products);
    }
    let count = problems.len();
    problems.truncate(PROBLEMS_SHOWN);
    Err(format!(
        "it has {count} problem(s)\n  {}",
        problems.join("\n  ")
    ))
}

fn check(schema: &Schema, json: &Value) -> Result<Product, Vec<String>> {
    let describe = |issue: &Issue| match issue.field() {
        field if field.is_empty() => issue.message().to_owned(),
        field => format!("{field}: {}", issue.message()),
    };
    schema
        .validate(json)
        .map_err(|issues| issues.iter().map(describe).collect::<Vec<_>>())?;
    let product = Product::from_json(json).map_err(|issue| vec![describe(&issue)])?;
    // The schema of `list_products` demands this, and one such product would fail the whole list.
    for (member, text) in [
        ("product_id", product.product_id.as_str()),
        ("name", &product.name),
    ] {
        if text.is_empty() {
            return Err(vec![format!("{member}: must not be empty")]);
        }
    }
    let mut seen = HashSet::new();
    match product
        .pricing_options
        .iter()
        .position(|option| !seen.insert(option.pricing_option_id()))
    {
        Some(index) => Err(vec![format!(
            "pricing_options[{index}].pricing_option_id: an earlier option has the same one"
        )]),
        None => Ok(product),
    }
}
