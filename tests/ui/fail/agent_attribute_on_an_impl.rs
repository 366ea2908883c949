use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

struct Seller;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities))] // <- here
impl Seller {}

fn main() {
    let _ = Server::new(Seller);
}
