//! The documents of RFC 9728, which tell a caller where to get a token for an endpoint.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::gate::{Gate, METADATA_PATH};
use crate::model::Transport;

pub(crate) fn routes(gate: Arc<Gate>, endpoints: &[Transport]) -> Router {
    if gate.authenticators.issuers.is_empty() {
        return Router::new();
    }
    let paths: Vec<_> = endpoints
        .iter()
        .map(|endpoint| endpoint.path())
        .chain([""])
        .collect();
    let serve = get(async move |head: Parts| {
        metadata(&gate, &paths, &head)
            .map(Json)
            .ok_or(StatusCode::NOT_FOUND)
    });
    Router::new()
        .route(METADATA_PATH, serve.clone())
        .route(&format!("{METADATA_PATH}/{{*endpoint}}"), serve)
}

fn metadata(gate: &Gate, paths: &[&str], head: &Parts) -> Option<Value> {
    let base_url = gate.address.base_url(head);
    let asked = head.uri.path().strip_prefix(METADATA_PATH)?;
    // RFC 9728 puts the endpoint's whole path here. A challenge names only what follows the base URL.
    let base: Uri = base_url.parse().ok()?;
    let within = asked.strip_prefix(base.path().trim_end_matches('/'));
    let path = [Some(asked), within]
        .into_iter()
        .flatten()
        .find(|path| paths.contains(path))?;

    let issuers = &gate.authenticators.issuers;
    let mut servers: Vec<_> = issuers.iter().map(|issuer| &issuer.url).collect();
    servers.dedup();
    let mut metadata = json!({
        "resource": base_url + path,
        "authorization_servers": servers,
        "bearer_methods_supported": ["header"],
    });
    let scopes: BTreeSet<_> = issuers.iter().flat_map(|issuer| &issuer.scopes).collect();
    if !scopes.is_empty() {
        metadata["scopes_supported"] = json!(scopes);
    }
    Some(metadata)
}
