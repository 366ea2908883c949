use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    skills(about::get_adcp_capabilities),
    specialisms("signed-requests", "signed-requests"), // <- here
)]
struct Seller;

fn main() {
    let _ = Server::new(Seller);
}
