use adcp_a2a_runtime::{prelude::*, types::*};

type Offer = CpmPricingOption;

pub fn build() -> Offer {
    adcp!(Offer { // <- here
        pricing_option_id: "usd",
        currency: "USD",
    })
}

fn main() {}
