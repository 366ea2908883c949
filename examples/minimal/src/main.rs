//! The smallest sales agent. Run it with `cargo run -p example-minimal [ADDRESS]`.

use adcp_a2a_runtime::{prelude::*, types::*};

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
    let protocols = [CapabilitiesSupportedProtocol::MediaBuy];
    Ok(GetAdcpCapabilitiesResponse::for_protocols(protocols))
}

/// Lists the inventory on sale.
#[adcp_skill(tags("ctv"))]
async fn get_products(
    cx: Context<Seller>,
    _: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    let response = GetProductsResponse::new().with_products(cx.catalog.clone());
    Ok(response.with_cache_scope(GetProductsResponseCacheScope::Public))
}

#[tokio::main]
async fn main() -> Result<(), StartError> {
    use {AvailableMetric::*, ReportingCapabilitiesDateRangeSupport::*, ReportingFrequency::*};
    let sites = PublisherPropertySelectorAll::new().with_publisher_domain("streamhaus.example");
    let price = CpmPricingOption::new("cpm_usd", "USD").with_fixed_price(28.0);
    let reports = ReportingCapabilities::new([Daily], 60, "UTC", false, [Impressions], DateRange);
    let video = ProductFormatDeclarationVideoHosted::new(CanonicalFormatHostedVideo::new());
    #[rustfmt::skip]
    let product = Product::new("ctv_prime", "Prime-time CTV", "30-second spots in evening shows",
        [sites.into()], DeliveryType::Guaranteed, [price.into()], reports);
    let catalog = vec![product.with_format_options([video.into()])];

    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:8080".into());
    Server::new(Seller { catalog }).serve(address).await
}
