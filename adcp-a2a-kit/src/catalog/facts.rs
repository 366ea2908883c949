//! What filters ask about a product, as a few numbers, so that a search parses no product.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::json::{items, one_or_many, text};

/// A product and a filter both have these members, and match if they share a value.
pub(super) const SHARED: [&str; 7] = [
    "delivery_type",
    "exclusivity",
    "channels",
    "video_placement_types",
    "audio_distribution_types",
    "sponsored_placement_types",
    "social_placement_surfaces",
];

/// A metric that is reported as a group, and the members that this promises.
const METRIC_GROUPS: [(&str, [&str; 4]); 2] = [
    (
        "viewability",
        [
            "viewable_rate",
            "viewable_impressions",
            "measurable_impressions",
            "viewed_seconds",
        ],
    ),
    (
        "quartile_data",
        ["quartile_25", "quartile_50", "quartile_75", "quartile_100"],
    ),
];

/// A hash of something that is true of a product, such as `["channels", "ctv"]`.
pub(super) type Fact = u64;

pub(super) fn fact(parts: &[&str]) -> Fact {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// Agents' URLs are compared without regard to case or a final slash.
pub(super) fn named_format(id: &Value) -> Fact {
    let agent = text(&id["agent_url"]).trim_end_matches('/').to_lowercase();
    fact(&["format_id", &agent, text(&id["id"])])
}

/// A kind of format with its size and length, by which a name finds options that don't link to it.
pub(super) fn shape(option: &Value, size: &Value) -> Fact {
    let length = &option["params"]["duration_ms_exact"];
    let [width, height, length] = [&size["width"], &size["height"], length].map(Value::to_string);
    fact(&[
        "shape",
        text(&option["format_kind"]),
        &width,
        &height,
        &length,
    ])
}

/// Either part may be empty, which stands for any.
pub(super) fn vendor_metric(domain: &Value, id: &Value) -> Fact {
    fact(&["vendor_metric", text(domain), text(id)])
}

/// The product's facts, sorted.
pub(super) fn of(product: &Value) -> Box<[Fact]> {
    let mut facts = Vec::new();
    for member in SHARED
        .into_iter()
        .chain(["product_id", "enforced_policies"])
    {
        let values = one_or_many(&product[member]).iter();
        facts.extend(values.map(|value| fact(&[member, text(value)])));
    }
    facts.extend(items(&product["format_ids"]).map(named_format));
    for option in items(&product["format_options"]) {
        facts.push(fact(&["format_kinds", text(&option["format_kind"])]));
        facts.extend((option["format_kind"] != "custom").then(|| fact(&["standard_format"])));
        facts.extend(items(&option["v1_format_ref"]).map(named_format));
        let sizes = items(&option["params"]["sizes"]).chain([&option["params"]]);
        facts.extend(sizes.map(|size| shape(option, size)));
        if let Some(id) = option["format_option_id"].as_str() {
            let publishers = ["", text(&option["publisher_domain"])];
            facts.extend(publishers.map(|domain| fact(&["format_option", domain, id])));
        }
    }
    let reporting = &product["reporting_capabilities"];
    // Every product reports these two, whether it says so or not.
    let metrics = items(&reporting["available_metrics"])
        .map(text)
        .chain(["impressions", "spend"]);
    for metric in metrics {
        let group = METRIC_GROUPS.iter().filter(|(group, _)| *group == metric);
        let names = group.flat_map(|(_, members)| *members).chain([metric]);
        facts.extend(names.map(|name| fact(&["metric", name])));
    }
    for metric in items(&reporting["vendor_metrics"]) {
        let (domain, id, any) = (
            &metric["vendor"]["domain"],
            &metric["metric_id"],
            &Value::Null,
        );
        facts.extend(
            [(domain, id), (domain, any), (any, id)].map(|(domain, id)| vendor_metric(domain, id)),
        );
    }
    sorted(facts)
}

pub(super) fn sorted<T: Ord>(mut all: Vec<T>) -> Box<[T]> {
    all.sort_unstable();
    all.dedup();
    all.into()
}

/// One pricing option, as filters see it.
#[derive(Debug)]
pub(super) struct Price {
    pub(super) structure: &'static str,
    pub(super) currency: Fact,
    pub(super) least_spend: f64,
}

impl Price {
    pub(super) fn of(option: &Value) -> Self {
        let structure = if option["pricing_model"] == "revenue_share" {
            "contingent"
        } else if option["fixed_price"].is_number() {
            "fixed"
        } else {
            "auction"
        };
        Self {
            structure,
            currency: fact(&[text(&option["currency"])]),
            least_spend: option["min_spend_per_package"].as_f64().unwrap_or_default(),
        }
    }
}
