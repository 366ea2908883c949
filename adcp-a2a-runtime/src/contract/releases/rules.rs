//! Where answers of the latest release can be fitted to an earlier one without saying anything false.
//!
//! The table says where and how. Whether a value needs it is asked of the earlier release's schema.

/// What becomes of a value that the earlier release refuses.
#[derive(Clone, Copy)]
pub(super) enum Fit {
    /// It lists what is on offer, and loses the items that the caller could not have named.
    Offers,
    /// It loses these members, which inform and restrict nothing.
    Remarks(&'static [&'static str]),
    /// Earlier releases say `null` by leaving the member out.
    Null,
    /// Support that is described in detail was once a flag.
    Flag,
    /// `{country: "US", system: "zip"}` was `{system: "us_zip"}`.
    PostalArea,
    /// `{US: ["zip"]}` was `{us_zip: true}`.
    PostalSystems,
}

use Fit::{Flag, Null, Offers, PostalArea, PostalSystems, Remarks};

/// Paths from one kind of object. Inner places come before those that hold them.
type Shape = &'static [(&'static str, Fit)];

const VENDOR: Fit = Remarks(&["brand_kit_override"]);

const CAPABILITIES: Shape = &[
    ("supported_protocols", Offers),
    ("specialisms", Offers),
    ("compliance_testing/scenarios", Offers),
    ("creative/supported_formats", Offers),
    ("media_buy/features", Offers),
    ("media_buy/supported_pricing_models", Offers),
    ("media_buy/supported_optimization_metrics", Offers),
    ("media_buy/audience_targeting/supported_uid_types", Offers),
    ("media_buy/conversion_tracking/supported_uid_types", Offers),
    (
        "media_buy/conversion_tracking/supported_event_types",
        Offers,
    ),
    ("media_buy/conversion_tracking/attribution_windows", Offers),
    ("media_buy/execution/trusted_match/surfaces", Offers),
    ("media_buy/execution/targeting/language", Flag),
    ("media_buy/execution/targeting/geo_regions", Flag),
    (
        "media_buy/execution/targeting/geo_postal_areas",
        PostalSystems,
    ),
];

const PRODUCT: Shape = &[
    ("pricing_options", Offers),
    ("format_options", Offers),
    ("allowed_actions/*/modes", Offers),
    ("allowed_actions", Offers),
    ("metric_optimization/supported_metrics", Offers),
    ("measurement_terms/billing_measurement/vendor", VENDOR),
    ("performance_standards/*/vendor", VENDOR),
    ("reporting_capabilities/available_metrics", Offers),
    (
        "reporting_capabilities/available_reporting_frequencies",
        Offers,
    ),
    (
        "reporting_capabilities/vendor_metrics/*",
        Remarks(&["vendor_relationship"]),
    ),
    (
        "reporting_capabilities/supports_geo_breakdown/postal_area",
        PostalSystems,
    ),
];

const MEDIA_BUY: Shape = &[
    ("confirmed_at", Null),
    ("valid_actions", Offers),
    ("available_actions/*", Remarks(&["task", "change_term_id"])),
    ("available_actions", Offers),
    ("webhook_activity/*", Remarks(&["notification_id"])),
];

const PACKAGE: Shape = &[
    ("targeting_overlay/geo_postal_areas/*", PostalArea),
    ("targeting_overlay/geo_postal_areas_exclude/*", PostalArea),
    ("measurement_terms/billing_measurement/vendor", VENDOR),
    ("performance_standards/*/vendor", VENDOR),
];

const METRICS: Shape = &[("completion_rate", Null), ("quartile_data", Null)];

const FORMAT: Shape = &[("supported_macros", Offers), ("accepts_parameters", Offers)];

const FINDING: Shape = &[("findings/*", Remarks(&["attestation_reference_digest"]))];

const COLLECTIONS: Shape = &[(
    "collections/*",
    Remarks(&["collection_id", "publisher_domain"]),
)];

/// A task, a path in its response, and what stands there.
pub(super) const SHAPES: &[(&str, &str, Shape)] = &[
    ("get_adcp_capabilities", "", CAPABILITIES),
    ("get_products", "products/*/", PRODUCT),
    ("create_media_buy", "", MEDIA_BUY),
    ("create_media_buy", "packages/*/", PACKAGE),
    ("update_media_buy", "", MEDIA_BUY),
    ("update_media_buy", "affected_packages/*/", PACKAGE),
    ("get_media_buys", "media_buys/*/", MEDIA_BUY),
    ("get_media_buys", "media_buys/*/packages/*/", PACKAGE),
    ("get_media_buy_delivery", "aggregated_totals/", METRICS),
    (
        "get_media_buy_delivery",
        "media_buy_deliveries/*/totals/",
        METRICS,
    ),
    (
        "get_media_buy_delivery",
        "media_buy_deliveries/*/by_package/*/",
        METRICS,
    ),
    ("get_creative_delivery", "creatives/*/totals/", METRICS),
    ("get_creative_delivery", "creatives/*/variants/*/", METRICS),
    ("list_creative_formats", "formats/*/", FORMAT),
    ("get_rights", "rights/*/", &[("pricing_options", Offers)]),
    ("check_governance", "", FINDING),
    ("get_collection_list", "", COLLECTIONS),
];

/// In AdCP 3.0, `status` in these answers was about the task's subject. 3.1 gave that another name.
pub(super) const OWN_STATUS: &[(&str, &str)] = &[
    ("create_media_buy", "media_buy_status"),
    ("update_media_buy", "media_buy_status"),
    ("acquire_rights", "rights_status"),
    ("check_governance", "verdict"),
    ("report_plan_outcome", "outcome_state"),
];

#[cfg(test)]
mod tests {
    use adcp_types::Release;

    use super::super::place::Place;
    use super::*;

    fn response(task: &str) -> Place {
        Place::root(
            Release::LATEST,
            Release::LATEST.task(task).unwrap().response_schema,
        )
    }

    #[test]
    fn every_rule_names_a_place_of_the_latest_release() {
        for (_, _, shape) in SHAPES {
            for (path, fit) in *shape {
                let uses = SHAPES
                    .iter()
                    .filter(|(_, _, other)| other.iter().any(|rule| rule.0 == *path));
                let mut places =
                    uses.filter_map(|(task, at, _)| response(task).follow(&format!("{at}{path}")));
                let place = places
                    .next()
                    .unwrap_or_else(|| panic!("nothing is at {path}"));
                if let Remarks(names) = fit {
                    assert!(
                        names.iter().all(|name| place.step(name).is_some()),
                        "{path}"
                    );
                }
            }
        }
        for (task, at, _) in SHAPES.iter().filter(|(_, at, _)| !at.is_empty()) {
            assert!(
                response(task).follow(at.trim_end_matches('/')).is_some(),
                "{task} {at}"
            );
        }
        for (task, name) in OWN_STATUS {
            assert!(response(task).step(name).is_some(), "{task}");
        }
    }
}
