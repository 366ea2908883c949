//! How others find the agent's keys: its capabilities, its `brand.json` and its JWKS.

use std::sync::Arc;

use adcp_a2a_security::CanonicalUrl;
use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Map, Value, json};

use super::auth::Gate;
use crate::contract::Skills;
use crate::model::Transport;
#[cfg(feature = "webhooks")]
use crate::outbox::Sender;

const JWKS_PATH: &str = "/.well-known/jwks.json";
const BRAND_PATH: &str = "/.well-known/brand.json";
/// Shorter than the time for which a new key is published before it signs.
const CACHING: &str = "public, max-age=60";

/// AdCP asks for these documents from an agent that verifies signatures, as from one that signs.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) gate: Arc<Gate>,
    #[cfg(feature = "webhooks")]
    pub(crate) sender: Option<Arc<Sender>>,
}

impl Identity {
    pub(crate) fn routes(self, skills: Arc<Skills>, endpoints: &[Transport]) -> Router {
        if self.purposes().is_empty() {
            return Router::new();
        }
        let mut router = Router::new().route(JWKS_PATH, get(jwks));
        if self.operators_brand_json().is_none() {
            let (gate, endpoints) = (Arc::clone(&self.gate), endpoints.to_vec());
            let serve = async move |head: Parts| {
                Json(brand_json(
                    &gate.address.base_url(&head),
                    &skills,
                    &endpoints,
                ))
            };
            router = router.route(BRAND_PATH, get(serve));
        }
        router.with_state(self)
    }

    /// Adds to the capabilities how webhooks are signed, and where the keys are.
    pub(crate) fn declare(&self, head: &Parts, capabilities: &mut Map<String, Value>) {
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &self.sender {
            capabilities.insert("webhook_signing".into(), webhook_signing(sender));
        }
        // AdCP's schema admits only HTTPS here, so an agent on plain HTTP can't name its own file.
        let (base_url, purposes) = (self.gate.address.base_url(head), self.purposes());
        let own = base_url
            .starts_with("https://")
            .then(|| format!("{base_url}{BRAND_PATH}"));
        let brand_url = self.operators_brand_json().or(own);
        let Some(brand_url) = brand_url.filter(|_| !purposes.is_empty()) else {
            return;
        };
        // The handler knows better if the operator publishes these elsewhere.
        if let Value::Object(identity) = capabilities.entry("identity").or_insert_with(|| json!({}))
        {
            identity.entry("brand_json_url").or_insert(brand_url.into());
            if let Some(url) = CanonicalUrl::parse(&base_url) {
                let origins = purposes.into_iter().map(|purpose| (purpose, url.origin()));
                identity.entry("key_origins").or_insert(origins.collect());
            }
        }
    }

    fn purposes(&self) -> Vec<&'static str> {
        let purposes = [
            #[cfg(feature = "signing")]
            self.gate.signatures.as_ref().map(|_| "request_signing"),
            #[cfg(feature = "webhooks")]
            self.sender.as_ref().map(|_| "webhook_signing"),
        ];
        purposes.into_iter().flatten().collect()
    }

    fn operators_brand_json(&self) -> Option<String> {
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &self.sender {
            return sender.brand_json_url.clone();
        }
        None
    }
}

fn brand_json(url: &str, skills: &Skills, endpoints: &[Transport]) -> Value {
    let serves = |protocol| {
        skills
            .iter()
            .filter_map(|skill| skill.task)
            .any(|task| task.protocol == protocol)
    };
    let kinds = [
        ("media-buy", "sales"),
        ("signals", "signals"),
        ("creative", "creative"),
        ("governance", "governance"),
    ];
    let kind = kinds
        .into_iter()
        .find(|(protocol, _)| serves(*protocol))
        .map_or("brand", |(_, kind)| kind);
    // A receiver picks the entry whose URL is, byte for byte, the one that it calls.
    let mut entries = vec![("", "")];
    for (transport, suffix) in [(Transport::A2a03, "_compat"), (Transport::Mcp, "_mcp")] {
        entries.extend(
            endpoints
                .contains(&transport)
                .then_some((suffix, transport.path())),
        );
    }
    // The official TypeScript client, which speaks those two, adds a slash to a URL that has no path.
    if entries.len() > 1 && url.matches('/').count() == 2 {
        entries.push(("_root", "/"));
    }
    let agents = entries.iter().map(|(suffix, path)| {
        json!({
            "type": kind,
            "id": format!("{kind}{suffix}"),
            "url": format!("{url}{path}"),
            "jwks_uri": format!("{url}{JWKS_PATH}"),
        })
    });
    json!({"agents": Value::from_iter(agents)})
}

#[cfg_attr(
    not(feature = "webhooks"),
    expect(unused_variables, reason = "nothing is signed")
)]
async fn jwks(State(identity): State<Identity>) -> Response {
    let respond = |jwks| ([(CACHE_CONTROL, CACHING)], Json(jwks)).into_response();
    #[cfg(feature = "webhooks")]
    if let Some(sender) = &identity.sender {
        return match sender.keys.current().await {
            Ok(keys) => respond(keys.jwks()),
            Err(error) => {
                tracing::error!(%error, "could not serve the JWKS");
                axum::http::StatusCode::SERVICE_UNAVAILABLE.into_response()
            }
        };
    }
    respond(json!({"keys": []}))
}

#[cfg(feature = "webhooks")]
fn webhook_signing(sender: &Sender) -> Value {
    let mut algorithms = sender.keys.algorithms();
    algorithms.sort_by_key(|algorithm| algorithm.signature_name());
    algorithms.dedup();
    json!({
        "supported": true,
        "profile": adcp_a2a_security::Profile::Webhook.tag(),
        "algorithms": algorithms.iter().map(|algorithm| algorithm.signature_name()).collect::<Vec<_>>(),
        "legacy_hmac_fallback": sender.allows_deprecated_modes,
        "delivery_retry_horizon_seconds": sender.retry_horizon.as_secs(),
    })
}
