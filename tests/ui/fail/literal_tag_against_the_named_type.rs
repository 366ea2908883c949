use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_model: "cpc", // <- here
        pricing_option_id: "usd",
        currency: "USD",
    })
}

fn main() {}
