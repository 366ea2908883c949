use adcp_a2a_runtime::prelude::*;

/// Sells inventory.
#[adcp_agent(
    skills(get_products), // <- here
)]
struct Seller;

/// Finds inventory.
#[adcp_skill]
async fn get_products(_: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
}
