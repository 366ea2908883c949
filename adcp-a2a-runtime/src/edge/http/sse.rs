//! Server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderValue;
use axum::http::header::CACHE_CONTROL;
use axum::response::Response;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};

use super::response::json_response;

/// Proxies close a response that stays silent for long.
const QUIET_TIME: Duration = Duration::from_secs(15);

/// Sends each item, which is JSON on one line, as one event.
pub(crate) fn event_stream(events: impl Stream<Item = Vec<u8>> + Send + 'static) -> Response {
    let frames = stream::unfold(events.boxed(), |mut events| async {
        let frame = match tokio::time::timeout(QUIET_TIME, events.next()).await {
            Ok(event) => [b"data: ".as_slice(), &event?, b"\n\n"].concat().into(),
            Err(_) => Bytes::from_static(b": waiting\n\n"),
        };
        Some((Ok::<Bytes, Infallible>(frame), events))
    });
    let mut response = json_response("text/event-stream", Body::from_stream(frames));
    response
        .headers_mut()
        .insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
        .headers_mut()
        .insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}
