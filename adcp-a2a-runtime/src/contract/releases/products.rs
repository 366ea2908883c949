//! The products of an answer to `get_products`, for an earlier release.

use std::collections::HashSet;

use adcp_types::Release;
use adcp_types::validation::Schema;
use serde_json::Value;

use super::place::visit;

/// Gives a product without `format_ids` the names that its options link to.
pub(super) fn name_formats(answer: &mut Value) {
    visit(answer, "products/*", &mut |product| {
        let mut names = Vec::new();
        visit(product, "format_options/*/v1_format_ref/*", &mut |name| {
            if !names.contains(name) {
                names.push(name.clone());
            }
        });
        if let Some(members) = product.as_object_mut().filter(|_| !names.is_empty()) {
            members.entry("format_ids").or_insert(names.into());
        }
    });
}

/// Whether the release accepts a product that has been fitted to it.
pub(super) fn is_valid(release: Release, product: &Value) -> bool {
    Schema::file(release, "core/product.json")
        .is_some_and(|schema| schema.validate(product).is_ok())
}

/// Leaves out the products that `stays` refuses, and the proposals that have one of them.
pub(super) fn retain(answer: &mut Value, stays: impl Fn(&Value) -> bool) {
    let mut gone = HashSet::new();
    if let Some(Value::Array(products)) = answer.get_mut("products") {
        let left_out = products.extract_if(.., |product| !stays(product));
        gone.extend(left_out.map(|product| product["product_id"].to_string()));
    }
    if let Some(Value::Array(proposals)) = answer.get_mut("proposals") {
        proposals.retain(|proposal| {
            let mut allocations = proposal["allocations"].as_array().into_iter().flatten();
            !allocations.any(|it| gone.contains(&it["product_id"].to_string()))
        });
    }
}
