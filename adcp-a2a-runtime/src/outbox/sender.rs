//! The settings of delivery, and the sender that they make.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_security::{Guard, SigningKey};
use adcp_a2a_store::Store;
use axum::http::request::Parts;

use super::keys::Keyring;
use crate::model::{Budget, StartError, TenantId};
use crate::signatures::guard;

pub(crate) const PUSH_TOKEN_HEADER: &str = "x-a2a-notification-token";

const DAY: Duration = Duration::from_secs(24 * 3600);
/// The retry horizons that AdCP allows.
pub(crate) const RETRY_HORIZONS: RangeInclusive<Duration> = DAY..=DAY.saturating_mul(7);

/// How an agent sends webhooks and A2A push notifications.
///
/// By default they are signed with a key that the agent makes at its first start and keeps in its
/// database, go only to public addresses over HTTPS, and are retried for a day.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Webhooks {
    retry_horizon: Option<Duration>,
    keys: Vec<SigningKey>,
    rotation_period: Option<Duration>,
    brand_json_url: Option<String>,
    allows_deprecated_modes: bool,
    allows_loopback: bool,
}

impl Webhooks {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how long an event is retried: from one day, the default, to seven.
    pub fn retry_horizon(mut self, horizon: Duration) -> Self {
        self.retry_horizon = Some(horizon);
        self
    }

    /// Replaces the stored key whenever it has signed for `period`, as [`SigningKeys::rotate`] does.
    /// The agent looks every ten minutes.
    pub fn rotate_keys_every(mut self, period: Duration) -> Self {
        self.rotation_period = Some(period);
        self
    }

    /// Uses a key of your own, and stores none. Of several, the first signs and all are published.
    pub fn signing_key(mut self, key: SigningKey) -> Self {
        self.keys.push(key);
        self
    }

    /// Names your organisation's `brand.json`, which must list this agent and its JWKS. Without
    /// one, the agent serves a file that lists itself alone.
    pub fn brand_json_url(mut self, url: impl Into<String>) -> Self {
        self.brand_json_url = Some(url.into());
        self
    }

    /// Honours registrations that ask for `Bearer` or `HMAC-SHA256` in place of a signature.
    /// Sandbox mode does too.
    pub fn allow_deprecated_modes(mut self) -> Self {
        self.allows_deprecated_modes = true;
        self
    }

    /// Lets callers name loopback addresses, even over HTTP: for development. Sandbox mode does too.
    pub fn allow_loopback(mut self) -> Self {
        self.allows_loopback = true;
        self
    }

    pub(crate) async fn start(
        self,
        tenant: TenantId,
        store: Store,
        sandbox: bool,
        budget: &Arc<Budget>,
        base_url: BaseUrl,
    ) -> Result<Sender, StartError> {
        let retry_horizon = self.retry_horizon.unwrap_or(DAY);
        self.check(retry_horizon).map_err(StartError::new)?;
        let keys = Keyring::new(self.keys, store.clone(), self.rotation_period);
        keys.current()
            .await
            .map_err(|cause| StartError::caused("could not load the webhook signing key", cause))?;
        let sender = Sender {
            tenant,
            store,
            budget: Arc::clone(budget),
            guard: guard(self.allows_loopback || sandbox),
            keys,
            retry_horizon,
            base_url,
            brand_json_url: self.brand_json_url,
            allows_deprecated_modes: self.allows_deprecated_modes || sandbox,
        };
        sender.maintain_keys().await;
        Ok(sender)
    }

    fn check(&self, retry_horizon: Duration) -> Result<(), &'static str> {
        let is_usable = |key_id: &str| {
            let is_printable =
                !key_id.is_empty() && key_id.bytes().all(|byte| matches!(byte, b' '..=b'~'));
            is_printable
                && self
                    .keys
                    .iter()
                    .filter(|key| key.key_id() == key_id)
                    .count()
                    == 1
        };
        let is_https =
            |url: &str| url.starts_with("https://") && url.parse::<axum::http::Uri>().is_ok();
        if !RETRY_HORIZONS.contains(&retry_horizon) {
            Err("the webhook retry horizon must be from one to seven days")
        } else if !self.keys.iter().all(|key| is_usable(key.key_id())) {
            Err("each webhook signing key needs a key id of its own, in printable ASCII")
        } else if !self.keys.is_empty() && self.rotation_period.is_some() {
            Err(
                "only stored keys can be rotated: use `signing_key` or `rotate_keys_every`, not both",
            )
        } else if !self.brand_json_url.as_deref().is_none_or(is_https) {
            Err("the URL of brand.json must start with https://")
        } else {
            Ok(())
        }
    }
}

/// The agent's URL, as the sender of a request knows it.
type BaseUrl = Box<dyn Fn(&Parts) -> String + Send + Sync>;

/// [`Webhooks`] in a running agent.
pub(crate) struct Sender {
    pub(super) tenant: TenantId,
    pub(super) store: Store,
    pub(super) budget: Arc<Budget>,
    pub(super) guard: Guard,
    pub(crate) keys: Keyring,
    pub(crate) retry_horizon: Duration,
    pub(crate) base_url: BaseUrl,
    pub(crate) brand_json_url: Option<String>,
    pub(crate) allows_deprecated_modes: bool,
}

impl Sender {
    pub(super) async fn maintain_keys(&self) {
        if let Err(error) = self.keys.maintain().await {
            let tenant = self.tenant.named();
            tracing::warn!(tenant, %error, "could not maintain the webhook signing keys");
        }
    }
}
