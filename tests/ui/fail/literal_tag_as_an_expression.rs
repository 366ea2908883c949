use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(model: &str) -> PricingOption {
    adcp!(PricingOption {
        pricing_model: model, // <- here
        pricing_option_id: "usd",
        currency: "USD",
    })
}

fn main() {}
