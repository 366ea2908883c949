use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    name = "StreamHaus",
    skills(about::get_adcp_capabilities),
    name = "Stream Haus", // <- here
)]
struct Seller;

fn main() {
    let _ = Server::new(Seller);
}
