use adcp_a2a_runtime::prelude::*;

/// Sells inventory.
#[adcp_agent(
    name = "StreamHaus",
)]
struct Seller; // <- here

fn main() {
    let _ = Server::new(Seller);
}
