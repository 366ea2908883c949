//! AdCP's types inside the user's own: in a custom skill, and in a vendor's member of `ext`.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{BrandReference, Payload, Product};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{get_adcp_capabilities, serve};

/// Has tasks that take and give AdCP's types.
#[adcp_agent(skills(get_adcp_capabilities, acme_rename, acme_brand))]
struct Seller;

#[derive(Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
struct Offer {
    product: Product,
}

#[derive(Deserialize, JsonSchema)]
struct Renaming {
    product: Product,
    drop_formats: bool,
}

/// Renames a product, and may spoil it.
#[adcp_skill(custom)]
async fn acme_rename(renaming: Renaming) -> Result<Offer, AdcpError> {
    let mut product = renaming.product;
    product.name = "Renamed".to_owned();
    product.format_options.take_if(|_| renaming.drop_formats);
    Ok(Offer { product })
}

/// Takes a closed type of AdCP's as its whole request.
#[adcp_skill(custom)]
async fn acme_brand(brand: BrandReference) -> Result<BrandReference, AdcpError> {
    Ok(brand)
}

fn product() -> Value {
    json!({
        "product_id": "sports",
        "name": "Sports",
        "description": "Spots in live matches.",
        "delivery_type": "guaranteed",
        "publisher_properties": [{"selection_type": "all", "publisher_domain": "a.example"}],
        "format_options": [{"format_kind": "video_hosted", "params": {}}],
        "pricing_options": [{"pricing_model": "cpm", "pricing_option_id": "p", "currency": "USD"}],
        "reporting_capabilities": {
            "available_reporting_frequencies": ["daily"],
            "expected_delay_minutes": 60,
            "timezone": "UTC",
            "supports_webhooks": false,
            "available_metrics": ["impressions"],
            "date_range_support": "date_range",
        },
    })
}

#[tokio::test]
async fn a_custom_skill_holds_a_product_to_its_whole_schema() {
    let (agent, _database) = serve(Server::new(Seller)).await;
    let rename = |product: Value, drop_formats: bool| {
        agent.call(
            "acme_rename",
            json!({"product": product, "drop_formats": drop_formats}),
        )
    };
    let mut renamed = product();
    renamed["name"] = "Renamed".into();
    assert_eq!(rename(product(), false).await["product"], renamed);

    let mut wrong = product();
    wrong["pricing_options"][0]["currency"] = "usd".into();
    let refused = rename(wrong, false).await;
    let pointer = &refused["adcp_error"]["issues"][0]["pointer"];
    assert_eq!(pointer, "/product/pricing_options/0/currency", "{refused}");

    let spoilt = rename(product(), true).await;
    assert!(
        spoilt["adcp_error"].is_object() && spoilt.get("product").is_none(),
        "{spoilt}"
    );
}

#[tokio::test]
async fn a_closed_type_of_adcps_can_be_a_whole_request_and_response() {
    let (agent, _database) = serve(Server::new(Seller)).await;
    let request = json!({"domain": "acme.example", "context": {"trace": 7}});
    let answer = agent.call("acme_brand", request).await;
    assert_eq!(answer["domain"], "acme.example", "{answer}");
}

#[test]
fn an_ext_holds_a_product_to_its_whole_schema() {
    let mut offer = Offer {
        product: Product::from_json(&product()).unwrap(),
    };
    let mut request = GetAdcpCapabilitiesRequest::new();
    request.ext.set_vendor("acme", &offer).unwrap();
    assert_eq!(request.ext.vendor("acme").unwrap().as_ref(), Some(&offer));

    offer.product.format_options = None;
    assert!(request.ext.set_vendor("acme", &offer).is_err());

    request.ext.as_mut().unwrap()["acme"]["product"]["pricing_options"] = json!([]);
    let refused = request.ext.vendor::<Offer>("acme").unwrap_err();
    assert_eq!(refused.field(), Some("ext.acme.product.pricing_options"));
}
