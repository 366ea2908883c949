use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    skills(
        about::get_adcp_capabilities,
        get_products, // <- here
    ),
)]
struct Seller;

/// Makes creatives.
#[adcp_agent(skills(about::get_adcp_capabilities))]
struct Studio;

/// Finds inventory.
#[adcp_skill]
async fn get_products(
    _cx: Context<Studio>,
    _request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
}
