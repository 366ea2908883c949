//! The deprecated filters that look like targeting. Beside the same dimension of a
//! `targeting_overlay`, each must say the same thing.

use std::collections::BTreeSet;

use adcp_a2a_runtime::AdcpError;
use serde_json::Value;

use crate::json::{items, one_or_many, text};
use crate::refusals::invalid;

/// A member of `get_products`, and the overlay's dimension that replaces it.
const REPLACED: [(&str, &str); 7] = [
    ("filters.countries", "geo_countries"),
    ("filters.regions", "geo_regions"),
    ("filters.metros", "geo_metros"),
    ("filters.postal_areas", "geo_postal_areas"),
    ("filters.geo_proximity", "geo_proximity"),
    ("filters.keywords", "keyword_targets"),
    ("property_list", "property_list"),
];

pub(super) fn check_agreement(request: &Value) -> Result<(), AdcpError> {
    for (field, dimension) in REPLACED {
        let old = field.split('.').fold(request, |holder, name| &holder[name]);
        let new = &request["targeting_overlay"][dimension];
        if !old.is_null() && !new.is_null() && meaning(dimension, old) != meaning(dimension, new) {
            let message = format!("{field} and targeting_overlay.{dimension} disagree");
            return Err(invalid(field, message).with_suggestion("send only the targeting_overlay"));
        }
    }
    Ok(())
}

/// What the values select, whatever their order and spelling.
fn meaning(dimension: &str, values: &Value) -> BTreeSet<String> {
    let mut meaning = BTreeSet::new();
    for value in one_or_many(values) {
        let pick = |names: &[&str]| {
            names
                .iter()
                .map(|name| value[name].to_string())
                .collect::<Vec<_>>()
                .join(",")
        };
        match dimension {
            "geo_metros" | "geo_postal_areas" => {
                // `{country: "US", system: "zip"}` was once `{system: "us_zip"}`.
                let system = format!(
                    "{}_{}",
                    text(&value["country"]).to_lowercase(),
                    text(&value["system"])
                );
                let codes = items(&value["values"]).chain(value.get("code"));
                meaning
                    .extend(codes.map(|code| format!("{}:{code}", system.trim_start_matches('_'))));
            }
            "keyword_targets" => {
                let match_type = value["match_type"].as_str().unwrap_or("broad");
                meaning.insert(format!("{match_type}:{}", value["keyword"]));
            }
            "geo_proximity" => meaning.extend([pick(&[
                "lat",
                "lng",
                "radius",
                "travel_time",
                "transport_mode",
                "geometry",
            ])]),
            "property_list" => meaning.extend([pick(&["agent_url", "list_id"])]),
            _ => meaning.extend([value.to_string()]),
        }
    }
    meaning
}
