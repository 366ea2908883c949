//! Which web pages may call, so that a page can't use its visitor's place on the network.

use std::net::IpAddr;

use axum::http::Uri;
use axum::http::header::ORIGIN;
use axum::http::request::Parts;

use super::interface::Mcp;
use crate::edge::http::Address;
use crate::model::{Ground, Refusal, StartError};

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

/// The origin as a browser writes it.
fn origin_of(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let (scheme, host) = (uri.scheme_str()?, uri.host()?);
    let origin = match (scheme, uri.port_u16()) {
        (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
        (_, Some(port)) => format!("{scheme}://{host}:{port}"),
    };
    Some(origin.to_ascii_lowercase())
}

pub(crate) fn parse_setting(origin: &str) -> Result<String, StartError> {
    let origin = origin.trim();
    let is_bare = origin
        .parse::<Uri>()
        .is_ok_and(|uri| uri.path() == "/" && uri.query().is_none());
    let mistake = || {
        StartError::new(format!(
            "the MCP origin {origin:?} must look like https://console.example"
        ))
    };
    origin_of(origin)
        .filter(|_| is_bare && !origin.contains('*'))
        .ok_or_else(mistake)
}
