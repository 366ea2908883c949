//! Reading a request's body within the limits.

use std::sync::OnceLock;

use adcp_a2a_wire::{A2A_JSON, ErrorKind};
use axum::body::{Body, HttpBody};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use bytes::Bytes;
use http_body_util::BodyExt;

use super::response::JSON;
use crate::model::{Caller, Ground, Hold, Limits, Refusal, Room, Share};

/// A request with its whole body, exactly as it was sent.
pub(crate) struct RawRequest {
    pub(crate) head: Parts,
    pub(crate) body: Bytes,
    /// What the credentials in the head say. It is known first, and reported after faults of framing.
    pub(crate) bearer: Result<Option<Caller>, Refusal>,
    /// The same for the signature, if there is one.
    #[cfg(feature = "signing")]
    pub(crate) signer: Option<Result<Caller, adcp_a2a_security::SignatureError>>,
    pub(crate) share: Share,
    pub(crate) _for_body: Hold,
    /// Set before the body is parsed.
    pub(crate) room: OnceLock<Room>,
}

impl RawRequest {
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

/// Reads a body, once there is room for it in the sender's `share`.
pub(crate) async fn read_body(
    body: Body,
    limits: &Limits,
    share: &Share,
) -> Result<(Bytes, Hold), Refusal> {
    let limit = limits.body_time;
    let reading = tokio::time::timeout(limit, read_chunks(body, limits, share));
    reading.await.unwrap_or_else(|_| {
        let message = format!("the body took longer than {limit:?} to arrive (limit body_time)");
        Err(Refusal::on_ground(Ground::TooSlow, message))
    })
}

async fn read_chunks(
    mut body: Body,
    limits: &Limits,
    share: &Share,
) -> Result<(Bytes, Hold), Refusal> {
    /// A body of unknown length is given this much room, and then all that a body may have.
    const FIRST_GUESS: usize = 128 * 1024;
    let too_large = || {
        let message = format!(
            "the body is larger than {} bytes (limit body_bytes)",
            limits.body_bytes
        );
        Refusal::on_ground(Ground::TooLarge, message)
    };
    let declared = usize::try_from(body.size_hint().lower()).map_err(|_| too_large())?;
    if declared > limits.body_bytes {
        return Err(too_large());
    }
    // All of the room is taken at once, so that half-read bodies never wait for each other.
    let (mut room, mut hold) = (declared, share.admit_body(declared).await?);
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
        if length > room {
            room = if length <= FIRST_GUESS {
                FIRST_GUESS
            } else {
                limits.body_bytes
            };
            hold = share.admit_body(room).await?;
        }
        if whole.is_empty() && body.is_end_stream() {
            return Ok((chunk, hold));
        }
        if length > whole.capacity() {
            let wanted = declared.max(2 * length).min(room);
            whole.reserve_exact(wanted - whole.len());
        }
        whole.extend_from_slice(&chunk);
    }
    hold.shrink_to(whole.capacity());
    Ok((whole.into(), hold))
}
