//! A seller's test that whoever registered a URL controls it.

use std::collections::BTreeSet;
use std::fmt;

use adcp_a2a_security::CanonicalUrl;
use adcp_types::validation::Schema;
use adcp_types::{Payload, Release};
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::outbox::delivery_auth;

/// A signed request by which a seller checks that a subscriber's URL is yours. See
/// [`WebhookReceiver::challenges`](super::WebhookReceiver::challenges).
#[derive(Clone)]
pub struct Challenge {
    sender: String,
    url: String,
    body: Value,
}

/// The user's test of a challenge.
pub(super) struct Judge(
    pub(super) Box<dyn Fn(Challenge) -> BoxFuture<'static, bool> + Send + Sync>,
);

pub(super) fn is_challenge(body: &Value) -> bool {
    body["type"] == "webhook.challenge"
}

impl Challenge {
    /// `None` if the body breaks its schema.
    pub(super) fn new(sender: String, url: String, body: Value) -> Option<Self> {
        let path = match body.get("scope") {
            Some(_) => "core/agent-webhook-challenge.json",
            None => "core/webhook-challenge.json",
        };
        Schema::file(Release::LATEST, path)?.validate(&body).ok()?;
        Some(Self { sender, url, body })
    }

    pub(super) fn echo(&self) -> Value {
        serde_json::json!({"challenge": self.body["challenge"]})
    }

    /// The name of the [`WebhookSender`](super::WebhookSender) that signed it.
    pub fn sender(&self) -> &str {
        &self.sender
    }

    /// The URL that the seller gives as its own.
    pub fn seller_agent_url(&self) -> &str {
        self.body["seller_agent_url"].as_str().unwrap_or_default()
    }

    /// The account of the subscription, or `None` for a subscription to the agent itself.
    pub fn account_id(&self) -> Option<&str> {
        self.body["account_id"].as_str()
    }

    /// The `subscriber_id` of the registration.
    pub fn subscriber_id(&self) -> &str {
        self.body["subscriber_id"].as_str().unwrap_or_default()
    }

    /// Whether it is for this `NotificationConfig` or `AgentNotificationConfig`: the same
    /// subscriber, URL, event types, mode and credentials.
    pub fn is_for(&self, config: &impl Payload) -> bool {
        let config = config.to_json();
        let authentication = &config["authentication"];
        let scheme = authentication["schemes"][0].as_str();
        let url = config["url"].as_str().and_then(CanonicalUrl::parse);
        config["subscriber_id"] == self.body["subscriber_id"]
            && url.is_some_and(|url| Some(url) == CanonicalUrl::parse(&self.url))
            && event_types(&config) == event_types(&self.body)
            && delivery_auth(scheme.zip(authentication["credentials"].as_str()))
                == self.body["delivery_auth"]
    }
}

fn event_types(holder: &Value) -> BTreeSet<&str> {
    let types = holder["event_types"].as_array().into_iter().flatten();
    types.filter_map(Value::as_str).collect()
}

impl fmt::Debug for Challenge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Challenge")
            .field("sender", &self.sender)
            .field("subscriber_id", &self.subscriber_id())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Judge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Judge")
    }
}
