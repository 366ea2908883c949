use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, create_media_buy))]
struct Seller;

/// Takes an order.
#[adcp_skill]
async fn create_media_buy(
    _request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    Ok(tasks::create_media_buy::Submitted::new("task-1").into()) // <- here
}

fn main() {
    let _ = Server::new(Seller);
    let _ = create_media_buy;
}
