//! Checks products, from code or from a file, and refuses a catalog that could not be sold from.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::types::validation::{Issue, Schema};
use adcp_a2a_runtime::types::{Payload, Product};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::offer::Offer;

const PROBLEMS_SHOWN: usize = 20;

/// Products that can't be sold. The message names each product and member at fault.
#[derive(Debug, thiserror::Error)]
#[error("the catalog{path} can't be used: {reason}")]
pub struct CatalogError {
    pub(super) path: String,
    reason: String,
}

impl CatalogError {
    pub(super) fn new(reason: impl ToString) -> Self {
        Self {
            path: String::new(),
            reason: reason.to_string(),
        }
    }
}

#[derive(Deserialize)]
struct SavedAnswer<'a> {
    #[serde(borrow)]
    products: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct OneProduct {
    #[serde(rename = "product_id")]
    _id: IgnoredAny,
}

/// Only one product is parsed at a time, so a large file costs little more than its size.
pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Arc<Offer>>, CatalogError> {
    let (text, encoding, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    if is_garbled || text.contains('\0') {
        let encoding = encoding.name();
        return Err(CatalogError::new(format!(
            "it is not {encoding} text; save it as UTF-8"
        )));
    }
    let whole: &RawValue = serde_json::from_str(&text)
        .map_err(|cause| CatalogError::new(format!("it is not JSON: {cause}")))?;
    let items = serde_json::from_str(whole.get())
        .or_else(|_| serde_json::from_str(whole.get()).map(|it: SavedAnswer| it.products))
        .or_else(|_| serde_json::from_str(whole.get()).map(|_: OneProduct| vec![whole]))
        .map_err(|_| {
            CatalogError::new(
                "it must be an array of products, [{...}, {...}], one product with its \
                 product_id, or an answer of get_products",
            )
        })?;
    let read = |item: &RawValue| adcp_a2a_wire::parse_json(item.get().as_bytes());
    check_all(
        items
            .into_iter()
            .map(|item| read(item).map_err(|cause| cause.to_string())),
    )
}

pub(super) fn check_all(
    items: impl Iterator<Item = Result<Value, String>>,
) -> Result<Vec<Arc<Offer>>, CatalogError> {
    let schema = Schema::file(Release::LATEST, "core/product.json");
    let schema = schema.ok_or_else(|| CatalogError::new("AdCP has no schema of a product"))?;
    let (mut offers, mut problems, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, item) in (1..).zip(items) {
        let item = item.map_err(|cause| CatalogError::new(format!("product {number}: {cause}")))?;
        let id = item["product_id"].as_str();
        let (offer, mut faults) = match check(&schema, &item) {
            Ok(offer) => (Some(offer), Vec::new()),
            Err(faults) => (None, faults),
        };
        if let Some(earlier) = id.and_then(|id| numbers.insert(id.to_owned(), number)) {
            faults.insert(0, format!("product_id: product {earlier} has the same one"));
        }
        let name = id.map_or(String::new(), |id| format!(" ({id:?})"));
        problems.extend(
            faults
                .iter()
                .map(|fault| format!("product {number}{name}: {fault}")),
        );
        offers.extend(offer.map(Arc::new));
    }
    if problems.is_empty() {
        return Ok(offers);
    }
    let count = problems.len();
    problems.truncate(PROBLEMS_SHOWN);
    Err(CatalogError::new(format!(
        "it has {count} problem(s)\n  {}",
        problems.join("\n  ")
    )))
}

fn check(schema: &Schema, json: &Value) -> Result<Offer, Vec<String>> {
    let describe = |issue: &Issue| match issue.field() {
        field if field.is_empty() => issue.message().to_owned(),
        field => format!("{field}: {}", issue.message()),
    };
    schema
        .validate(json)
        .map_err(|issues| issues.iter().map(describe).collect::<Vec<_>>())?;
    let product = Product::from_json(json).map_err(|issue| vec![describe(&issue)])?;
    // The schema of `list_products` demands this, and one such product would fail the whole list.
    if let Some(member) = ["product_id", "name"].iter().find(|it| json[it] == "") {
        return Err(vec![format!("{member}: must not be empty")]);
    }
    let (mut options, mut seen) = (product.pricing_options.iter(), HashSet::new());
    if let Some(index) = options.position(|option| !seen.insert(option.pricing_option_id())) {
        let member = format!("pricing_options[{index}].pricing_option_id");
        return Err(vec![format!(
            "{member}: an earlier option has the same one"
        )]);
    }
    Offer::new(product).map_err(|cause| vec![cause.to_string()])
}
