use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> Vec<PricingOption> {
    include_adcp!(Vec<PricingOption>, "prices.json") // <- here
}

fn main() {}
