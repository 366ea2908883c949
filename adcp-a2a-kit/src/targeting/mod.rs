//! Whether a product can run a buyer's targeting exactly.

pub(crate) mod ages;

use std::collections::{BTreeMap, BTreeSet};

use adcp_a2a_runtime::types::{PackageTargetingResolution, Product, TargetingOverlay};
use adcp_a2a_runtime::{AdcpError, ErrorCode};
use serde_json::{Value, json};

use crate::json::{self, items, members, one_or_many, text};
use crate::refusals::{invalid, refusal};

/// The members of an overlay for which `overlay_support` has no word.
const UNDECLARED: [&str; 5] = [
    "axe_include_segment",
    "axe_exclude_segment",
    "signal_targeting",
    "collection_selection",
    "ext",
];

/// Holds a package's targeting to its product's `overlay_support`, `placements` and
/// `demographic_targeting`. A product that declares none of them takes any targeting. `place` is
/// such as `packages[0].targeting_overlay.`.
///
/// # Errors
///
/// `UNSUPPORTED_FEATURE` for a dimension, a number of values or a range of ages that the product
/// can't run, and `INVALID_REQUEST` for a placement that it doesn't have or a range that is empty.
pub fn check(
    product: &Product,
    targeting: &TargetingOverlay,
    place: &str,
) -> Result<(), AdcpError> {
    Demands::of(&json::of(Some(targeting))).check(&terms_of(product), place)
}

/// A package's `targeting_resolution`, which tells how its product runs the ages that it targets.
pub fn resolution(
    product: &Product,
    targeting: &TargetingOverlay,
) -> Option<Box<PackageTargetingResolution>> {
    let ability = targeting
        .demographics
        .as_ref()
        .map(|_| ages::ability(&terms_of(product)))?;
    let demographics = ages::resolution(&ability, &json::of(Some(targeting)))?;
    json::typed(json!({"demographics": demographics})).ok()
}

/// The members of a product that say what targeting it can run.
pub(crate) fn terms_of(product: &Product) -> Value {
    json!({
        "overlay_support": product.overlay_support,
        "placements": product.placements,
        "demographic_targeting": product.demographic_targeting,
        "signal_targeting_options": product.signal_targeting_options,
    })
}

/// What an overlay asks of a product. It is worked out once, however many products are tried.
#[derive(Debug)]
pub(crate) struct Demands {
    /// A dimension, the support that it needs, and its number of values.
    dimensions: Vec<(String, Value, u64)>,
    /// A publisher's domain and a placement's id.
    placements: Vec<(String, String)>,
    /// The overlay's `demographics` and `age_restriction`, if it has the first.
    ages: Option<Value>,
}

