//! Finds an agent's card, and the interface to call.

use std::time::Duration;

use adcp_a2a_wire::{
    A2A_VERSION, AgentInterface, CARD_PATH, HTTP_JSON_BINDING, JSONRPC_BINDING, PROFILE_URI,
    profile,
};
use http::{HeaderMap, HeaderValue, Method, header::ACCEPT};
use serde::Deserialize;
use serde_json::Value;

use super::legacy;
use crate::aside;
use crate::error::ClientError;
use crate::interface::{Binding, Interface, Protocol, below};
use crate::web::transport::Transport;

const MAX_CARD_BYTES: usize = 1 << 20;
const CARD_TIMEOUT: Duration = Duration::from_secs(30);

/// Which of a card's interfaces may be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Accepted {
    Profile,
    A2a0_3,
    Any,
}

/// Fetches an agent's card without judging it; with `legacy`, the card of its A2A 0.3 interface.
pub async fn fetch_card(transport: &Transport, legacy: bool) -> Result<Value, ClientError> {
    let accepted = if legacy {
        Accepted::A2a0_3
    } else {
        Accepted::Profile
    };
    card_for(transport, accepted).await
}

pub(crate) async fn card_for(
    transport: &Transport,
    accepted: Accepted,
) -> Result<Value, ClientError> {
    let card = fetch(transport, CARD_PATH).await;
    match card {
        _ if accepted == Accepted::Profile => card,
        Ok(card) if accepted == Accepted::Any || legacy::interface(&card).is_some() => Ok(card),
        // An agent that has both interfaces keeps the older card under its older name.
        Ok(card) => Ok(fetch(transport, legacy::CARD_PATH).await.unwrap_or(card)),
        Err(error @ ClientError::Card(_)) => {
            fetch(transport, legacy::CARD_PATH).await.or(Err(error))
        }
        Err(error) => Err(error),
    }
}

async fn fetch(transport: &Transport, path: &str) -> Result<Value, ClientError> {
    let url = below(&transport.base, path);
    let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
    let read = async {
        let mut reply = transport
            .send(Method::GET, url.clone(), headers, Vec::new())
            .await?;
        reply.limits.bytes = MAX_CARD_BYTES;
        reply.limits.memory = aside::MAX_MEMORY;
        match reply.status.as_u16() {
            200 if !reply.is_event_stream() => reply.json().await,
            200 | 404 | 405 => Err(ClientError::Card(format!(
                "there is none at {url}; give the agent's base URL, not that of an interface"
            ))),
            _ => Err(reply.http_error()),
        }
    };
    let timeout = transport.timeout.min(CARD_TIMEOUT);
    tokio::time::timeout(timeout, read)
        .await
        .unwrap_or(Err(ClientError::Timeout(timeout)))?
        .map_err(|error| ClientError::Card(format!("{url} is not JSON: {error}")))
}

/// Picks the best interface of a card that the client may call.
pub(crate) fn choose_interface(
    transport: &Transport,
    card: &Value,
    binding: Option<Binding>,
    accepted: Accepted,
) -> Result<Interface, ClientError> {
    let offered = offered(card, accepted)?;
    let wanted = || {
        offered
            .iter()
            .filter(|it| binding.is_none_or(|wanted| it.binding == wanted))
    };
    if let Some(interface) = wanted().find(|interface| transport.may_call(&interface.url)) {
        return Ok(interface.clone());
    }
    Err(ClientError::Card(match wanted().next() {
        Some(interface) => format!(
            "its interface {} is on another origin than {}, and credentials go to no other. \
             Use that origin in the agent's URL, or trust it explicitly",
            interface.url,
            transport.base.origin().ascii_serialization(),
        ),
        None => {
            let is_legacy = accepted == Accepted::A2a0_3;
            let version = if is_legacy {
                legacy::VERSION
            } else {
                A2A_VERSION
            };
            let binding = match binding {
                Some(Binding::HttpJson) => HTTP_JSON_BINDING,
                None if !is_legacy => "JSONRPC or HTTP+JSON",
                _ => JSONRPC_BINDING,
            };
            format!("it has no A2A {version} interface over {binding}")
        }
    }))
}

/// Whether the card promises the profile, and so is held to it.
pub fn declares_profile(card: &Value) -> bool {
    let extensions = card["capabilities"]["extensions"].as_array();
    let mut extensions = extensions.into_iter().flatten();
    extensions.any(|extension| extension["uri"] == PROFILE_URI)
}

/// Whether the card has an interface of A2A 0.3.
pub fn offers_a2a_0_3(card: &Value) -> bool {
    legacy::interface(card).is_some()
}

/// The interfaces that the client can speak, the best first.
fn offered(card: &Value, accepted: Accepted) -> Result<Vec<Interface>, ClientError> {
    let older = legacy::interface(card);
    if accepted == Accepted::A2a0_3 {
        return Ok(older.into_iter().collect());
    }
    let entries = card
        .get("supportedInterfaces")
        .or(card.get("supported_interfaces"));
    let entries = entries.and_then(Value::as_array).into_iter().flatten();
    let current = entries.filter_map(|entry| {
        let mut entry = AgentInterface::deserialize(entry).ok()?;
        if entry.protocol_binding.is_empty() {
            entry.protocol_binding = JSONRPC_BINDING.to_owned();
        }
        Interface::supported(&entry)
    });
    if accepted == Accepted::Any && !declares_profile(card) {
        let plain = current.map(|interface| Interface {
            protocol: Protocol::A2a1_0,
            ..interface
        });
        return Ok(plain.chain(older).collect());
    }
    // An agent that serves other callers on the same interface can't require the profile.
    let is_allowed = |label| accepted == Accepted::Any && label == "extension_not_required";
    let mut violations = profile::card_violations(card).into_iter();
    match violations.find(|violation| !is_allowed(violation.label)) {
        None => Ok(current.collect()),
        Some(violation) if older.is_some() => Err(ClientError::Card(format!(
            "{violation}. It offers A2A 0.3, which is used only when asked for"
        ))),
        Some(violation) => Err(ClientError::Card(violation.to_string())),
    }
}
