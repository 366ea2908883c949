//! `bench-unpaged ADDRESS CATALOG`: an agent that builds its whole catalog anew for each answer.
//!
//! It measures the plain path, so it must not use values that were checked beforehand.

use std::error::Error;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use adcp_a2a_runtime::{Limits, serde_json};

/// Answers with its whole catalog.
#[adcp_agent(name = "Unpaged", skills(get_adcp_capabilities, get_products))]
struct Unpaged {
    catalog: Vec<Product>,
}

/// Says that this agent sells media.
#[adcp_skill]
fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(GetAdcpCapabilitiesResponse::for_protocols([
        CapabilitiesSupportedProtocol::MediaBuy,
    ]))
}

/// Lists every product.
#[adcp_skill]
async fn get_products(
    cx: Context<Unpaged>,
    _: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    let response =
        GetProductsResponse::new().with_cache_scope(GetProductsResponseCacheScope::Public);
    Ok(response.with_products(cx.catalog.clone()))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, catalog] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bench-unpaged ADDRESS CATALOG".into());
    };
    let catalog = serde_json::from_slice(&std::fs::read(catalog)?)?;
    let mut limits = Limits::default();
    limits.rate_per_caller = None;
    let server = Server::new(Unpaged { catalog }).bearer_token("bench", "bench-token-0123456789-0");
    Ok(server.limits(limits).serve(address.as_str()).await?)
}