impl Demands {
    pub(crate) fn of(overlay: &Value) -> Self {
        let selected = items(&overlay["placement_selection"]["placement_refs"]);
        let identity = |it: &Value| {
            (
                text(&it["publisher_domain"]).into(),
                text(&it["placement_id"]).into(),
            )
        };
        let dimensions = members(overlay)
            .filter(|(name, _)| !UNDECLARED.contains(name) && *name != "placement_selection")
            .map(|(name, value)| {
                (
                    name.to_owned(),
                    support_needed(name, value),
                    one_or_many(value).len() as u64,
                )
            });
        Self {
            dimensions: dimensions.collect(),
            placements: selected.map(identity).collect(),
            ages: overlay.get("demographics").map(|demographics| {
                json!({"demographics": demographics, "age_restriction": overlay["age_restriction"]})
            }),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.dimensions.is_empty() && self.placements.is_empty()
    }

    /// Whether to offer a product. Placements and ages differ from one product to the next, so one
    /// that doesn't declare its own is not offered for them.
    pub(crate) fn are_met_by(&self, product: &Value) -> bool {
        (self.placements.is_empty() || product["placements"].is_array())
            && (self.ages.is_none() || product["demographic_targeting"].is_object())
            && self.check(product, "").is_ok()
    }

    fn check(&self, product: &Value, place: &str) -> Result<(), AdcpError> {
        let support = &product["overlay_support"];
        for (name, needed, count) in self.dimensions.iter().filter(|_| support.is_object()) {
            let constrained_cap =
                name == "frequency_cap" && support["frequency_cap_support"].is_object();
            if !constrained_cap && !contains(&support[name], needed) {
                return Err(unsupported(
                    place,
                    name,
                    format!("the product can't run this {name}"),
                ));
            }
            check_count(support, place, name, *count)?;
        }
        self.check_ages(product, place)?;
        self.check_placements(product, place)
    }

    fn check_ages(&self, product: &Value, place: &str) -> Result<(), AdcpError> {
        let Some(overlay) = &self.ages else {
            return Ok(());
        };
        let (ability, wanted) = (ages::ability(product), &overlay["demographics"]["age"]);
        let (first, last) = ages::span(wanted);
        if first.max(ages::span(&overlay["age_restriction"]).0) > last {
            let message = "max is below min, or below the min of age_restriction";
            return Err(invalid(format!("{place}demographics.age"), message));
        }
        if ability.is_null() || ages::resolution(&ability, overlay).is_some() {
            return Ok(());
        }
        let name = match ages::handles_unknown(&ability, wanted) {
            true => "demographics",
            false => "demographics.age.include_unknown",
        };
        Err(unsupported(
            place,
            name,
            "the product can't run exactly these ages".into(),
        )
        .with_suggestion("choose ages that the product's demographic_targeting allows"))
    }

    fn check_placements(&self, product: &Value, place: &str) -> Result<(), AdcpError> {
        const NAME: &str = "placement_selection";
        let offered = items(&product["placements"]).as_slice();
        if self.placements.is_empty() || offered.is_empty() {
            return Ok(());
        }
        let mut chosen = BTreeSet::new();
        for (index, (domain, id)) in self.placements.iter().enumerate() {
            let is_meant = |it: &Value| {
                it["placement_id"] == *id
                    && it
                        .get("publisher_domain")
                        .is_none_or(|own| own == domain || domain.is_empty())
            };
            if !offered
                .iter()
                .position(is_meant)
                .is_some_and(|found| chosen.insert(found))
            {
                let field = format!("{place}{NAME}.placement_refs[{index}]");
                return Err(invalid(
                    field,
                    "the product has no such placement, or it is named twice",
                ));
            }
        }
        if chosen.len() < offered.len() && offered.iter().all(|it| it["mode"] != "targetable") {
            return Err(unsupported(
                place,
                NAME,
                "the product's placements are sold only together".into(),
            ));
        }
        check_count(
            &product["overlay_support"],
            place,
            NAME,
            chosen.len() as u64,
        )
    }
}

fn check_count(support: &Value, place: &str, name: &str, count: u64) -> Result<(), AdcpError> {
    match support[name]["max_values_per_package"].as_u64() {
        Some(most) if count > most => Err(unsupported(
            place,
            name,
            format!("the product takes at most {most} in a package"),
        )),
        _ => Ok(()),
    }
}

fn unsupported(place: &str, name: &str, message: String) -> AdcpError {
    refusal(
        ErrorCode::UnsupportedFeature,
        format!("{place}{name}"),
        message,
    )
}

/// The entry of `required_overlay_support` that would let a buyer choose these values.
fn support_needed(dimension: &str, values: &Value) -> Value {
    let distinct = |member: &str| -> BTreeSet<&str> {
        items(values)
            .map(|it| text(it.get(member).unwrap_or(it)))
            .collect()
    };
    match dimension.trim_end_matches("_exclude") {
        "geo_metros" => json!({"systems": distinct("system")}),
        "browser" => json!({"families": distinct("")}),
        "keyword_targets" | "negative_keywords" => {
            json!({"supported_match_types": distinct("match_type")})
        }
        "geo_proximity" => ["radius", "travel_time", "geometry"]
            .into_iter()
            .filter(|method| items(values).any(|it| it.get(method).is_some()))
            .map(|method| (method, true))
            .collect(),
        "geo_regions" => {
            let mut countries = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
            for region in distinct("") {
                let country = region.split('-').next().unwrap_or(region);
                countries
                    .entry(country)
                    .or_default()
                    .entry("values")
                    .or_default()
                    .push(region);
            }
            json!({"countries": countries})
        }
        _ => true.into(),
    }
}

/// Whether a product's `overlay_support` meets a buyer's `required_overlay_support`.
pub(crate) fn supports(support: &Value, required: &Value) -> bool {
    members(required).all(|(name, wanted)| match name {
        "frequency_cap_support" if support["frequency_cap"] == true => true,
        // Here a bare `true` promises only the inventory's own time zone.
        "daypart_targets" if support[name] == true => {
            items(&wanted["timezone_modes"]).all(|mode| mode == "inventory_local")
        }
        _ => contains(&support[name], wanted),
    })
}

/// AdCP's containment of capabilities: `true` is all of one, and a list must hold what is wanted.
pub(crate) fn contains(offered: &Value, wanted: &Value) -> bool {
    match (offered, wanted) {
        (Value::Bool(true), _)
        | (_, Value::Bool(false))
        | (Value::Object(_), Value::Bool(true)) => true,
        (Value::Object(_), Value::Object(_)) => members(wanted).all(|(name, wanted)| {
            name == "ext"
                || (name == "values" && offered["all_values"] == true)
                || contains(&offered[name], wanted)
        }),
        (Value::Array(offered), Value::Array(wanted)) => {
            wanted.iter().all(|it| offered.contains(it))
        }
        _ => offered == wanted,
    }
}
