//! A2A's service parameters: its version, and the activation of the profile.

use std::borrow::Cow;

use adcp_a2a_wire::{
    A2A_VERSION, EXTENSIONS_HEADER, ErrorKind, PROFILE_URI, VERSION_HEADER, is_version,
    lists_profile, profile,
};

use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;

use crate::model::{Refusal, quoted};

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
pub(super) fn check_service_parameters(head: &Parts) -> Result<(), Refusal> {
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

pub(super) fn is_activated(headers: &HeaderMap) -> bool {
    names_profile(headers, EXTENSIONS_HEADER)
}

pub(crate) fn names_profile(headers: &HeaderMap, header: &str) -> bool {
    let lines = headers.get_all(header).iter();
    lines
        .map(|line| String::from_utf8_lossy(line.as_bytes()))
        .any(|line| lists_profile(&line))
}

pub(super) fn confirm_activation(mut response: Response, is_activated: bool) -> Response {
    if is_activated {
        response
            .headers_mut()
            .insert(EXTENSIONS_HEADER, HeaderValue::from_static(PROFILE_URI));
    }
    response
}
