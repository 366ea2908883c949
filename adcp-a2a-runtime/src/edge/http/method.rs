//! Which method a request asks for.

use adcp_a2a_wire::{Method, rest};

use super::request::RawRequest;
use crate::model::Transport;

impl RawRequest {
    /// The method of an HTTP+JSON request, and the parameters in its path.
    pub(crate) fn rest_route(&self) -> Option<(Method, rest::InPath<'_>)> {
        let path = self
            .head
            .uri
            .path()
            .strip_prefix(Transport::HttpJson.path())?;
        let segments: Vec<_> = path.trim_matches('/').split('/').collect();
        let verb = self.head.method.as_str();
        // The card names none of A2A's own tenants, so one in the path selects nothing.
        rest::find(verb, &segments).or_else(|| rest::find(verb, &segments[1..]))
    }

    /// The name of the method and the text of its parameters, as its transport reads them.
    #[cfg(feature = "signing")]
    pub(crate) fn method(&self, transport: Transport) -> Option<(String, &str)> {
        let json = self.json().ok()?;
        if transport == Transport::HttpJson {
            return Some((self.rest_route()?.0.as_str().to_owned(), json));
        }
        let frame = super::Frame::parse(json).ok()?;
        Some((frame.method().ok()?, frame.params()))
    }
}
