//! One product while it is fitted to a buyer's targeting.

use std::sync::Arc;

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::{Payload, Product, TargetingOverlay};
use serde_json::{Value, json};

use super::id;
use crate::json::{self, items, text, typed};
use crate::targeting::{self, Demands, ages};

/// Targeting in the forms that each product of an answer needs.
#[derive(Debug)]
pub(super) struct Wanted {
    pub(super) json: Value,
    pub(super) text: String,
    pub(super) digest: String,
    typed: TargetingOverlay,
    demands: Demands,
    /// The dimensions that came from the brief. AdCP allows no counteroffer to those.
    firm: Vec<String>,
}

impl Wanted {
    pub(super) fn new(json: Value, firm: Vec<String>) -> Result<Arc<Self>, AdcpError> {
        let text = json.to_string();
        Ok(Arc::new(Self {
            digest: id::digest(&text),
            typed: typed(json.clone())?,
            demands: Demands::of(&json),
            json,
            text,
            firm,
        }))
    }

    /// Whether a product can run these ages, or a part of them that it may offer in their place.
    pub(super) fn ages_suit(&self, product: &Value) -> bool {
        let mut ages = json!({
            "demographics": self.json["demographics"],
            "age_restriction": self.json["age_restriction"],
        });
        if let Some(range) = self.narrowed_ages(product) {
            ages["demographics"]["age"] = range;
        }
        Demands::of(&json::without_nulls(ages)).are_met_by(product)
    }

    fn narrowed_ages(&self, product: &Value) -> Option<Value> {
        ages::narrowed(&ages::ability(product), &self.json["demographics"]["age"])
            .filter(|_| !self.firm.iter().any(|it| it == "demographics"))
    }
}

/// A product that is about to be offered with a buyer's targeting bound to it.
#[derive(Debug)]
pub struct Configuration {
    /// A copy of the listed product, on which to set the `forecast` for this targeting.
    pub product: Product,
    wanted: Arc<Wanted>,
    modifications: Vec<Value>,
    is_withdrawn: bool,
}

impl Configuration {
    pub(super) fn new(product: Product, wanted: &Arc<Wanted>) -> Self {
        let ages = wanted.narrowed_ages(&targeting::terms_of(&product));
        let mut configuration = Self {
            product,
            wanted: Arc::clone(wanted),
            modifications: Vec::new(),
            is_withdrawn: false,
        };
        if let Some(applied) = ages {
            configuration.modify(json!({
                "operation": "replace",
                "path": "/demographics/age",
                "applied": applied,
                "reason": "This is the widest part of the requested ages that the product can run exactly.",
            }));
        }
        configuration
    }

    /// The targeting that a buyer accepts by buying this product.
    pub fn targeting(&self) -> &TargetingOverlay {
        &self.wanted.typed
    }

    /// Takes values out of a dimension that is a list of words, such as `browser` or
    /// `geo_countries`, and tells the buyer why. The product is withdrawn if none would be left,
    /// or if the brief demanded them.
    pub fn remove_values(&mut self, dimension: &str, values: &[&str], reason: &str) {
        let (removed, kept): (Vec<_>, Vec<_>) =
            items(&self.wanted.json[dimension]).partition(|it| values.contains(&text(it)));
        if removed.is_empty() {
            return;
        }
        if kept.is_empty() || self.wanted.firm.iter().any(|it| it == dimension) {
            return self.withdraw();
        }
        let mut removed: Vec<_> = removed.into_iter().map(text).collect();
        removed.sort_unstable();
        removed.dedup();
        self.modify(json!({
            "operation": "remove_values",
            "path": format!("/{dimension}"),
            "values": removed,
            "reason": reason,
        }));
    }

    /// Leaves the product out of the answer.
    pub fn withdraw(&mut self) {
        self.is_withdrawn = true;
    }

    fn modify(&mut self, modification: Value) {
        let mut targeting = self.wanted.json.clone();
        apply(&modification, &mut targeting);
        self.modifications.push(modification);
        match Wanted::new(targeting, self.wanted.firm.clone()) {
            Ok(wanted) => self.wanted = wanted,
            Err(_) => self.withdraw(),
        }
    }

    /// The product with its changes disclosed, if it can run what is left of the targeting.
    pub(super) fn finish(self) -> Result<Option<Product>, AdcpError> {
        let mut product = self.product;
        let terms = targeting::terms_of(&product);
        if self.is_withdrawn || !self.wanted.demands.are_met_by(&terms) {
            return Ok(None);
        }
        product.is_custom = Some(true);
        product.targeting_resolution = (!self.modifications.is_empty())
            .then(|| typed(json!({"modifications": self.modifications})))
            .transpose()?;
        Ok(Some(product))
    }
}

/// The targeting that is bound to a product which was configured for the `requested` one.
pub(super) fn bound_targeting(product: &Product, mut requested: Value) -> Value {
    if let Some(resolution) = &product.targeting_resolution {
        for modification in items(&resolution.to_json()["modifications"]) {
            apply(modification, &mut requested);
        }
    }
    requested
}

fn apply(modification: &Value, targeting: &mut Value) {
    match targeting.pointer_mut(text(&modification["path"])) {
        Some(value) if modification["operation"] == "replace" => {
            value.clone_from(&modification["applied"]);
        }
        Some(Value::Array(values)) => {
            values.retain(|value| items(&modification["values"]).all(|it| it != value));
        }
        _ => {}
    }
}
