use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: "usd",
        currency: "USD",
        fixed_price: "28", // <- here
    })
}

fn main() {}
