//! The settings of a receiver, and the gate that they make.

use std::sync::Arc;

use adcp_a2a_security::{CanonicalUrl, Profile, Verifier};
use adcp_a2a_store::{Database, Store};
use axum::Router;
use axum::middleware::from_fn_with_state;

use super::challenge::{Challenge, Judge};
use super::gate;
use super::gate::Gate;
use super::sender::{Proof, WebhookSender};
use crate::model::StartError;
use crate::signatures::{StoredNonces, guard};

const DEFAULT_BODY_BYTES: usize = 1024 * 1024;

/// Guards the routes that receive webhooks. Their handlers see each event from a known sender
/// until they have answered it once with a 2xx, and nothing else.
///
/// ```no_run
/// use adcp_a2a_runtime::{Database, KeySource, Notification, WebhookReceiver, WebhookSender};
/// use axum::{Router, routing::post};
///
/// async fn on_event(event: Notification) {
///     println!("{} says {:?}", event.sender(), event.data());
/// }
///
/// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
/// let app: Router = WebhookReceiver::new("https://buyer.example", Database::open("sqlite:buyer.db").await?)
///     .sender(WebhookSender::signed("streamhaus", KeySource::agent("https://ads.example/sales")))
///     .protect(Router::new().route("/webhooks", post(on_event)))?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use]
pub struct WebhookReceiver {
    public_url: String,
    store: Store,
    senders: Vec<WebhookSender>,
    judge: Option<Judge>,
    body_bytes: usize,
    allows_loopback: bool,
}

impl WebhookReceiver {
    /// `public_url` is where senders reach the root of your application, as signatures cover the
    /// URL. `database` remembers what has been received; replicas share it.
    pub fn new(public_url: impl Into<String>, database: Database) -> Self {
        Self {
            public_url: public_url.into(),
            store: database.into(),
            senders: Vec::new(),
            judge: None,
            body_bytes: DEFAULT_BODY_BYTES,
            allows_loopback: false,
        }
    }

    /// Accepts webhooks from `sender`.
    pub fn sender(mut self, sender: WebhookSender) -> Self {
        self.senders.push(sender);
        self
    }

    /// Answers the challenges by which a seller proves a subscriber's URL. They reach no handler,
    /// and without this they are refused.
    ///
    /// `is_expected` says whether you are registering what the challenge describes: check its
    /// account, its seller and [`Challenge::is_for`]. A challenge is signed whatever mode the events
    /// will have, so list the seller with [`WebhookSender::signed`].
    pub fn challenges<F>(
        mut self,
        is_expected: impl Fn(Challenge) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.judge = Some(Judge(Box::new(move |it| Box::pin(is_expected(it)))));
        self
    }

    /// Sets the size above which a body gets 413. The default is 1 MiB.
    pub fn body_bytes(mut self, limit: usize) -> Self {
        self.body_bytes = limit;
        self
    }

    /// Lets keys be fetched from loopback, even over HTTP: for development.
    pub fn allow_loopback(mut self) -> Self {
        self.allows_loopback = true;
        self
    }

    /// Puts the checks in front of every route that `routes` has so far.
    pub fn protect<S: Clone + Send + Sync + 'static>(
        self,
        routes: Router<S>,
    ) -> Result<Router<S>, StartError> {
        if !routes.has_routes() {
            return Err(StartError::new(
                "add the webhook routes to the router before protecting it",
            ));
        }
        Ok(routes.route_layer(from_fn_with_state(Arc::new(self.into_gate()?), gate::admit)))
    }

    fn into_gate(self) -> Result<Gate, StartError> {
        let public_url = self.public_url.trim().trim_end_matches('/').to_owned();
        if CanonicalUrl::parse(&public_url).is_none() || public_url.contains(['?', '#']) {
            return Err(StartError::new(format!(
                "the public URL {public_url:?} must look like https://buyer.example"
            )));
        }
        if self.senders.is_empty() {
            return Err(StartError::new("a webhook receiver needs a sender"));
        }
        let nonces = Arc::new(StoredNonces(self.store.clone()));
        let mut verifier = Verifier::new(Profile::Webhook, guard(self.allows_loopback), nonces);
        for (index, WebhookSender { name, proof, .. }) in self.senders.iter().enumerate() {
            let problem = match proof {
                _ if self.senders[..index]
                    .iter()
                    .any(|earlier| earlier.name == *name) =>
                {
                    Some("is listed twice".to_owned())
                }
                Proof::Signature(keys) => {
                    let refusal = verifier.trust(name.clone(), keys.clone()).err();
                    refusal.map(|refusal| format!("has keys whose URL {refusal}"))
                }
                Proof::Hmac(secret) | Proof::Bearer(secret) => (secret.len() < 32)
                    .then(|| "needs a secret of at least 32 characters".to_owned()),
            };
            if let Some(problem) = problem {
                return Err(StartError::new(format!(
                    "the webhook sender {name:?} {problem}"
                )));
            }
        }
        Ok(Gate {
            public_url,
            store: self.store,
            senders: self.senders,
            judge: self.judge,
            verifier,
            body_bytes: self.body_bytes,
            next_purge: 0.into(),
        })
    }
}
