//! A handler's access to the guard and the signing key.

use std::fmt;
use std::sync::Arc;

use adcp_types::{AdcpError, ErrorCode, Payload};
use serde_json::Value;

use super::context::Context;
use crate::outbox::{Endpoint, Sender};

/// Checks the URLs that a request registers, by the rules of the agent's
/// [`Webhooks`](crate::Webhooks). Checks use the network, so make them before your first write.
#[derive(Clone)]
pub struct Endpoints {
    sender: Arc<Sender>,
    agent_url: String,
}

impl Endpoints {
    /// Fails if the agent sends no webhooks, if the caller is anonymous, or outside a request.
    pub fn of<A>(cx: &Context<A>) -> Result<Self, AdcpError> {
        let (outbox, origin) = (cx.call.outbox.as_ref(), &cx.call.origin);
        let Some(sender) = outbox.and_then(|outbox| outbox.sender.clone()) else {
            let message = "this agent sends no webhooks";
            return Err(AdcpError::new(ErrorCode::UnsupportedFeature, message));
        };
        if origin.caller.is_anonymous() {
            let message = "only a caller with credentials can register a URL";
            return Err(AdcpError::new(ErrorCode::AuthMissing, message));
        }
        let Some(head) = &origin.head else {
            let cause = "URLs are checked in the handler that gets them, not in its job";
            return Err(AdcpError::internal(cause));
        };
        let mut agent_url = (sender.base_url)(head);
        // Callers on these two know the agent by the endpoint, and so does its `brand.json`.
        if origin.transport.is_lenient() {
            agent_url += origin.transport.path();
        }
        Ok(Self { sender, agent_url })
    }

    /// The agent's URL, as this caller knows it.
    #[doc(hidden)]
    pub fn agent_url(&self) -> &str {
        &self.agent_url
    }

    /// Checks a buyer's URL that you will call yourself. `field` is its path in the request, which
    /// the error names.
    pub async fn check_url(&self, url: &str, field: &str) -> Result<(), AdcpError> {
        self.sender.guarded_url(url, field).await.map(drop)
    }

    /// Checks a registration's `url` and `authentication`. `place` is its path in the request, such
    /// as `notification_configs[0]`. Bearer and HMAC pass only if the agent allows them.
    pub async fn check(&self, config: &impl Payload, place: &str) -> Result<Endpoint, AdcpError> {
        let (config, allowed) = (config.to_json(), self.sender.allows_deprecated_modes);
        self.sender.endpoint(&config, place, allowed).await
    }

    /// Like [`check`](Self::check), for the registrations in which AdCP demands Bearer or HMAC:
    /// `reporting_webhook` and `artifact_webhook`.
    pub async fn check_with_secret(
        &self,
        config: &impl Payload,
        place: &str,
    ) -> Result<Endpoint, AdcpError> {
        self.sender.endpoint(&config.to_json(), place, true).await
    }

    /// Posts `body` once and now, with the agent's signature whatever the endpoint's mode, as a
    /// challenge is sent. Gives the JSON of a 2xx answer, and `None` for any other outcome.
    #[doc(hidden)]
    pub async fn ask(&self, endpoint: &Endpoint, body: &Value) -> Result<Option<Value>, AdcpError> {
        self.sender.ask(endpoint, body).await
    }
}

impl fmt::Debug for Endpoints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Endpoints").field(&self.agent_url).finish()
    }
}
