use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: "usd",
        currency: "USD",
        fixed_price: 6,
        "fixed_price": 900, // <- here
    })
}

fn main() {}
