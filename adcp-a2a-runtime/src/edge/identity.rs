//! How receivers find the agent's keys: its capabilities, its `brand.json` and its JWKS.

use std::sync::Arc;

use adcp_a2a_security::{CanonicalUrl, Profile};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Map, Value, json};

use super::auth::Gate;
use crate::contract::Skills;
use crate::outbox::Sender;

const JWKS_PATH: &str = "/.well-known/jwks.json";
const BRAND_PATH: &str = "/.well-known/brand.json";
/// Shorter than the time for which a new key is published before it signs.
const CACHING: &str = "public, max-age=60";

pub(crate) struct Identity {
    pub(crate) sender: Arc<Sender>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) skills: Arc<Skills>,
    /// For each transport, the end of its entry's id and of its URL.
    pub(crate) transports: Vec<(&'static str, &'static str)>,
}

pub(crate) fn routes(identity: Identity) -> Router {
    let mut router = Router::new().route(JWKS_PATH, get(jwks));
    if identity.sender.brand_json_url.is_none() {
        router = router.route(BRAND_PATH, get(brand_json));
    }
    router.with_state(Arc::new(identity))
}

async fn brand_json(State(identity): State<Arc<Identity>>, head: Parts) -> Response {
    let url = identity.gate.address.base_url(&head);
    let serves = |protocol| {
        identity
            .skills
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
    // A receiver picks the entry by the URL that it calls, which differs between transports.
    let agents = Value::from_iter(identity.transports.iter().map(|(suffix, path)| {
        json!({
            "type": kind,
            "id": format!("{kind}{suffix}"),
            "url": format!("{url}{path}"),
            "jwks_uri": format!("{url}{JWKS_PATH}"),
        })
    }));
    Json(json!({"agents": agents})).into_response()
}

async fn jwks(State(identity): State<Arc<Identity>>) -> Response {
    match identity.sender.keys.current().await {
        Ok(keys) => ([(CACHE_CONTROL, CACHING)], Json(keys.jwks())).into_response(),
        Err(error) => {
            tracing::error!(%error, "could not serve the JWKS");
            StatusCode::SERVICE_UNAVAILABLE.into_response()
        }
    }
}

/// Adds to the capabilities how webhooks are signed, and where the keys are.
pub(crate) fn declare(sender: &Sender, base_url: &str, capabilities: &mut Map<String, Value>) {
    let mut algorithms = sender.keys.algorithms();
    algorithms.sort_by_key(|algorithm| algorithm.signature_name());
    algorithms.dedup();
    let signing = json!({
        "supported": true,
        "profile": Profile::Webhook.tag(),
        "algorithms": algorithms.iter().map(|algorithm| algorithm.signature_name()).collect::<Vec<_>>(),
        "legacy_hmac_fallback": sender.allows_deprecated_modes,
        "delivery_retry_horizon_seconds": sender.retry_horizon.as_secs(),
    });
    capabilities.insert("webhook_signing".into(), signing);

    // AdCP's schema admits only HTTPS here, so an agent on plain HTTP can't name its own file.
    let own_url = Some(base_url).filter(|url| url.starts_with("https://"));
    let Some(brand_url) = sender
        .brand_json_url
        .clone()
        .or(own_url.map(|url| format!("{url}{BRAND_PATH}")))
    else {
        return;
    };
    let purposes = ["request_signing", "webhook_signing"]
        .into_iter()
        .filter(|name| capabilities.contains_key(*name));
    let origin = CanonicalUrl::parse(base_url);
    let origins =
        origin.map(|url| Value::from_iter(purposes.map(|purpose| (purpose, url.origin()))));
    // The handler knows better if the operator publishes these elsewhere.
    if let Value::Object(identity) = capabilities.entry("identity").or_insert_with(|| json!({})) {
        identity.entry("brand_json_url").or_insert(brand_url.into());
        if let Some(origins) = origins {
            identity.entry("key_origins").or_insert(origins);
        }
    }
}
