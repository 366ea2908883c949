//! Reading a request's body within the limits.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_wire::{A2A_JSON, ErrorKind};
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use bytes::Bytes;
use http_body_util::BodyExt;
use serde_json::Value;

use super::{JSON, address};
use crate::Limits;
use crate::error::Refusal;
use crate::service::Core;

/// What each request may hold uncounted, so that large ones can't crowd out the usual ones.
const UNCOUNTED_BYTES: usize = 64 * 1024;

/// A request with its whole body, exactly as it was sent.
pub(crate) struct RawRequest {
    pub(crate) head: Parts,
    pub(crate) body: Bytes,
    pub(crate) buffered: Buffered,
}

impl RawRequest {
    pub(crate) async fn read(core: &Core, request: Request) -> Result<Self, Refusal> {
        let (head, body) = request.into_parts();
        let mut buffered = Buffered {
            total: Arc::clone(&core.buffered),
            own: 0,
        };
        let limit = core.limits.body_time;
        let Ok(body) =
            tokio::time::timeout(limit, read_body(body, &core.limits, &mut buffered)).await
        else {
            let message =
                format!("the body took longer than {limit:?} to arrive (limit body_time)");
            return Err(Refusal::new(ErrorKind::InvalidRequest, message)
                .with_status(StatusCode::REQUEST_TIMEOUT));
        };
        Ok(Self {
            head,
            body: body?,
            buffered,
        })
    }

    /// The body's text, if it is meant as JSON.
    pub(crate) fn json(&self) -> Result<&str, Refusal> {
        if let Some(content_type) = self
            .head
            .headers
            .get(CONTENT_TYPE)
            .filter(|_| !self.body.is_empty())
        {
            let media_type = content_type
                .as_bytes()
                .split(|byte| *byte == b';')
                .next()
                .unwrap_or_default();
            if ![JSON, A2A_JSON].iter().any(|known| {
                media_type
                    .trim_ascii()
                    .eq_ignore_ascii_case(known.as_bytes())
            }) {
                let message = format!("the Content-Type must be {JSON} or {A2A_JSON}");
                return Err(Refusal::new(ErrorKind::ContentTypeNotSupported, message));
            }
        }
        let text = str::from_utf8(&self.body).map_err(|cause| {
            Refusal::new(ErrorKind::Parse, format!("the body must be UTF-8: {cause}"))
        })?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
    }

    pub(crate) fn base_url(&self, core: &Core) -> String {
        address::base_url(core, &self.head)
    }

    /// The URL that the caller addressed.
    #[cfg(feature = "signing")]
    pub(crate) fn public_url(&self, core: &Core) -> String {
        self.base_url(core)
            + self
                .head
                .uri
                .path_and_query()
                .map_or("/", |rest| rest.as_str())
    }

    pub(crate) fn peer_address(&self, core: &Core) -> Option<IpAddr> {
        address::peer_address(core, &self.head.headers, &self.head.extensions)
    }
}

async fn read_body(
    mut body: Body,
    limits: &Limits,
    buffered: &mut Buffered,
) -> Result<Bytes, Refusal> {
    let too_large = || {
        let message = format!(
            "the body is larger than {} bytes (limit body_bytes)",
            limits.body_bytes
        );
        Refusal::new(ErrorKind::InvalidRequest, message).with_status(StatusCode::PAYLOAD_TOO_LARGE)
    };
    if body.size_hint().lower() > limits.body_bytes as u64 {
        return Err(too_large());
    }
    let mut whole = Vec::new();
    while let Some(frame) = body.frame().await {
        let broken = |_| Refusal::new(ErrorKind::Parse, "the body was cut short or wrongly framed");
        let Ok(chunk) = frame.map_err(broken)?.into_data() else {
            continue;
        };
        let length = whole.len() + chunk.len();
        if length > limits.body_bytes {
            return Err(too_large());
        }
        buffered.grow_to(length, limits)?;
        if whole.is_empty() && body.is_end_stream() {
            return Ok(chunk);
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole.into())
}

/// One request's share of `Limits::buffered_bytes`, given back when dropped.
pub(crate) struct Buffered {
    total: Arc<AtomicUsize>,
    own: usize,
}

impl Buffered {
    /// Counts what has been parsed from the body in place of the body, which is about to be dropped.
    pub(crate) fn hold_input(&mut self, input: &Value, limits: &Limits) -> Result<(), Refusal> {
        // The context is held twice more, to be echoed.
        let context = input.get("context").map_or(0, weight);
        self.grow_to(weight(input) + 2 * context, limits)
    }

    fn grow_to(&mut self, bytes: usize, limits: &Limits) -> Result<(), Refusal> {
        let more = bytes.saturating_sub(UNCOUNTED_BYTES + self.own);
        if more == 0 {
            return Ok(());
        }
        self.own += more;
        let total = self.total.fetch_add(more, Ordering::Relaxed) + more;
        if total > limits.buffered_bytes.max(self.own) {
            return Err(Refusal::unavailable(
                "too many large requests are under way (limit buffered_bytes)",
            ));
        }
        Ok(())
    }
}

/// Roughly the memory behind a value.
fn weight(value: &Value) -> usize {
    /// A map allocates room for eleven members at a time.
    const MAP_NODE: usize = 640;
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(members) => {
                let contents = members.iter().map(|(key, value)| key.len() + weight(value));
                members.len().div_ceil(11) * MAP_NODE + contents.sum::<usize>()
            }
            _ => 0,
        }
}

impl Drop for Buffered {
    fn drop(&mut self) {
        self.total.fetch_sub(self.own, Ordering::Relaxed);
    }
}
