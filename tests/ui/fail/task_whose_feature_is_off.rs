use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, get_signals))]
struct Seller;

/// Finds signals.
#[adcp_skill]
async fn get_signals( // <- here
    _request: GetSignalsRequest,
) -> Result<GetSignalsResponse, AdcpError> {
    Ok(GetSignalsResponse::new())
}

fn main() {
    let _ = Server::new(Seller);
    let _ = get_signals;
}
