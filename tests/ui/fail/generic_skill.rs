use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, get_products))]
struct Seller;

/// Finds inventory.
#[adcp_skill]
async fn get_products<A>( // <- here
    _cx: Context<A>,
    _request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
    let _ = get_products::<Seller>;
}
