//! Which web pages may call, so that a page can't use its visitor's place on the network.

use std::net::IpAddr;

use axum::http::Uri;
use axum::http::header::ORIGIN;
use axum::http::request::Parts;

use super::interface::Mcp;
use crate::edge::http::{Address, origin_of};
use crate::model::{Ground, Refusal};

pub(super) fn check(mcp: &Mcp, head: &Parts) -> Result<(), Refusal> {
    let is_allowed = |origin: String| {
        mcp.origins.contains(&origin) || own(&mcp.gate.address, head) == Some(origin)
    };
    let mut origins = head.headers.get_all(ORIGIN).iter();
    if origins.all(|origin| {
        origin
            .to_str()
            .ok()
            .and_then(origin_of)
            .is_some_and(is_allowed)
    }) {
        return Ok(());
    }
    let message = "pages of this Origin may not call the agent";
    Err(Refusal::on_ground(Ground::ForeignOrigin, message))
}

/// A name that only the `Host` header vouches for may be a stranger's, pointed at this machine.
fn own(address: &Address, head: &Parts) -> Option<String> {
    let url = address.base_url(head);
    let uri: Uri = url.parse().ok()?;
    let host = uri.host()?.trim_matches(['[', ']']);
    let is_vouched_for = address.is_vouched_for();
    origin_of(&url)
        .filter(|_| is_vouched_for || host == "localhost" || host.parse::<IpAddr>().is_ok())
}
