//! What every sales agent would otherwise write for itself.

use adcp_types::validation::Schema;
use adcp_types::{
    AdcpError, CanonicalProduct, CommercialTerms, Payload, Product, Release, TargetingOverlay,
    TargetingOverlayInput,
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::contract::can_express_product;
pub use crate::model::StateMachine;

/// Reads a value as another type that AdCP gives the same members, such as a `Package` as a
/// `PackageStatus`. Members that `T` has no room for are left out.
///
/// ```
/// use adcp_a2a_runtime::media_buy::convert;
/// use adcp_a2a_runtime::types::{BrandKey, BrandReference};
///
/// let brand = BrandReference::new("acme.example").with_industries(["retail"]);
/// assert_eq!(convert::<BrandKey>(&brand)?, BrandKey::new("acme.example"));
/// # Ok::<(), adcp_a2a_runtime::AdcpError>(())
/// ```
///
/// # Errors
///
/// An internal error, if a member that `T` requires is missing or has another shape.
pub fn convert<T: Payload>(value: &impl Payload) -> Result<T, AdcpError> {
    decode_declared(value.to_json())
}

fn decode_declared<T: Payload>(mut json: Value) -> Result<T, AdcpError> {
    loop {
        match T::from_json(&json) {
            Ok(converted) => return Ok(converted),
            Err(issue)
                if issue.keyword() == "additionalProperties"
                    && remove(&mut json, issue.pointer()) => {}
            Err(issue) => {
                let (target, field) = (std::any::type_name::<T>(), issue.field());
                return Err(AdcpError::internal(format!(
                    "can't convert to {target}: `{field}` {}",
                    issue.message()
                )));
            }
        }
    }
}

/// A product of `get_products` as `list_products` shows it. What that stricter schema can't hold,
/// such as `format_ids`, is left out.
///
/// # Errors
///
/// An internal error, if the product's id or name is empty.
pub fn canonical_product(product: &Product) -> Result<CanonicalProduct, AdcpError> {
    let schema = Schema::file(Release::LATEST, "core/canonical-product.json");
    let schema = schema.ok_or_else(|| AdcpError::internal("AdCP has no canonical product"))?;
    let mut json = product.to_json();
    while let Err(issues) = schema.validate(&json) {
        let mut has_shrunk = false;
        for issue in &issues {
            let pointer = issue.pointer();
            // A member that is at fault in any other way goes whole, so that none is shown in part.
            let end = pointer
                .match_indices('/')
                .nth(1)
                .filter(|_| issue.keyword() != "additionalProperties");
            has_shrunk |= remove(&mut json, end.map_or(pointer, |(end, _)| &pointer[..end]));
        }
        if !has_shrunk {
            return Err(AdcpError::internal(format!(
                "the product {:?} can't be listed: {issues}",
                product.product_id
            )));
        }
    }
    decode_declared(json)
}

/// Whether `get_products` can show a product to a caller that pins `release`. Ask before you page
/// and count a list of products.
pub fn can_express(product: &Product, release: Release) -> bool {
    can_express_product(release, product.to_json())
}

/// Removes the member at a JSON pointer, and tells whether it was there.
fn remove(json: &mut Value, pointer: &str) -> bool {
    let Some((parent, name)) = pointer.rsplit_once('/') else {
        return false;
    };
    let members = json.pointer_mut(parent).and_then(Value::as_object_mut);
    members.is_some_and(|members| {
        members
            .remove(&name.replace("~1", "/").replace("~0", "~"))
            .is_some()
    })
}

/// The `terms_digest` of a proposal: SHA-256 over the terms' canonical JSON (RFC 8785).
///
/// # Errors
///
/// An internal error, if the terms have no canonical form.
pub fn terms_digest(terms: &CommercialTerms) -> Result<String, AdcpError> {
    let canonical =
        serde_json_canonicalizer::to_vec(&terms.to_json()).map_err(AdcpError::internal)?;
    Ok(format!(
        "sha256:{}",
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(canonical))
    ))
}

/// Applies a request's targeting to a package's: a value replaces that dimension, `null` clears
/// it, and one that is absent stays as it is.
///
/// # Errors
///
/// An internal error, if the result is not a targeting overlay.
pub fn apply_targeting(
    targeting: &mut Option<Box<TargetingOverlay>>,
    changes: &TargetingOverlayInput,
) -> Result<(), AdcpError> {
    let members = |json| match json {
        Value::Object(members) => members,
        _ => serde_json::Map::new(),
    };
    let mut merged = targeting
        .as_ref()
        .map(|current| members(current.to_json()))
        .unwrap_or_default();
    merged.extend(members(changes.to_json()));
    merged.retain(|_, value| !value.is_null());
    *targeting = (!merged.is_empty())
        .then(|| decode_declared(merged.into()).map(Box::new))
        .transpose()?;
    Ok(())
}
