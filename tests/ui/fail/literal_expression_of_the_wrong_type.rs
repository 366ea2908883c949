use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(price: &str) -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: "usd",
        currency: "USD",
        fixed_price: price.trim().to_owned(), // <- here
    })
}

fn main() {}
