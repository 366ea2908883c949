//! Runs the expansion in this process, which needs none of the generated types compiled.

mod corpus;
mod files;
mod messages;
mod payloads;
mod snapshots;

use proc_macro2::TokenStream;

/// The expansion of `adcp!(literal)`, or its errors.
fn expand(literal: &str) -> Result<TokenStream, Vec<String>> {
    let input = format!("::adcp_a2a_runtime, {literal}").parse().unwrap();
    adcp_a2a_literal::expand(input, |_| true).map_err(messages)
}

fn messages(refusal: adcp_a2a_literal::Refusal) -> Vec<String> {
    refusal
        .errors
        .into_iter()
        .map(|error| error.to_string())
        .collect()
}
