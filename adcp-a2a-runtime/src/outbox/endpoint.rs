//! A buyer's URL that outlives a task: a subscriber's, or that of a buy's reports.

use std::fmt;

use adcp_a2a_security::{FetchError, sha256};
use adcp_a2a_store::{DatabaseError, Store, Transaction};
use adcp_types::{AdcpError, ErrorCode};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::{Mode, outbox_event};
use super::registration::{check_is_signed, mode};
use super::sender::Sender;
use crate::model::trace;

/// A buyer's URL that has been checked as safe to call, and how its receiver wants events
/// authenticated.
///
/// Store it as JSON to use it later. That JSON holds the buyer's credentials, if it gave any.
#[derive(Clone, Serialize, Deserialize)]
pub struct Endpoint {
    url: String,
    mode: Mode,
}

impl Endpoint {
    /// The URL, normalised.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The `delivery_auth` of a challenge, which tells the mode and never the credentials.
    #[doc(hidden)]
    pub fn delivery_auth(&self) -> Value {
        match &self.mode {
            Mode::Signed => delivery_auth(None),
            Mode::Hmac(secret) => delivery_auth(Some(("HMAC-SHA256", secret.as_str()))),
            Mode::Authorization(header) => delivery_auth(header.split_once(' ')),
        }
    }

    /// Queues `body` for delivery. It is sent only if `transaction` commits, by any replica that
    /// serves the transaction's tenant.
    ///
    /// It takes its turn with the other webhooks of `caller`. `channel` is a name of your choice
    /// for the stream of events, which logs show and [`cancel`](Self::cancel) takes.
    pub async fn enqueue(
        &self,
        transaction: &Transaction,
        caller: &str,
        channel: &str,
        body: &Value,
    ) -> Result<(), AdcpError> {
        let body = body.to_string().into_bytes();
        let event = outbox_event(self.url.clone(), self.mode.clone(), None, body)
            .ok_or_else(|| AdcpError::internal("an endpoint could not be written as JSON"))?;
        let store = Store::of(transaction).for_caller(caller);
        let store = store.traced(trace::current().as_deref());
        Ok(store.enqueue_on(transaction, &event, channel).await?)
    }

    /// Drops the events of `channel` that are not yet delivered. An attempt under way still ends.
    pub async fn cancel(transaction: &Transaction, channel: &str) -> Result<(), DatabaseError> {
        let store = Store::of(transaction);
        store.cancel_channel(transaction, channel).await
    }
}

/// `secret` is a deprecated mode's scheme and credentials.
pub(crate) fn delivery_auth(secret: Option<(&str, &str)>) -> Value {
    let Some((scheme, credentials)) = secret else {
        return json!({"mode": "rfc9421"});
    };
    let digest = sha256(credentials.as_bytes());
    let fingerprint: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    json!({"mode": scheme, "credential_fingerprint": fingerprint})
}

impl Sender {
    /// Checks the `url` and the `authentication` of the registration at `place`.
    pub(crate) async fn endpoint(
        &self,
        config: &Value,
        place: &str,
        allows_deprecated_modes: bool,
    ) -> Result<Endpoint, AdcpError> {
        let url = config["url"].as_str().unwrap_or_default();
        let url = self.guarded_url(url, &format!("{place}.url")).await?;
        let mode = mode(config, place)?;
        if !allows_deprecated_modes {
            check_is_signed(&mode, place)?;
        }
        Ok(Endpoint { url, mode })
    }

    /// The normal form of a URL that the guard accepts.
    pub(crate) async fn guarded_url(&self, url: &str, field: &str) -> Result<String, AdcpError> {
        let checked = self.guard.check(url).await;
        let normal = checked.and_then(|()| self.guard.policy().check_url(url));
        normal.map(String::from).map_err(|refusal| {
            AdcpError::new(ErrorCode::InvalidRequest, format!("the URL {refusal}"))
                .with_field(field)
        })
    }

    /// Posts `body` at once, signed whatever the endpoint's mode. `None` is any answer but JSON
    /// with a 2xx; the cause goes to the log alone, as it would help to map our network.
    pub(crate) async fn ask(
        &self,
        endpoint: &Endpoint,
        body: &Value,
    ) -> Result<Option<Value>, AdcpError> {
        let mut headers: HeaderMap = trace::headers();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let keys = self.keys.current().await.map_err(AdcpError::internal)?;
        let (url, text) = (endpoint.url(), body.to_string());
        let signed = keys.signer.sign_webhook(url, &mut headers, text.as_bytes());
        let answer = match signed {
            Ok(()) => self.guard.post_json(url, headers, body).await,
            Err(cause) => Err(FetchError::Unreachable(cause.to_string())),
        };
        let log = |error: &FetchError| tracing::info!(%error, "a buyer's endpoint gave no answer");
        Ok(answer.inspect_err(log).ok())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A URL often holds a secret too.
        f.debug_struct("Endpoint").finish_non_exhaustive()
    }
}
