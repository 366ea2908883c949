use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    url = "https://ads.example/?tenant=1", // <- here
    skills(about::get_adcp_capabilities),
)]
struct Seller;

fn main() {
    let _ = Server::new(Seller);
}
