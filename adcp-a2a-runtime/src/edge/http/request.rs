//! Reading a request's body within the limits.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use adcp_a2a_wire::{A2A_JSON, ErrorKind};
use axum::body::{Body, HttpBody};
use axum::extract::Request;

use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use bytes::Bytes;
use http_body_util::BodyExt;

use super::response::JSON;
use crate::model::{Buffered, Ground, Limits, Refusal};

/// A request with its whole body, exactly as it was sent.
pub(crate) struct RawRequest {
    pub(crate) head: Parts,
    pub(crate) body: Bytes,
    pub(crate) buffered: Buffered,
}

impl RawRequest {
    pub(crate) async fn read(
        request: Request,
        limits: &Limits,
        all_buffered: &Arc<AtomicUsize>,
    ) -> Result<Self, Refusal> {
        let (head, body) = request.into_parts();
        let mut buffered = Buffered::within(all_buffered);
        let limit = limits.body_time;
        let Ok(body) = tokio::time::timeout(limit, read_body(body, limits, &mut buffered)).await
        else {
            let message =
                format!("the body took longer than {limit:?} to arrive (limit body_time)");
            return Err(Refusal::on_ground(Ground::TooSlow, message));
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
        Refusal::on_ground(Ground::TooLarge, message)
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
