//! Expansions draw no lint, need no `allow`, and lean on no name that a user may have taken.

#![forbid(warnings, unused, nonstandard_style, rust_2018_idioms, future_incompatible, unsafe_code)]
#![forbid(missing_docs, missing_debug_implementations, missing_copy_implementations)]
#![forbid(unreachable_pub, unnameable_types, unused_qualifications, unused_results, trivial_casts)]
#![forbid(unused_import_braces, unused_lifetimes, redundant_imports, trivial_numeric_casts)]
#![no_implicit_prelude]

use ::adcp_a2a_runtime::prelude as adcp;

/// Takes a name from the standard prelude.
#[derive(Clone, Copy, Debug)]
pub struct Box;
/// Takes another.
#[derive(Clone, Copy, Debug)]
pub struct Some;
/// The usual alias.
pub type Result<T> = ::core::result::Result<T, adcp::AdcpError>;

/// Sells inventory.
#[adcp::adcp_agent(
    skills(get_adcp_capabilities, #[cfg(true)] inner::get_products, get_media_buys),
    specialisms("buyer-discovery")
)]
#[derive(Clone, Copy, Debug)]
pub struct Seller;

/// Says what the agent supports.
#[adcp::adcp_skill]
pub async fn get_adcp_capabilities(
    _: adcp::Context<Seller>,
    _: adcp::GetAdcpCapabilitiesRequest,
) -> Result<adcp::GetAdcpCapabilitiesResponse> {
    Result::Err(adcp::AdcpError::internal("never called"))
}

/// Lists buys.
#[adcp::adcp_skill]
fn get_media_buys(_: adcp::GetMediaBuysRequest) -> Result<adcp::GetMediaBuysResponse> {
    Result::Err(adcp::AdcpError::internal("never called"))
}

mod inner {
    use super::{Result, adcp};

    /// Finds inventory.
    #[adcp::adcp_skill]
    pub(crate) async fn get_products(_: adcp::GetProductsRequest) -> Result<adcp::GetProductsResponse> {
        Result::Err(adcp::AdcpError::internal("never called"))
    }
}

fn main() {
    let _server = adcp::Server::new(Seller);
}
