use adcp_a2a_runtime::prelude::*;

/// Sells inventory.
#[adcp_agent(
    skills("get_adcp_capabilities"), // <- here
)]
struct Seller;

fn main() {
    let _ = Server::new(Seller);
}
