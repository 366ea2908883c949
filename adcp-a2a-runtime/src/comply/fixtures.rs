//! The runner's fixtures hold only what a test cares about, and a few use words that AdCP's
//! schemas don't have. Here they are made whole.

use std::collections::HashMap;
use std::sync::Mutex;

use adcp_types::validation::Schema;
use adcp_types::{AdcpError, ErrorCode, MediaChannel, Payload, Product, Release};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::params::{invalid_param, param, text_param};
use crate::engine::Call;
use crate::model::lock;

const PUBLISHER: &str = "sandbox.example";
const FORMAT_AGENT: &str = "https://creative.adcontextprotocol.org";
const DEFAULT_OPTION: &str = "default";
/// The runner seeds a pricing option under this id, and then buys it as [`DEFAULT_OPTION`].
const PLACEHOLDER_OPTION: &str = "test-pricing";
const PRODUCTS_PER_CALLER: usize = 1000;

/// Something that a test wants to exist: its id, and those of its members that matter to the test.
#[derive(Debug)]
pub struct Seed {
    id: String,
    fixture: Value,
}

impl Seed {
    pub(super) fn read(call: &Call, id: &str) -> Result<Self, AdcpError> {
        let mut fixture = Value::Object(fixture(call));
        for package in items(&mut fixture, "packages") {
            for assignment in
                items(package, "creative_assignments").filter(|assignment| assignment.is_string())
            {
                *assignment = json!({"creative_id": assignment});
            }
        }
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
    pub(super) fn seed(&self, call: &Call) -> Result<Product, AdcpError> {
        let id = text_param(call, "product_id")?;
        let mut fixture = Value::Object(fixture(call));
        fixture["product_id"] = id.as_str().into();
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

    pub(super) fn price(&self, call: &Call) -> Result<Product, AdcpError> {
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
        let alias = (id == PLACEHOLDER_OPTION).then_some(DEFAULT_OPTION);
        for id in [id.as_str()].into_iter().chain(alias) {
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
            "publisher_properties": [{"publisher_domain": PUBLISHER}],
            "pricing_options": [{"pricing_option_id": DEFAULT_OPTION, "fixed_price": 10}],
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
    items(&mut product, "publisher_properties")
        .for_each(|selector| fill(selector, json!({"selection_type": "all"})));
    items(&mut product, "pricing_options")
        .for_each(|option| fill(option, json!({"pricing_model": "cpm", "currency": "USD"})));
    items(&mut product, "format_ids")
        .for_each(|format| fill(format, json!({"agent_url": FORMAT_AGENT})));
    items(&mut product, "format_options").for_each(|format| fill(format, json!({"params": {}})));
    if let Some(Value::Array(channels)) = product.get_mut("channels") {
        let named = |name: &str| {
            if name == "video" {
                Some(MediaChannel::Olv)
            } else {
                name.parse().ok()
            }
        };
        let wanted: Vec<_> = channels
            .iter()
            .filter_map(|channel| named(channel.as_str()?))
            .collect();
        *channels = MediaChannel::ALL
            .iter()
            .filter(|channel| wanted.contains(channel))
            .map(|channel| channel.as_str().into())
            .collect();
    }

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

/// Gives an object the members that it lacks.
fn fill(object: &mut Value, defaults: Value) {
    if let (Value::Object(members), Value::Object(defaults)) = (object, defaults) {
        for (name, default) in defaults {
            members.entry(name).or_insert(default);
        }
    }
}

fn items<'a>(object: &'a mut Value, member: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object
        .get_mut(member)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}
