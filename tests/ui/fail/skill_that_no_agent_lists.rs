// A warning, were it not denied.
#![deny(dead_code)]

use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    skills(about::get_adcp_capabilities),
)]
struct Seller;

/// Finds inventory.
#[adcp_skill]
async fn get_products(_: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> { // <- here
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
}
