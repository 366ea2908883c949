//! A literal draws no lint, and leans on no name that a user may have taken.

#![forbid(warnings, unused, deprecated, nonstandard_style, rust_2018_idioms, future_incompatible)]
#![forbid(unused_qualifications, unused_results, redundant_imports, trivial_numeric_casts)]
#![no_implicit_prelude]

use ::adcp_a2a_runtime as runtime;
use ::core::option::Option;

/// Takes a name from the standard prelude.
pub struct Box;
/// Takes another.
pub struct Some;
/// Takes the name of a type that the literal holds.
pub struct PricingOption;

fn main() {
    let (price, floor) = (28, Option::Some(2.5));
    let _option = runtime::adcp!(runtime::types::PricingOption {
        pricing_model: "cpm",
        pricing_option_id: ("usd"),
        currency: if price > 9 { "USD" } else { "EUR" },
        fixed_price: price,
        floor_price?: floor,
        price_guidance: { p50: 3 },
        "x_brand": runtime::adcp!(runtime::types::BrandReference { domain: "a.example" }).domain,
        "x_more": { list: [1, price], empty: {} },
    });
}
