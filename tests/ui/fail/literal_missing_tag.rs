use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> PricingOption {
    adcp!(PricingOption { // <- here
        pricing_option_id: "usd",
        currency: "USD",
    })
}

fn main() {}
