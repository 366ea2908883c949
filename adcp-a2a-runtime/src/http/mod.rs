//! What all transports share at the level of HTTP.

mod address;
pub(crate) mod jsonrpc;
mod request;
mod shape;
mod sse;

use axum::body::Body;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;

pub(crate) use address::{base_url, check_public_url};
pub(crate) use request::{Buffered, RawRequest};
pub(crate) use shape::check_shape;
pub(crate) use sse::event_stream;

pub(crate) const JSON: &str = "application/json";

pub(crate) fn json_response(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}
