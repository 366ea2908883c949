//! Reads an answer within the limits on its size and on the memory that it takes.

use std::collections::VecDeque;
use std::time::Duration;

use adcp_a2a_wire::sse::EventReader;
use adcp_a2a_wire::{Shape, check_members};
use axum::body::Body;
use bytes::Bytes;
use http::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use serde_json::Value;
use url::Url;

use crate::error::ClientError;

/// What one answer may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// As text.
    pub(crate) bytes: usize,
    /// As a parsed value, which for many small objects is a hundred times as much.
    pub(crate) memory: usize,
}

impl Limits {
    /// Parses the agent's JSON, and gives the memory that the value takes. The inner error says why
    /// the text isn't JSON.
    pub(crate) fn parse(
        self,
        text: &[u8],
    ) -> Result<serde_json::Result<(Value, usize)>, ClientError> {
        let memory = Shape::of(text).tree_bytes;
        if memory > self.memory {
            return Err(ClientError::TooManyValues(self.memory));
        }
        check_members(text)
            .map_err(|member| ClientError::Protocol(format!("in its answer, {member}")))?;
        Ok(serde_json::from_slice(text).map(|json| (json, memory)))
    }
}

/// An answer whose body has yet to be read.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: StatusCode,
    /// The response's headers.
    pub headers: HeaderMap,
    /// The address that has answered.
    pub(crate) url: Url,
    pub(crate) limits: Limits,
    body: Body,
}

impl Reply {
    pub(super) fn new(url: Url, response: http::Response<Body>, limits: Limits) -> Self {
        let (head, body) = response.into_parts();
        Self {
            status: head.status,
            headers: head.headers,
            url,
            limits,
            body,
        }
    }

    pub(crate) fn header(&self, name: http::HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn is_event_stream(&self) -> bool {
        let media_type = self.header(CONTENT_TYPE).unwrap_or_default();
        media_type
            .to_ascii_lowercase()
            .starts_with("text/event-stream")
    }

    /// `Retry-After`, in seconds or as a date.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let text = self.header(RETRY_AFTER)?.trim();
        text.parse().map(Duration::from_secs).ok().or_else(|| {
            let date = chrono::DateTime::parse_from_rfc2822(text).ok()?;
            (date.to_utc() - chrono::Utc::now()).to_std().ok()
        })
    }

    pub(crate) fn http_error(&self) -> ClientError {
        let location = self
            .header(LOCATION)
            .filter(|_| self.status.is_redirection());
        ClientError::Http {
            url: self.url.to_string(),
            status: self.status.as_u16(),
            retry_after: self.retry_after(),
            location: location.map(str::to_owned),
        }
    }

    /// The code in `WWW-Authenticate: Signature error="request_..."`.
    fn signature_refusal(&self) -> Option<String> {
        let challenges = self.headers.get_all(WWW_AUTHENTICATE).iter();
        let challenge = challenges
            .filter(|_| self.status == StatusCode::UNAUTHORIZED)
            .find_map(|challenge| challenge.to_str().ok()?.strip_prefix("Signature "))?;
        let (_, rest) = challenge.split_once("error=\"")?;
        Some(rest.split_once('"')?.0.to_owned())
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, ClientError> {
        while let Some(frame) = self.body.frame().await {
            let frame = frame.map_err(|error| ClientError::Interrupted(error.into_inner()))?;
            if let Ok(bytes) = frame.into_data() {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    pub(super) async fn bytes(&mut self) -> Result<Vec<u8>, ClientError> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if bytes.len() + chunk.len() > self.limits.bytes {
                return Err(ClientError::TooLarge(self.limits.bytes));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    /// Reads the whole body. The inner error says why it isn't JSON.
    pub async fn json(&mut self) -> Result<serde_json::Result<Value>, ClientError> {
        let bytes = self.bytes().await?;
        // RFC 8259 lets a reader skip a byte order mark, which a card saved by an editor may have.
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        Ok(self.limits.parse(text)?.map(|(json, _)| json))
    }

    /// Reads the body of a call's answer, which should be JSON whether it succeeded or not.
    pub(crate) async fn answer(&mut self) -> Result<Value, ClientError> {
        if let Some(code) = self.signature_refusal() {
            return Err(ClientError::Signature(code));
        }
        self.json()
            .await?
            .map_err(|error| match self.status.is_success() {
                true => ClientError::Protocol(format!("its answer is not JSON: {error}")),
                false => self.http_error(),
            })
    }
}

/// An answer that is a stream of server-sent events.
#[derive(Debug)]
pub(crate) struct EventStream {
    pub(crate) reply: Reply,
    reader: EventReader,
    ready: VecDeque<Vec<u8>>,
}

pub(crate) struct Event {
    pub(crate) json: Value,
    pub(crate) bytes: usize,
    pub(crate) memory: usize,
}

impl EventStream {
    pub(crate) fn new(reply: Reply) -> Self {
        Self {
            reader: EventReader::new(reply.limits.bytes),
            ready: VecDeque::new(),
            reply,
        }
    }

    /// The next event, or nothing when the agent has closed the stream.
    pub(crate) async fn next(&mut self) -> Result<Option<Event>, ClientError> {
        let limits = self.reply.limits;
        let data = loop {
            match self.ready.pop_front() {
                Some(data) if data.is_empty() => continue,
                Some(data) => break data,
                None => {}
            }
            let Some(chunk) = self.reply.chunk().await? else {
                return Ok(None);
            };
            let events = self.reader.push(&chunk);
            self.ready
                .extend(events.map_err(|_| ClientError::TooLarge(limits.bytes))?);
        };
        let (json, memory) = limits
            .parse(&data)?
            .map_err(|error| ClientError::Protocol(format!("an event is not JSON: {error}")))?;
        Ok(Some(Event {
            json,
            bytes: data.len(),
            memory,
        }))
    }
}
