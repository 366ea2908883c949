use adcp_a2a_runtime::prelude::*;

/// Sells inventory.
#[adcp_skill] // <- here
struct Seller;

fn main() {
    let _ = Seller;
}
