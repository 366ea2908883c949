//! Bearer tokens that expire, and are fetched again.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::HeaderValue;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::error::{BoxError, ClientError};

/// A token is replaced this long before its end, or halfway through a shorter life.
const RENEWAL_MARGIN: Duration = Duration::from_secs(60);

/// A bearer token, from a [`token_source`](crate::ClientBuilder::token_source).
#[derive(Clone)]
#[must_use]
pub struct Token {
    secret: String,
    lifetime: Option<Duration>,
}

impl Token {
    /// A token that is used until the agent refuses it.
    pub fn new(secret: impl Into<String>) -> Self {
        Self {
            secret: secret.into(),
            lifetime: None,
        }
    }

    /// Sets the token's lifetime. The client gets a new token shortly before that ends.
    pub fn expires_in(self, lifetime: Duration) -> Self {
        Self {
            lifetime: Some(lifetime),
            ..self
        }
    }
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}

pub(crate) type Source = Arc<dyn Fn() -> BoxFuture<'static, Result<Token, BoxError>> + Send + Sync>;

/// The token that a client and its clones share.
pub(crate) struct Tokens {
    source: Source,
    /// Locked while a token is fetched, so that concurrent calls fetch only one.
    kept: Mutex<Option<Kept>>,
}

struct Kept {
    header: HeaderValue,
    renew_at: Option<Instant>,
}

impl Tokens {
    pub(crate) fn new(source: Source) -> Self {
        Self {
            source,
            kept: Mutex::default(),
        }
    }

    /// The value of the `Authorization` header. It is fetched anew if it is the `refused` one.
    pub(super) async fn current(
        &self,
        refused: Option<&HeaderValue>,
    ) -> Result<HeaderValue, ClientError> {
        let mut kept = self.kept.lock().await;
        let asked_at = Instant::now();
        if let Some(Kept { header, renew_at }) = &*kept
            && Some(header) != refused
            && renew_at.is_none_or(|time| asked_at < time)
        {
            return Ok(header.clone());
        }
        let token = (self.source)().await.map_err(ClientError::Token)?;
        let mut header = HeaderValue::try_from(format!("Bearer {}", token.secret.trim()))
            .map_err(|_| ClientError::Token("it holds a control character".into()))?;
        header.set_sensitive(true);
        let usable = token
            .lifetime
            .map(|life| life - RENEWAL_MARGIN.min(life / 2));
        *kept = Some(Kept {
            header: header.clone(),
            renew_at: usable.and_then(|usable| asked_at.checked_add(usable)),
        });
        Ok(header)
    }
}

impl std::fmt::Debug for Tokens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}
