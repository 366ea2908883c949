use adcp_a2a_kit::targeting;
use serde_json::{Value, json};

use super::*;
use crate::flags::product;
use crate::shop::{assert_refused, each};

/// Whether a product with these members is offered for this request.
#[track_caller]
fn is_offered(members: &Value, request: Value) -> bool {
    let answer = wholesale(&catalog_of([with(product("a"), members.clone())]), request);
    each(&answer["products"], "product_id") == json!(["a"])
}

#[test]
fn a_mandatory_signal_needs_a_price_in_the_buyers_currency() {
    let signal = |id: &str, currency: &str, is_default: bool| {
        let price =
            json!({"pricing_option_id": "p", "model": "cpm", "cpm": 1, "currency": currency});
        json!({"signal_ref": {"scope": "product", "signal_id": id}, "name": id, "value_type": "binary", "default_selected": is_default, "selection_group": id, "pricing_options": [price]})
    };
    let fixed_group =
        json!({"selection_group_rules": [{"selection_group": "euros", "selection_mode": "fixed"}]});
    for (rules, is_default, expected) in [
        (json!({"selection_mode": "fixed"}), true, false),
        (json!({"selection_mode": "fixed"}), false, true),
        (json!({"selection_mode": "optional"}), true, true),
        (json!({"selection_mode": "required"}), true, true),
        (
            json!({"selection_mode": "required", "min_selected_signals": 2}),
            false,
            false,
        ),
        (fixed_group, true, false),
    ] {
        let signals = [
            signal("euros", "EUR", is_default),
            signal("dollars", "USD", true),
        ];
        let members = json!({"signal_targeting_allowed": true, "signal_targeting_options": signals, "signal_targeting_rules": rules});
        let request = json!({"filters": {"pricing_currencies": ["USD"]}});
        assert_eq!(is_offered(&members, request), expected, "{rules}");
    }
}

#[test]
fn an_old_filter_must_agree_with_the_overlay() {
    let catalog = catalog_of([product("a")]);
    let metro = |code: &str| json!([{"system": "nielsen_dma", "values": [code]}]);
    let zip = |code: &str| json!([{"country": "US", "system": "zip", "values": [code]}]);
    let keyword = |kind: &str| json!([{"keyword": "tents", "match_type": kind}]);
    for (filter, value, dimension, same, other) in [
        (
            "countries",
            json!(["US", "CA"]),
            "geo_countries",
            json!(["CA", "US"]),
            json!(["US"]),
        ),
        (
            "regions",
            json!(["US-CA"]),
            "geo_regions",
            json!(["US-CA"]),
            json!(["US-NY"]),
        ),
        (
            "metros",
            json!([{"system": "nielsen_dma", "code": "501"}]),
            "geo_metros",
            metro("501"),
            metro("803"),
        ),
        (
            "postal_areas",
            json!([{"system": "us_zip", "values": ["10001"]}]),
            "geo_postal_areas",
            zip("10001"),
            zip("10002"),
        ),
        (
            "keywords",
            json!([{"keyword": "tents"}]),
            "keyword_targets",
            keyword("broad"),
            keyword("exact"),
        ),
    ] {
        let ask = |overlay: Value| {
            wholesale(
                &catalog,
                json!({"filters": {filter: value}, "targeting_overlay": {dimension: overlay}}),
            )
        };
        assert_eq!(ask(same)["products"][0]["product_id"], "a");
        assert_refused(&ask(other), "INVALID_REQUEST", &format!("filters.{filter}"));
    }
}

