use adcp_a2a_runtime::prelude::*;

/// Sells inventory.
#[adcp_agent(
    skills(get_adcp_capabilites),
)]
struct Seller;

/// Says what the agent supports.
#[adcp_skill]
async fn get_adcp_capabilites( // <- here
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
}
