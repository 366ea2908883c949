use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(price: f64) -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: "usd",
        currency: "USD",
        fixed_price?: price, // <- here
    })
}

fn main() {}
