//! The origins of web pages.

use axum::http::Uri;

use crate::model::StartError;

/// The origin as a browser writes it.
pub(crate) fn origin_of(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let (scheme, host) = (uri.scheme_str()?, uri.host()?);
    let origin = match (scheme, uri.port_u16()) {
        (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
        (_, Some(port)) => format!("{scheme}://{host}:{port}"),
    };
    Some(origin.to_ascii_lowercase())
}

pub(crate) fn parse_origin(setting: &str, origin: &str) -> Result<String, StartError> {
    let origin = origin.trim();
    let is_bare = origin
        .parse::<Uri>()
        .is_ok_and(|uri| uri.path() == "/" && uri.query().is_none());
    let mistake = || {
        StartError::new(format!(
            "the {setting} origin {origin:?} must look like https://console.example"
        ))
    };
    origin_of(origin)
        .filter(|_| is_bare && !origin.contains('*'))
        .ok_or_else(mistake)
}
