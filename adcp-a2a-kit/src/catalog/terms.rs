//! The filters that need a product's JSON. Few requests have one, and most products share their
//! terms, so each distinct set of terms is judged once in a search.

use std::collections::BTreeSet;

use adcp_a2a_runtime::AdcpError;
use serde_json::Value;

use super::facts::{Fact, fact};
use crate::json::{items, members, text};
use crate::refusals::check_at_most;
use crate::targeting::{Demands, contains, supports};

const MEMBERS: [&str; 9] = [
    "demographic_targeting",
    "overlay_support",
    "media_buy_support",
    "placements",
    "performance_standards",
    "trusted_match",
    "audience_activation",
    "signal_targeting_options",
    "signal_targeting_rules",
];
/// Each is tried against every product, so it must be short.
const LARGEST_FILTER: usize = 16 << 10;

/// The same for products with the same terms.
pub(super) fn key(product: &Value) -> Fact {
    let terms = MEMBERS.map(|member| product[member].to_string());
    fact(&terms.each_ref().map(String::as_str))
}

pub(super) struct WantedTerms {
    targeting: Demands,
    overlay_support: Value,
    media_buy_support: Value,
    standards: Value,
    trusted_match: Value,
    activation_methods: Value,
    currencies: BTreeSet<String>,
}

impl WantedTerms {
    /// `criteria` holds the request's targeting, and `place` is its path.
    pub(super) fn read(
        criteria: &Value,
        place: &str,
        filters: &Value,
        filters_place: &str,
    ) -> Result<Self, AdcpError> {
        let short = |holder: &Value, place: &str, name: &str| {
            if holder[name].is_null() {
                return Ok(Value::Null);
            }
            let (field, bytes) = (format!("{place}{name}"), holder[name].to_string().len());
            check_at_most(&field, bytes, LARGEST_FILTER, "bytes").map(|()| holder[name].clone())
        };
        Ok(Self {
            targeting: Demands::of(&criteria["targeting_overlay"]),
            overlay_support: short(criteria, place, "required_overlay_support")?,
            media_buy_support: short(criteria, place, "required_media_buy_support")?,
            standards: short(filters, filters_place, "required_performance_standards")?,
            trusted_match: short(filters, filters_place, "trusted_match")?,
            activation_methods: short(filters, filters_place, "audience_activation_methods")?,
            currencies: items(&filters["pricing_currencies"])
                .map(|it| text(it).to_owned())
                .collect(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        let filters = [
            &self.overlay_support,
            &self.media_buy_support,
            &self.standards,
            &self.trusted_match,
            &self.activation_methods,
        ];
        self.targeting.is_empty()
            && self.currencies.is_empty()
            && filters.iter().all(|it| it.is_null())
    }

    pub(super) fn admit(&self, product: &Value) -> bool {
        let methods = items(&product["audience_activation"]["methods"]);
        let standards = items(&product["performance_standards"]);
        self.targeting.are_met_by(product)
            && supports(&product["overlay_support"], &self.overlay_support)
            && supports(&product["media_buy_support"], &self.media_buy_support)
            && items(&self.standards).all(|wanted| standards.clone().any(|it| meets(it, wanted)))
            && self.has_trusted_match(&product["trusted_match"])
            && any(&self.activation_methods, |wanted| {
                methods.clone().any(|it| activates(it, wanted))
            })
            && (self.currencies.is_empty() || self.can_pay_for_signals(product))
    }

    fn has_trusted_match(&self, offered: &Value) -> bool {
        let wanted = &self.trusted_match;
        let default_types = Value::from(["activation"]);
        let types = items(offered.get("response_types").unwrap_or(&default_types));
        (wanted.is_null() || offered.is_object())
            && any(&wanted["response_types"], |wanted| {
                types.as_slice().contains(wanted)
            })
            && any(&wanted["providers"], |wanted| {
                items(&offered["providers"]).any(|it| contains(it, wanted))
            })
    }

    /// Whether the signals that come with the product, or must be chosen, are free or have a price
    /// in one of the buyer's currencies.
    fn can_pay_for_signals(&self, product: &Value) -> bool {
        let (rules, signals) = (
            &product["signal_targeting_rules"],
            items(&product["signal_targeting_options"]),
        );
        let is_payable = |signal: &&Value| {
            any(&signal["pricing_options"], |price| {
                self.currencies.contains(text(&price["currency"]))
            })
        };
        let holds = |rule: &Value, signals: Vec<&Value>| match text(&rule["selection_mode"]) {
            "fixed" => signals
                .iter()
                .all(|it| it["default_selected"] != true || is_payable(it)),
            // Without signals of its own, a product takes those of `get_signals`.
            "required" if !signals.is_empty() => {
                let least = rule["min_selected_signals"].as_u64().unwrap_or(1);
                signals.into_iter().filter(is_payable).count() as u64 >= least
            }
            _ => true,
        };
        let groups = items(&rules["selection_group_rules"])
            .filter(|rule| rule["selection_mode"].is_string());
        let is_under =
            |signal: &Value, rule: &Value| signal["selection_group"] == rule["selection_group"];
        let others = signals
            .clone()
            .filter(|it| !groups.clone().any(|rule| is_under(it, rule)));
        holds(rules, others.collect())
            && groups.clone().all(|rule| {
                holds(
                    rule,
                    signals.clone().filter(|it| is_under(it, rule)).collect(),
                )
            })
    }
}

/// A list that is absent asks for nothing.
fn any(list: &Value, is_met: impl FnMut(&Value) -> bool) -> bool {
    list.is_null() || items(list).any(is_met)
}

fn meets(offered: &Value, wanted: &Value) -> bool {
    let (promised, asked) = (offered["threshold"].as_f64(), wanted["threshold"].as_f64());
    // Invalid traffic is the one rate that is better when lower.
    let is_enough = if wanted["metric"] == "ivt" {
        promised <= asked
    } else {
        promised >= asked
    };
    let agrees = |path: &&str| {
        wanted
            .pointer(path)
            .is_none_or(|it| offered.pointer(path) == Some(it))
    };
    is_enough
        && ["/metric", "/standard", "/vendor/domain"]
            .iter()
            .all(agrees)
}

fn activates(offered: &Value, wanted: &Value) -> bool {
    members(wanted).all(|(name, wanted)| match name {
        "directions" => any(&offered[name], |direction| {
            items(wanted).any(|it| it == direction)
        }),
        _ => contains(&offered[name], wanted),
    })
}
