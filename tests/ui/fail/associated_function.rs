use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities))]
struct Seller;

impl Seller {
    /// Finds inventory.
    #[adcp_skill]
    async fn get_products(
        _cx: Context<Self>, // <- here
        _request: GetProductsRequest,
    ) -> Result<GetProductsResponse, AdcpError> {
        todo!()
    }
}

fn main() {
    let _ = Server::new(Seller);
    let _ = Seller::get_products;
}
