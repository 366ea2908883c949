//! Why a request was turned away.

use adcp_a2a_wire::{A2aError, ErrorKind};
use adcp_types::{AdcpError, ErrorCode};

/// A request turned away before any Task was made. Each transport writes it in its own shape.
#[derive(Clone, Debug)]
pub(crate) struct Refusal(Box<Reasons>);

#[derive(Clone, Debug)]
pub(crate) struct Reasons {
    pub(crate) native: A2aError,
    /// Set for refusals about credentials, load and availability, which AdCP has codes for.
    pub(crate) adcp: Option<AdcpError>,
    pub(crate) ground: Option<Ground>,
}

/// A fault that lies beneath A2A, and so is reported alike on every binding.
#[derive(Clone, Debug)]
#[cfg_attr(
    not(feature = "mcp"),
    allow(dead_code, reason = "some arise only over MCP")
)]
pub(crate) enum Ground {
    /// With the challenge that tells the caller which credentials to send.
    Unauthenticated(String),
    Malformed,
    ForeignOrigin,
    NotPost,
    TooSlow,
    TooLarge,
    WrongMediaType,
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
            ground: None,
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

    /// Refuses a parameter for which `holds` is false.
    pub(crate) fn unless(holds: bool, field: &str, rule: &str) -> Result<(), Self> {
        holds
            .then_some(())
            .ok_or_else(|| Self::invalid_params(field, rule))
    }

    pub(crate) fn adcp(kind: ErrorKind, error: AdcpError) -> Self {
        let mut native = A2aError::new(kind, error.message()).with_adcp_code(error.code().as_str());
        if let Some(seconds) = error.retry_after() {
            native = native.with_retry_after(seconds);
        }
        let mut refusal = Self::from(native);
        refusal.0.adcp = Some(error);
        refusal
    }

    /// A request that is wrong before any method can be read from it.
    pub(crate) fn on_ground(ground: Ground, message: impl Into<String>) -> Self {
        let mut refusal = Self::new(ErrorKind::InvalidRequest, message);
        refusal.0.ground = Some(ground);
        refusal
    }

    pub(crate) fn unauthorized(error: AdcpError, challenge: String) -> Self {
        let mut refusal = Self::adcp(ErrorKind::Unauthenticated, error);
        refusal.0.ground = Some(Ground::Unauthenticated(challenge));
        refusal
    }

    /// The same refusal, sent as an HTTP 401 with `challenge`.
    #[cfg(feature = "signing")]
    pub(crate) fn with_challenge(mut self, challenge: String) -> Self {
        self.0.ground = Some(Ground::Unauthenticated(challenge));
        self
    }

    pub(crate) fn rate_limited(message: String) -> Self {
        let error = AdcpError::new(ErrorCode::RateLimited, message).with_retry_after(1);
        Self::adcp(ErrorKind::RateLimited, error)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        let error = AdcpError::new(ErrorCode::ServiceUnavailable, message.into());
        Self::for_now(error.with_retry_after(1))
    }

    /// For an error that a later try may not meet.
    pub(crate) fn for_now(error: AdcpError) -> Self {
        Self::adcp(ErrorKind::Unavailable, error)
    }
}

/// Quotes a caller's text in a message without letting it swell the answer.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    format!("{:?}", &text[..text.floor_char_boundary(LONGEST)])
}
