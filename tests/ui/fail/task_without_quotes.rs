use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, find))]
struct Seller;

/// Finds inventory.
#[adcp_skill(task = get_products)] // <- here
async fn find(
    _cx: Context<Seller>,
    _request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
    let _ = find;
}
