//! The Agent Card in the shape of A2A 0.3.

use std::sync::Arc;

use adcp_a2a_wire::JSONRPC_BINDING;
use axum::extract::State;
use axum::http::request::Parts;
use axum::response::Response;
use serde_json::{Value, json};

use crate::edge::a2a::A2a;
use crate::edge::auth::SecurityScheme;
use crate::edge::card::{Card, cacheable};

pub(crate) const PATH: &str = "/compat";

/// What both versions of A2A spell alike.
const SHARED_MEMBERS: [&str; 9] = [
    "name",
    "description",
    "version",
    "provider",
    "documentationUrl",
    "iconUrl",
    "defaultInputModes",
    "defaultOutputModes",
    "skills",
];

pub(super) async fn serve(State(a2a): State<Arc<A2a>>, head: Parts) -> Response {
    let address = &a2a.gate.address;
    let card = older_card(&a2a.card, &address.base_url(&head));
    cacheable(address, &head.headers, &card)
}

/// It names no 1.0 interface: the official Python client would prefer that, without activating
/// the profile.
fn older_card(card: &Card, base_url: &str) -> Value {
    let mut older = json!({
        "protocolVersion": "0.3.0",
        "url": format!("{base_url}{PATH}"),
        "preferredTransport": JSONRPC_BINDING,
        "capabilities": {"streaming": true, "pushNotifications": false},
    });
    let mut current = card.to_json(base_url);
    for name in SHARED_MEMBERS {
        if let Some(value) = current.get_mut(name) {
            older[name] = value.take();
        }
    }
    let schemes = &card.schemes;
    if !schemes.is_empty() {
        let name = |scheme: &SecurityScheme| scheme.declaration().0;
        older["security"] = schemes.iter().map(|it| json!({name(it): []})).collect();
        older["securitySchemes"] = schemes
            .iter()
            .map(|it| (name(it), declaration(it)))
            .collect();
    }
    older
}

fn declaration(scheme: &SecurityScheme) -> Value {
    match scheme {
        SecurityScheme::Bearer => json!({"type": "http", "scheme": "bearer"}),
        SecurityScheme::Basic => json!({"type": "http", "scheme": "basic"}),
        SecurityScheme::ApiKeyHeader(name) => {
            json!({"type": "apiKey", "in": "header", "name": name})
        }
        SecurityScheme::MutualTls => json!({"type": "mutualTLS"}),
    }
}
