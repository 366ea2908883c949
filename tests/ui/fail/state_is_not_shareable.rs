use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    skills(about::get_adcp_capabilities, get_products),
)]
struct Seller { // <- here
    calls: std::cell::Cell<u32>,
}

/// Finds inventory. rustc repeats the error for each skill that takes the state.
#[adcp_skill]
async fn get_products(
    _cx: Context<Seller>, // <- here
    _request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller { calls: 0.into() });
}
