//! A fixture holds only what a test cares about. Here it is made whole.

use std::collections::HashMap;
use std::sync::Mutex;

use adcp_types::validation::Schema;
use adcp_types::{AdcpError, ErrorCode, Payload, Product, Release};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::allowances::Allowances;
use super::params::{invalid_param, param, text_param};
use super::sparse::{fill, items};
use crate::engine::Call;
use crate::model::lock;

const PUBLISHER: &str = "sandbox.example";
const PRODUCTS_PER_CALLER: usize = 1000;

/// Something that a test wants to exist: its id, and those of its members that matter to the test.
#[derive(Debug)]
pub struct Seed {
    id: String,
    fixture: Value,
}

impl Seed {
    pub(super) fn read(call: &Call, id: &str, allowances: Allowances) -> Result<Self, AdcpError> {
        let mut fixture = Value::Object(fixture(call));
        allowances.repair_packages(&mut fixture);
        Ok(Self {
            id: text_param(call, id)?,
            fixture,
        })
    }

    /// The id to store it under.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// One member, such as `status`, if the fixture has it.
    ///
    /// # Errors
    ///
    /// `INVALID_PARAMS`, if the member is not a `T`.
    pub fn get<T: DeserializeOwned>(&self, member: &str) -> Result<Option<T>, AdcpError> {
        let value = self.fixture.get(member).map(T::deserialize).transpose();
        value.map_err(|cause| {
            invalid_param(
                &format!("fixture.{member}"),
                format_args!("is unusable: {cause}"),
            )
        })
    }
}

/// The fixtures of the products seeded so far, by principal and id, for their pricing options to join.
#[derive(Default)]
pub(super) struct Products(Mutex<HashMap<String, HashMap<String, Value>>>);

impl Products {
    pub(super) fn seed(&self, call: &Call, allowances: Allowances) -> Result<Product, AdcpError> {
        let id = text_param(call, "product_id")?;
        let mut fixture = Value::Object(fixture(call));
        fixture["product_id"] = id.as_str().into();
        allowances.repair_product(&mut fixture);
        let product = complete(fixture.clone())?;
        let mut callers = lock(&self.0);
        let seeded = callers.entry(call.principal().to_owned()).or_default();
        if seeded.len() >= PRODUCTS_PER_CALLER && !seeded.contains_key(&id) {
            return Err(invalid_param(
                "product_id",
                format_args!("is one more than the {PRODUCTS_PER_CALLER} that a caller may seed"),
            ));
        }
        seeded.insert(id, fixture);
        Ok(product)
    }

    pub(super) fn price(&self, call: &Call, allowances: Allowances) -> Result<Product, AdcpError> {
        let (product_id, id) = (
            text_param(call, "product_id")?,
            text_param(call, "pricing_option_id")?,
        );
        let mut callers = lock(&self.0);
        let Some(seeded) = callers
            .get_mut(call.principal())
            .and_then(|seeded| seeded.get_mut(&product_id))
        else {
            return Err(AdcpError::new(
                ErrorCode::ProductNotFound,
                "seed the product before its pricing options",
            ));
        };
        let mut option = Value::Object(fixture(call));

        let mut options = seeded["pricing_options"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        for id in [id.as_str()].into_iter().chain(allowances.second_id(&id)) {
            option["pricing_option_id"] = id.into();
            options.retain(|other| other["pricing_option_id"] != id);
            options.push(option.clone());
        }
        let mut priced = seeded.clone();
        priced["pricing_options"] = options.into();
        let product = complete(priced.clone())?;
        *seeded = priced;
        Ok(product)
    }
}

fn fixture(call: &Call) -> Map<String, Value> {
    param(call, "fixture")
        .as_object()
        .cloned()
        .unwrap_or_default()
}

fn complete(mut product: Value) -> Result<Product, AdcpError> {
    let id = product["product_id"].clone();
    if product.get("format_ids").is_none() {
        fill(
            &mut product,
            json!({"format_options": [{"format_kind": "image", "params": {"width": 300, "height": 250}}]}),
        );
    }
    fill(
        &mut product,
        json!({
            "name": id,
            "description": "A product for compliance tests.",
            "delivery_type": "non_guaranteed",
            "publisher_properties": [{"publisher_domain": PUBLISHER, "selection_type": "all"}],
            "pricing_options": [{"pricing_option_id": "default", "fixed_price": 10}],
            "reporting_capabilities": {},
        }),
    );
    fill(
        &mut product["reporting_capabilities"],
        json!({
            "available_reporting_frequencies": ["daily"],
            "expected_delay_minutes": 0,
            "timezone": "UTC",
            "supports_webhooks": false,
            "available_metrics": ["impressions", "spend"],
            "date_range_support": "date_range",
        }),
    );
    items(&mut product, "pricing_options")
        .for_each(|option| fill(option, json!({"pricing_model": "cpm", "currency": "USD"})));

    let unusable = |why: &dyn std::fmt::Display| {
        invalid_param("fixture", format_args!("makes no valid product: {why}"))
    };
    if let Some(schema) = Schema::file(Release::LATEST, "core/product.json") {
        schema
            .validate(&product)
            .map_err(|issues| unusable(&issues))?;
    }
    Product::from_json(&product).map_err(|issue| unusable(&issue.message()))
}
