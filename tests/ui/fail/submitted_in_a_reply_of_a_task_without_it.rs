use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, get_media_buys))]
struct Seller;

/// Lists buys.
#[adcp_skill]
async fn get_media_buys(
    _request: GetMediaBuysRequest,
) -> Result<Reply<tasks::GetMediaBuys>, AdcpError> {
    Ok(Submitted::external().into()) // <- here
}

fn main() {
    let _ = Server::new(Seller);
    let _ = get_media_buys;
}
