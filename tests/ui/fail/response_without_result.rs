use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, get_products))]
struct Seller;

/// Finds inventory.
#[adcp_skill]
async fn get_products(
    _cx: Context<Seller>,
    _request: GetProductsRequest,
) -> GetProductsResponse { // <- here
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
    let _ = get_products;
}
