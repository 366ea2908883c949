use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    skills(
        about::get_adcp_capabilities,
        get_products,
        search, // <- here
    ),
)]
struct Seller;

/// Finds inventory.
#[adcp_skill]
async fn get_products(_: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

/// Finds inventory.
#[adcp_skill(task = "get_products")]
async fn search(_: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
}
