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

use super::Sender;
use super::keys::Keyring;
use crate::service::Core;

const JWKS_PATH: &str = "/.well-known/jwks.json";
const BRAND_PATH: &str = "/.well-known/brand.json";
/// Shorter than the time for which a new key is published before it signs.
const CACHING: &str = "public, max-age=60";

pub(in crate::security) fn routes(sender: &Arc<Sender>) -> Router<Arc<Core>> {
    let keys = Arc::clone(sender);
    let router = Router::new().route(JWKS_PATH, get(move || async move { keys.jwks().await }));
    if sender.brand_json_url.is_some() {
        return router;
    }
    router.route(BRAND_PATH, get(brand_json))
}

async fn brand_json(State(core): State<Arc<Core>>, head: Parts) -> Response {
    let url = crate::http::base_url(&core, &head);
    let serves = |protocol| {
        core.skills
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
    let transports = [
        (true, "", ""),
        (core.compat.is_on, "_compat", "/compat"),
        #[cfg(feature = "mcp")]
        (core.mcp.is_on, "_mcp", "/mcp"),
    ];
    let served = transports.into_iter().filter(|(is_on, ..)| *is_on);
    let agents = Value::from_iter(served.map(|(_, suffix, path)| {
        json!({
            "type": kind,
            "id": format!("{kind}{suffix}"),
            "url": format!("{url}{path}"),
            "jwks_uri": format!("{url}{JWKS_PATH}"),
        })
    }));
    Json(json!({"agents": agents})).into_response()
}

impl Sender {
    async fn jwks(&self) -> Response {
        match self.keys.current().await {
            Ok(keys) => ([(CACHE_CONTROL, CACHING)], Json(keys.jwks())).into_response(),
            Err(error) => {
                tracing::error!(%error, "could not serve the JWKS");
                StatusCode::SERVICE_UNAVAILABLE.into_response()
            }
        }
    }

    pub(in crate::security) fn declare(
        &self,
        base_url: &str,
        capabilities: &mut Map<String, Value>,
    ) {
        let mut algorithms = match &self.keys {
            Keyring::Given(keys) => keys.published.iter().map(|key| key.algorithm()).collect(),
            Keyring::Stored { .. } => vec![adcp_a2a_security::Algorithm::Ed25519],
        };
        algorithms.sort_by_key(|algorithm| algorithm.signature_name());
        algorithms.dedup();
        let signing = json!({
            "supported": true,
            "profile": Profile::Webhook.tag(),
            "algorithms": algorithms.iter().map(|algorithm| algorithm.signature_name()).collect::<Vec<_>>(),
            "legacy_hmac_fallback": self.allows_deprecated_modes,
            "delivery_retry_horizon_seconds": self.retry_horizon.as_secs(),
        });
        capabilities.insert("webhook_signing".into(), signing);

        // AdCP's schema admits only HTTPS here, so an agent on plain HTTP can't name its own file.
        let own_url = Some(base_url).filter(|url| url.starts_with("https://"));
        let Some(brand_url) = self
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
        if let Value::Object(identity) = capabilities.entry("identity").or_insert_with(|| json!({}))
        {
            identity.entry("brand_json_url").or_insert(brand_url.into());
            if let Some(origins) = origins {
                identity.entry("key_origins").or_insert(origins);
            }
        }
    }
}
