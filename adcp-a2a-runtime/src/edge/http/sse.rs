//! Server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderValue;
use axum::http::header::CACHE_CONTROL;
use axum::response::Response;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};

use super::response::{counted, json_response};
use crate::model::Share;

/// Proxies close a response that stays silent for long.
const QUIET_TIME: Duration = Duration::from_secs(15);

/// Sends each item, which is JSON on one line, as one event.
pub(crate) fn event_stream(
    events: impl Stream<Item = Vec<u8>> + Send + 'static,
    share: Share,
) -> Response {
    let frames = stream::unfold((events.boxed(), share), |(mut events, share)| async {
        let frame = match tokio::time::timeout(QUIET_TIME, events.next()).await {
            Ok(event) => counted([b"data: ".as_slice(), &event?, b"\n\n"].concat(), &share),
            Err(_) => Bytes::from_static(b": waiting\n\n"),
        };
        Some((Ok::<Bytes, Infallible>(frame), (events, share)))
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
