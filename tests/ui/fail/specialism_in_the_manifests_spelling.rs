use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(
    skills(about::get_adcp_capabilities),
    specialisms("sales_guaranteed"), // <- here
)]
struct Seller;

fn main() {
    let _ = Server::new(Seller);
}
