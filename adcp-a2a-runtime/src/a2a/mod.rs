//! A2A 1.0 under the AdCP profile, over JSON-RPC and HTTP+JSON.

pub(crate) mod card;
mod jsonrpc;
mod methods;
mod operation;
mod rest;

use std::borrow::Cow;
use std::sync::Arc;

use adcp_a2a_wire::{
    A2A_VERSION, CARD_PATH, EXTENSIONS_HEADER, ErrorKind, PROFILE_URI, VERSION_HEADER, is_version,
    lists_profile, profile,
};
use axum::Router;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use axum::routing::{any, get};

use crate::error::{Refusal, quoted};
use crate::service::Core;

pub(crate) use operation::{check_parts, params};

pub(crate) fn routes() -> Router<Arc<Core>> {
    Router::new()
        .route(CARD_PATH, get(card::serve))
        .route("/a2a/jsonrpc", any(jsonrpc::serve))
        .route("/a2a/jsonrpc/", any(jsonrpc::serve))
        .route("/a2a/rest", any(rest::serve))
        .route("/a2a/rest/", any(rest::serve))
        .route("/a2a/rest/{*route}", any(rest::serve))
}

/// The `A2A-Version` of a request. The header beats the query parameter.
pub(crate) fn asked_version(head: &Parts) -> Option<Cow<'_, str>> {
    let header = head
        .headers
        .get(VERSION_HEADER)
        .map(|value| String::from_utf8_lossy(value.as_bytes()));
    header.filter(|version| !version.is_empty()).or_else(|| {
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(head.uri.query()?).ok()?;
        let (_, version) = pairs
            .into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(VERSION_HEADER))?;
        Some(version.into())
    })
}

/// Checks A2A's version and the profile's activation, which every method needs.
fn check_service_parameters(head: &Parts) -> Result<(), Refusal> {
    let version = asked_version(head);
    let asked = match version.as_deref().map(str::trim) {
        Some(version) if is_version(version, A2A_VERSION) => {
            return is_activated(&head.headers)
                .then_some(())
                .ok_or_else(|| profile::not_activated().into());
        }
        None | Some("") => "0.3, which a request without A2A-Version means".to_owned(),
        Some(version) => quoted(version),
    };
    let message = format!("this interface serves A2A {A2A_VERSION}, not {asked}");
    Err(Refusal::new(ErrorKind::VersionNotSupported, message))
}

fn is_activated(headers: &HeaderMap) -> bool {
    let lines = headers.get_all(EXTENSIONS_HEADER).iter();
    lines
        .map(|line| String::from_utf8_lossy(line.as_bytes()))
        .any(|line| lists_profile(&line))
}

fn confirm_activation(mut response: Response, is_activated: bool) -> Response {
    if is_activated {
        response
            .headers_mut()
            .insert(EXTENSIONS_HEADER, HeaderValue::from_static(PROFILE_URI));
    }
    response
}
