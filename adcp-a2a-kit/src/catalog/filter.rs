//! A buyer's filters and criteria, whichever task brought them.

use std::collections::{BTreeSet, HashSet};

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::{FormatReference, Payload};
use chrono::Utc;
use serde_json::Value;

use super::facts::{self, Fact, Price, SHARED, fact};
use super::offer::{Offer, judge_by_terms};
use super::terms::WantedTerms;
use crate::formats;
use crate::json::{items, members, one_or_many, text};
use crate::refusals::refuse_unsupported;

pub(super) struct Filter {
    /// A product needs a fact from each set.
    any_of: Vec<HashSet<Fact>>,
    all_of: HashSet<Fact>,
    structures: Vec<&'static str>,
    currencies: HashSet<Fact>,
    /// A currency, and the most that the buyer will spend in it.
    budget: Option<(Fact, f64)>,
    features: Vec<String>,
    terms: WantedTerms,
}

impl Filter {
    /// `criteria` is the object at `place` that has the filters under `name`, beside the targeting.
    pub(super) fn read(criteria: &Value, place: &str, name: &str) -> Result<Self, AdcpError> {
        let (filters, filters_place) = (&criteria[name], &format!("{place}{name}."));
        let needs_evidence =
            filters["audience_evidence_requirements"]["requirement_mode"] == "required";
        let has = |member| (member, !filters[member].is_null());
        refuse_unsupported(
            filters_place,
            &[
                ("audience_evidence_requirements", needs_evidence),
                has("signal_targeting"),
                has("required_axe_integrations"),
            ],
        )?;
        let has_cap = !criteria["media_buy_frequency_cap"].is_null();
        refuse_unsupported(place, &[("media_buy_frequency_cap", has_cap)])?;

        let is_fixed = filters["is_fixed_price"].as_bool();
        let structures = ["fixed", "auction", "contingent"]
            .into_iter()
            .filter(|structure| {
                let listed = &filters["pricing_structures"];
                (listed.is_null() || items(listed).any(|it| it == structure))
                    && is_fixed.is_none_or(|is_fixed| {
                        *structure == if is_fixed { "fixed" } else { "auction" }
                    })
            });
        let (budget, currency) = (&filters["budget_range"], |code: &Value| fact(&[text(code)]));
        let features =
            members(&filters["required_features"]).filter(|(_, wanted)| **wanted == true);
        Ok(Self {
            any_of: alternatives(criteria, filters),
            all_of: requirements(criteria, filters),
            structures: structures.collect(),
            currencies: items(&filters["pricing_currencies"])
                .map(currency)
                .collect(),
            budget: budget
                .get("currency")
                .map(|code| (currency(code), budget["max"].as_f64().unwrap_or(f64::MAX))),
            features: features.map(|(name, _)| name.to_owned()).collect(),
            terms: WantedTerms::read(criteria, place, filters, filters_place)?,
        })
    }

    /// Those of the offers that are on sale now, and that the buyer wants.
    pub(super) fn select<'a>(
        &self,
        offers: impl Iterator<Item = &'a Offer>,
        features: &BTreeSet<String>,
    ) -> Vec<&'a Offer> {
        if !self.features.iter().all(|name| features.contains(name)) {
            return Vec::new();
        }
        let now = Utc::now();
        let mut has_terms = judge_by_terms(|product| self.terms.admit(product));
        let is_wanted = |offer: &&Offer| {
            !offer.has_expired(now)
                && self
                    .any_of
                    .iter()
                    .all(|set| offer.facts.iter().any(|it| set.contains(it)))
                && self
                    .all_of
                    .iter()
                    .all(|it| offer.facts.binary_search(it).is_ok())
                && offer.prices.iter().any(|price| self.admits_price(price))
                && (self.terms.is_empty() || has_terms(offer))
        };
        offers.filter(is_wanted).collect()
    }

    pub(super) fn admits_price(&self, price: &Price) -> bool {
        self.structures.contains(&price.structure)
            && (self.currencies.is_empty() || self.currencies.contains(&price.currency))
            && self.budget.is_none_or(|(currency, most)| {
                price.currency == currency && price.least_spend <= most
            })
    }
}

fn alternatives(criteria: &Value, filters: &Value) -> Vec<HashSet<Fact>> {
    let values = |name: &str, wanted: &Value| -> HashSet<Fact> {
        one_or_many(wanted)
            .iter()
            .map(|it| fact(&[name, text(it)]))
            .collect()
    };
    let mut sets: Vec<_> = SHARED
        .into_iter()
        .chain(["format_kinds"])
        .map(|name| values(name, &filters[name]))
        .collect();
    sets.push(values("product_id", &criteria["product_ids"]));
    let option = |it: &Value| {
        fact(&[
            "format_option",
            text(&it["publisher_domain"]),
            text(&it["format_option_id"]),
        ])
    };
    sets.push(items(&filters["format_option_refs"]).map(option).collect());
    let shapes = items(&filters["format_ids"]).filter_map(|id| {
        let option = formats::to_option(&FormatReference::from_json(id).ok()?, None)?.to_json();
        Some(facts::shape(&option, &option["params"]))
    });
    sets.push(
        items(&filters["format_ids"])
            .map(facts::named_format)
            .chain(shapes)
            .collect(),
    );
    sets.retain(|set| !set.is_empty());
    sets
}

fn requirements(criteria: &Value, filters: &Value) -> HashSet<Fact> {
    let metrics = items(&filters["required_metrics"]).map(|it| fact(&["metric", text(it)]));
    let vendors = items(&filters["required_vendor_metrics"])
        .map(|it| facts::vendor_metric(&it["vendor"]["domain"], &it["metric_id"]));
    let policies = items(&criteria["required_policies"]).chain(items(&criteria["policy_ids"]));
    let policies = policies.map(|it| fact(&["enforced_policies", text(it)]));
    let standard = (filters["standard_formats_only"] == true).then(|| fact(&["standard_format"]));
    metrics
        .chain(vendors)
        .chain(policies)
        .chain(standard)
        .collect()
}
