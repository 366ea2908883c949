//! The smallest sales agent. Run it with `cargo run -p example-minimal [ADDRESS]`.

use adcp_a2a_runtime::{prelude::*, types::Product};

/// Sells connected-TV inventory.
#[adcp_agent(name = "StreamHaus", skills(get_adcp_capabilities, get_products))]
struct Seller {
    catalog: Vec<Product>,
}

/// Says which AdCP protocols this agent serves.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["media_buy"],
    }))
}

/// Lists the inventory on sale.
#[adcp_skill(tags("ctv"))]
async fn get_products(
    cx: Context<Seller>,
    _: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    Ok(adcp!(GetProductsResponse {
        products: cx.catalog.clone(),
        cache_scope: "public",
    }))
}

#[tokio::main]
async fn main() -> Result<(), StartError> {
    let catalog = vec![adcp!(Product {
        product_id: "ctv_prime", name: "Prime-time CTV", description: "30-second spots in evening shows",
        delivery_type: "guaranteed",
        publisher_properties: [{ selection_type: "all", publisher_domain: "streamhaus.example" }],
        format_options: [{ format_kind: "video_hosted", params: {} }],
        pricing_options: [{ pricing_model: "cpm", pricing_option_id: "cpm_usd", currency: "USD", fixed_price: 28 }],
        reporting_capabilities: {
            available_reporting_frequencies: ["daily"], expected_delay_minutes: 60, timezone: "UTC",
            supports_webhooks: false, available_metrics: ["impressions"], date_range_support: "date_range",
        },
    })];
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:8080".into());
    Server::new(Seller { catalog }).serve(address).await
}
