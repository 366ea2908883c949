use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities))]
struct Seller<Store>(Store); // <- here

fn main() {
    let _ = Server::new(Seller(()));
}
