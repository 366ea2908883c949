//! Why a server did not start, and why a request was turned away.

use std::error::Error;
use std::fmt;

use adcp_a2a_wire::{A2aError, ErrorKind};
use adcp_types::{AdcpError, ErrorCode};
use axum::http::header::{CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;

use crate::http::json_response;

/// The server could not start: a setting is wrong, or the database or the address is unavailable.
#[derive(thiserror::Error)]
#[error("{message}")]
pub struct StartError {
    message: String,
    source: Option<Box<dyn Error + Send + Sync>>,
}

impl StartError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            message,
            source: None,
        }
    }

    pub(crate) fn caused(
        message: impl Into<String>,
        source: impl Into<Box<dyn Error + Send + Sync>>,
    ) -> Self {
        Self {
            source: Some(source.into()),
            ..Self::new(message)
        }
    }
}

// `main` prints a returned error with `Debug`, so this is what an operator reads.
impl fmt::Debug for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        std::iter::successors(self.source(), |cause| (*cause).source())
            .try_for_each(|cause| write!(f, ": {cause}"))
    }
}

/// A request turned away before any Task was made. Each transport writes it in its own shape.
#[derive(Debug)]
pub(crate) struct Refusal(Box<Reasons>);

#[derive(Debug)]
pub(crate) struct Reasons {
    pub(crate) native: A2aError,
    /// Set for refusals about credentials, load and availability, which AdCP has codes for.
    pub(crate) adcp: Option<AdcpError>,
    /// The status on every binding, where the fault lies in HTTP itself.
    pub(crate) status: Option<StatusCode>,
    challenge: Option<String>,
}

impl std::ops::Deref for Refusal {
    type Target = Reasons;

    fn deref(&self) -> &Reasons {
        &self.0
    }
}

impl From<A2aError> for Refusal {
    fn from(native: A2aError) -> Self {
        Self(Box::new(Reasons {
            native,
            adcp: None,
            status: None,
            challenge: None,
        }))
    }
}

impl From<adcp_a2a_store::DatabaseError> for Refusal {
    fn from(cause: adcp_a2a_store::DatabaseError) -> Self {
        tracing::error!(%cause, "the database failed");
        Self::unavailable("the agent's storage is unavailable; try again")
    }
}

impl Refusal {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        A2aError::new(kind, message).into()
    }

    pub(crate) fn invalid_params(field: &str, message: impl Into<String>) -> Self {
        A2aError::invalid_params(field, message).into()
    }

    pub(crate) fn adcp(kind: ErrorKind, error: AdcpError) -> Self {
        let mut native = A2aError::new(kind, error.message()).with_adcp_code(error.code().as_str());
        if let Some(seconds) = error.to_json().get("retry_after") {
            native = native.with_metadata("retryAfter", seconds.to_string());
        }
        let mut refusal = Self::from(native);
        refusal.0.adcp = Some(error);
        refusal
    }

    /// An HTTP 401, with `challenge` as its `WWW-Authenticate`.
    pub(crate) fn unauthorized(error: AdcpError, challenge: String) -> Self {
        let mut refusal = Self::adcp(ErrorKind::Unauthenticated, error);
        refusal.0.challenge = Some(challenge);
        refusal.with_status(StatusCode::UNAUTHORIZED)
    }

    pub(crate) fn rate_limited(message: String) -> Self {
        let error = AdcpError::new(ErrorCode::RateLimited, message).with_retry_after(1);
        Self::adcp(ErrorKind::RateLimited, error)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        let error = AdcpError::new(ErrorCode::ServiceUnavailable, message.into());
        Self::adcp(ErrorKind::Unavailable, error.with_retry_after(1))
    }

    pub(crate) fn with_status(mut self, status: StatusCode) -> Self {
        self.0.status = Some(status);
        self
    }

    /// The HTTP response, given the binding's own body and its status for ordinary refusals.
    pub(crate) fn respond(
        &self,
        usual: StatusCode,
        media: &'static str,
        body: Vec<u8>,
    ) -> Response {
        let reason = self.native.kind.reason();
        tracing::debug!(reason, "refused a request");
        metrics::counter!("adcp_refusals_total", "reason" => reason).increment(1);

        let mut response = json_response(media, body);
        *response.status_mut() = self.status.unwrap_or(usual);
        let retry_after = self.native.metadata.get("retryAfter");
        for (name, text) in [
            (WWW_AUTHENTICATE, self.challenge.as_ref()),
            (RETRY_AFTER, retry_after),
        ] {
            if let Some(value) = text.and_then(|text| HeaderValue::from_str(text).ok()) {
                response.headers_mut().insert(name, value);
            }
        }
        // The rest of such a body is never read, so the connection can't carry another request.
        if matches!(
            self.status,
            Some(StatusCode::PAYLOAD_TOO_LARGE | StatusCode::REQUEST_TIMEOUT)
        ) {
            response
                .headers_mut()
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

/// Quotes a caller's text in a message without letting it swell the answer.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    format!("{:?}", &text[..text.floor_char_boundary(LONGEST)])
}
