use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(other: CpmPricingOption) -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: "usd",
        currency: "USD",
        ..other // <- here
    })
}

fn main() {}