#[test]
fn each_filter_admits_and_excludes() {
    let standard = |metric: &str, threshold: f64| json!([{"metric": metric, "threshold": threshold, "vendor": {"domain": "verify.example"}}]);
    let name =
        |id: &str| json!([{"agent_url": "https://creative.adcontextprotocol.org", "id": id}]);
    let mut members = json!({
        "video_placement_types": ["instream"],
        "performance_standards": standard("ivt", 0.05),
        "trusted_match": {"context_match": true},
        "enforced_policies": ["uk_hfss"],
        "overlay_support": {"geo_metros": {"systems": ["nielsen_dma"]}, "daypart_targets": true, "geo_regions": {"countries": {"US": {"all_values": true}}}},
        "reporting_capabilities": product("a")["reporting_capabilities"],
    });
    members["reporting_capabilities"]["available_metrics"] = json!(["quartile_data"]);
    let zones = |mode: &str| json!({"timezone_modes": [mode]});
    let regions =
        |country: &str| json!({"countries": {country: {"values": [format!("{country}-AB")]}}});
    let (filters, support) = ("filters", "required_overlay_support");
    for (holder, member, met, unmet) in [
        (
            filters,
            "video_placement_types",
            json!(["standalone", "instream"]),
            json!(["standalone"]),
        ),
        (
            filters,
            "required_performance_standards",
            standard("ivt", 0.1),
            standard("ivt", 0.01),
        ),
        (
            filters,
            "required_metrics",
            json!(["quartile_50", "spend"]),
            json!(["quartile_50", "clicks"]),
        ),
        (
            filters,
            "trusted_match",
            json!({"response_types": ["activation"]}),
            json!({"response_types": ["creative"]}),
        ),
        (
            filters,
            "format_ids",
            name("display_300x250"),
            name("display_728x90"),
        ),
        (
            filters,
            "required_features",
            json!({"catalog_management": false}),
            json!({"catalog_management": true}),
        ),
        (
            support,
            "geo_metros",
            json!(true),
            json!({"systems": ["uk_itl1"]}),
        ),
        (
            support,
            "daypart_targets",
            zones("inventory_local"),
            zones("iana"),
        ),
        (support, "geo_regions", regions("US"), regions("CA")),
        (
            "targeting_overlay",
            "geo_regions",
            json!(["US-NY"]),
            json!(["CA-ON"]),
        ),
    ] {
        assert!(
            is_offered(&members, json!({holder: {member: met}})),
            "{member}"
        );
        assert!(
            !is_offered(&members, json!({holder: {member: unmet}})),
            "{member}"
        );
    }
    assert!(is_offered(
        &members,
        json!({"required_policies": ["uk_hfss"]})
    ));
    assert!(!is_offered(
        &members,
        json!({"required_policies": ["uk_hfss", "other"]})
    ));
}

#[test]
fn a_listing_shows_only_the_prices_that_match() {
    let dollars = &product("a")["pricing_options"][0];
    let euros = with(
        dollars.clone(),
        json!({"pricing_option_id": "eur", "currency": "EUR"}),
    );
    let catalog = catalog_of([with(
        product("a"),
        json!({"pricing_options": [dollars, euros]}),
    )]);
    let criteria = json!({"criteria": {"offer_filters": {"pricing_currencies": ["EUR"]}}});
    assert_eq!(
        listing(&catalog, criteria)["products"][0]["pricing_options"],
        json!([euros])
    );
    let evidence = json!({"requirement_mode": "required", "evidence_presence": "required"});
    let refused = wholesale(
        &catalog,
        json!({"filters": {"audience_evidence_requirements": evidence}}),
    );
    assert_refused(
        &refused,
        "UNSUPPORTED_FEATURE",
        "filters.audience_evidence_requirements",
    );
}

#[test]
fn targeting_is_held_to_what_the_product_declares() {
    let place = |id: &str| json!({"publisher_domain": "cafe.example", "placement_id": id});
    let included = |id| {
        with(
            place(id),
            json!({"kind": "publisher_ref", "mode": "included"}),
        )
    };
    let support = json!({"geo_countries": {"max_values_per_package": 1}, "browser": {"families": ["chrome"]}});
    let members = json!({"overlay_support": support, "placements": [included("a"), included("b")]});
    let product = typed(with(product("a"), members));
    let selection = |ids: &[&str]| {
        let refs: Vec<_> = ids.iter().map(|id| place(id)).collect();
        json!({"placement_selection": {"mode": "selected", "placement_refs": refs}})
    };
    let check = |overlay: Value| {
        let error = targeting::check(&product, &typed(overlay), "").unwrap_err();
        json!({"adcp_error": error.to_json()})
    };
    let allowed = with(
        selection(&["b", "a"]),
        json!({"geo_countries": ["US"], "browser": ["chrome"]}),
    );
    targeting::check(&product, &typed(allowed), "").unwrap();
    for (overlay, code, field) in [
        (
            json!({"geo_countries": ["US", "CA"]}),
            "UNSUPPORTED_FEATURE",
            "geo_countries",
        ),
        (
            json!({"browser": ["safari"]}),
            "UNSUPPORTED_FEATURE",
            "browser",
        ),
        (
            json!({"language": ["en"]}),
            "UNSUPPORTED_FEATURE",
            "language",
        ),
        (
            selection(&["a"]),
            "UNSUPPORTED_FEATURE",
            "placement_selection",
        ),
        (
            selection(&["a", "c"]),
            "INVALID_REQUEST",
            "placement_selection.placement_refs[1]",
        ),
    ] {
        assert_refused(&check(overlay), code, field);
    }
}
