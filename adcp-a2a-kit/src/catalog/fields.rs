//! A buyer's `fields`: the members of a product that it wants, and those that come regardless.

use std::collections::BTreeSet;

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::Payload;
use serde_json::Value;

use crate::json::into_map;

/// A buyer must see these to know what it is buying.
const ALWAYS: [&str; 3] = ["product_id", "name", "targeting_resolution"];

/// The schema of `get_products` requires these, whatever the buyer asks for.
pub(super) const REQUIRED: [&str; 5] = [
    "description",
    "publisher_properties",
    "delivery_type",
    "pricing_options",
    "reporting_capabilities",
];

/// A member that is shown, and those that the schema then requires.
const COMPANIONS: [(&str, &[&str]); 5] = [
    ("signal_targeting_options", &["signal_targeting_allowed"]),
    ("signal_targeting_rules", &["signal_targeting_allowed"]),
    (
        "execution_requirements",
        &["conversion_tracking", "catalog_types"],
    ),
    ("targeting_resolution", &["is_custom", "expires_at"]),
    (
        "overlay_support",
        &[
            "property_targeting_allowed",
            "collection_targeting_allowed",
            "signal_targeting_allowed",
            "placements",
            "demographic_targeting",
        ],
    ),
];

/// A part of a request, and the member that answers it.
const ANSWERS: [(&str, &str); 6] = [
    ("/required_overlay_support", "overlay_support"),
    ("/required_media_buy_support", "media_buy_support"),
    ("/targeting_overlay/property_list", "list_applications"),
    (
        "/targeting_overlay/property_list_exclude",
        "list_applications",
    ),
    ("/targeting_overlay/collection_list", "list_applications"),
    (
        "/targeting_overlay/collection_list_exclude",
        "list_applications",
    ),
];

pub(super) struct Fields(BTreeSet<&'static str>);

impl Fields {
    pub(super) fn new(asked: impl Iterator<Item = &'static str>, criteria: &Value) -> Self {
        let answers = ANSWERS
            .iter()
            .filter(|(part, _)| criteria.pointer(part).is_some());
        Self(
            asked
                .chain(ALWAYS)
                .chain(answers.map(|(_, it)| *it))
                .collect(),
        )
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub(super) fn trim<T: Payload>(&self, product: &T, also: &[&str]) -> Result<T, AdcpError> {
        let mut members = into_map(product.to_json());
        let shown = COMPANIONS
            .iter()
            .filter(|(name, _)| self.has(name) && members.contains_key(*name));
        let companions: Vec<_> = shown.flat_map(|(_, all)| *all).chain(also).collect();
        members.retain(|name, _| self.has(name) || companions.contains(&&name.as_str()));
        T::from_json(&members.into())
            .map_err(|issue| AdcpError::internal(issue.message().to_owned()))
    }
}
