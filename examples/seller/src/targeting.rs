//! What this seller knows about targeting. The kit's configurator keeps the rules.

use std::collections::BTreeSet;

use adcp_a2a_kit::catalog::{Configuration, Configurator};
use adcp_a2a_kit::refusals::{refusal, refuse_unsupported};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{DeliveryForecast, Product, TargetingOverlay};
use serde_json::{Value, json};

use crate::Seller;

/// Where a real seller asks its ad server, this one halves a product's impressions for each
/// dimension of targeting.
const UNTARGETED_IMPRESSIONS: f64 = 64e6;

pub(crate) fn configurator(cx: &Context<Seller>) -> Configurator<'_> {
    match cx.sandbox {
        Some(_) => Configurator::of(cx).across_accounts(),
        None => Configurator::of(cx),
    }
}

/// The hard targeting of a brief. Where a real seller asks a language model, this one knows two
/// phrases: "only in the US", with any country's code, and "only to people ages 18 through 44".
pub(crate) fn in_brief(brief: &str) -> Option<TargetingOverlay> {
    let after = |phrase: &str| {
        let sentence = brief.split_once(phrase)?.1.split(['.', ';']).next()?;
        Some(sentence.split([' ', ',']).filter(|word| !word.is_empty()))
    };
    let mut targeting = serde_json::Map::new();
    let is_code = |word: &&str| word.len() == 2 && word.bytes().all(|it| it.is_ascii_uppercase());
    let places = after("only in ").into_iter().flatten();
    let places = places.filter(|word| !["the", "and", "or"].contains(word));
    let codes = places
        .take_while(is_code)
        .map(|it| if it == "UK" { "GB" } else { it });
    let countries = BTreeSet::from_iter(codes);
    if !countries.is_empty() {
        targeting.insert("geo_countries".into(), json!(countries));
    }
    let words: Vec<_> = after("only to people ages ")
        .into_iter()
        .flatten()
        .take(3)
        .collect();
    if let [min, "through" | "to", max] = words[..]
        && let (Ok(min @ ..=150), Ok(max @ ..=150)) = (min.parse::<u8>(), max.parse::<u8>())
    {
        let age = json!({"min": min, "max": max, "include_unknown": false});
        targeting.insert("demographics".into(), json!({"age": age}));
    }
    Some(targeting)
        .filter(|it| !it.is_empty())
        .and_then(|it| serde_json::from_value(it.into()).ok())
}

/// Drops the browsers that a product has no inventory on, and forecasts what is left.
pub(crate) fn adjust(offer: &mut Configuration) {
    let excluded = offer
        .targeting()
        .browser_exclude
        .clone()
        .unwrap_or_default();
    let unavailable = browser_inventory(&offer.product)["unavailable_families"].clone();
    let unavailable = unavailable
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let wanted: Vec<_> = unavailable
        .filter(|name| excluded.iter().all(|it| it.as_str() != *name))
        .collect();
    offer.remove_values(
        "browser",
        &wanted,
        "The product has no inventory on this browser.",
    );
    if check(Some(&offer.product), offer.targeting(), "").is_err() {
        return offer.withdraw();
    }
    let dimensions = json!(offer.targeting())
        .as_object()
        .map_or(0, |it| it.len());
    let currency = offer
        .product
        .pricing_options
        .iter()
        .find_map(|it| it.currency());
    offer.product.forecast = Some(Box::new(adcp!(DeliveryForecast {
        method: "estimate",
        currency: currency.unwrap_or("USD"),
        points: [{ metrics: { impressions: { mid: (UNTARGETED_IMPRESSIONS / (dimensions as f64).exp2()).floor() } } }],
    })));
}

/// Refuses what this seller can't run, beyond what the kit finds in the product's declarations.
pub(crate) fn check(
    product: Option<&Product>,
    targeting: &TargetingOverlay,
    place: &str,
) -> Result<(), AdcpError> {
    let inventory = product.map_or(&Value::Null, browser_inventory);
    let runs_on_a_platform = |browser: &str| {
        let known = inventory["platform_compatibility"][browser].as_array();
        let both = known.zip(targeting.device_platform.as_ref());
        both.is_none_or(|(known, wanted)| {
            wanted.iter().any(|it| known.contains(&it.as_str().into()))
        })
    };
    let mut browsers = targeting.browser.iter().flatten();
    if !browsers.all(|it| runs_on_a_platform(it.as_str())) {
        let message = "a browser doesn't run on any of the chosen platforms";
        return Err(refusal(
            ErrorCode::UnsupportedFeature,
            format!("{place}browser"),
            message,
        ));
    }
    // These lists live on other agents, which this seller doesn't call. A product that declares
    // them in its `overlay_support` has an ad server that does.
    if product.is_some_and(|it| it.overlay_support.is_some()) {
        return Ok(());
    }
    refuse_unsupported(
        place,
        &[
            ("property_list", targeting.property_list.is_some()),
            (
                "property_list_exclude",
                targeting.property_list_exclude.is_some(),
            ),
            ("collection_list", targeting.collection_list.is_some()),
            (
                "collection_list_exclude",
                targeting.collection_list_exclude.is_some(),
            ),
        ],
    )
}

/// A member of this seller's own, which a product in a catalog's file may have.
fn browser_inventory(product: &Product) -> &Value {
    product
        .extra
        .get("browser_inventory")
        .unwrap_or(&Value::Null)
}
