//! Finds an agent's card, and the interface to call.

use std::time::Duration;

use adcp_a2a_wire::{
    A2A_VERSION, AgentCard, AgentInterface, CARD_PATH, HTTP_JSON_BINDING, JSONRPC_BINDING,
    is_version, profile,
};
use http::{HeaderMap, HeaderValue, Method, header::ACCEPT};
use serde_json::Value;
use url::Url;

use crate::transport::Transport;
use crate::{Binding, ClientError, legacy};

const MAX_CARD_BYTES: usize = 1 << 20;
const CARD_TIMEOUT: Duration = Duration::from_secs(30);

/// An agent's card: who it is, and which skills it has.
#[derive(Clone, Debug)]
pub struct Card(pub(crate) Value);

impl Card {
    /// The agent's name.
    pub fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }

    /// What the agent says that it does.
    pub fn description(&self) -> &str {
        self.0["description"].as_str().unwrap_or_default()
    }

    /// The ids of its skills, which for AdCP's tasks are their names.
    pub fn skills(&self) -> impl Iterator<Item = &str> {
        let skills = self.0["skills"].as_array().into_iter().flatten();
        skills.filter_map(|skill| skill["id"].as_str())
    }

    /// Whether it lists this skill.
    pub fn has_skill(&self, id: &str) -> bool {
        self.skills().any(|skill| skill == id)
    }

    /// Whether it can stream a call's progress.
    pub fn streams(&self) -> bool {
        self.0["capabilities"]["streaming"] == true
    }

    /// The whole card, as served.
    pub fn as_json(&self) -> &Value {
        &self.0
    }
}

/// One way to call an agent.
#[derive(Clone, Debug)]
pub struct Interface {
    /// Where requests go.
    pub url: Url,
    /// How they are framed.
    pub binding: Binding,
    pub(crate) tenant: Option<String>,
    /// A2A 0.3, without the profile.
    pub(crate) is_legacy: bool,
}

impl Interface {
    /// Reads an entry of a card, unless the client can't speak it.
    pub fn supported(entry: &AgentInterface) -> Option<Self> {
        let binding = match entry.protocol_binding.as_str() {
            JSONRPC_BINDING => Binding::JsonRpc,
            HTTP_JSON_BINDING => Binding::HttpJson,
            _ => return None,
        };
        is_version(&entry.protocol_version, A2A_VERSION).then_some(Self {
            url: web_url(&entry.url)?,
            binding,
            tenant: entry.tenant.clone(),
            is_legacy: false,
        })
    }
}

pub(crate) fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let has_user = !url.username().is_empty() || url.password().is_some();
    (matches!(url.scheme(), "http" | "https") && !has_user).then_some(url)
}

/// Fetches an agent's card without judging it; with `legacy`, the card of its A2A 0.3 interface.
pub async fn fetch_card(transport: &Transport, legacy: bool) -> Result<Value, ClientError> {
    let card = fetch(transport, CARD_PATH).await;
    if !legacy {
        return card;
    }
    match card {
        Ok(card) if legacy::interface(&card).is_some() => Ok(card),
        // An agent that has both interfaces keeps the older card under its older name.
        Ok(card) => Ok(fetch(transport, legacy::CARD_PATH).await.unwrap_or(card)),
        Err(error @ ClientError::Card(_)) => {
            fetch(transport, legacy::CARD_PATH).await.or(Err(error))
        }
        Err(error) => Err(error),
    }
}

async fn fetch(transport: &Transport, path: &str) -> Result<Value, ClientError> {
    let mut url = transport.base.clone();
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
    let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
    let read = async {
        let mut reply = transport
            .send(Method::GET, url.clone(), headers, Vec::new())
            .await?;
        reply.limit = MAX_CARD_BYTES;
        match reply.status.as_u16() {
            200 => reply.json().await,
            404 | 405 => Err(ClientError::Card(format!(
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

/// Checks a card against the profile, and picks the first interface that the client may call.
pub(crate) fn choose_interface(
    transport: &Transport,
    json: &Value,
    binding: Option<Binding>,
    legacy: bool,
) -> Result<Interface, ClientError> {
    let offered: Vec<_> = if legacy {
        legacy::interface(json).into_iter().collect()
    } else {
        let card = checked(json)?;
        card.supported_interfaces
            .iter()
            .filter_map(Interface::supported)
            .collect()
    };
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
            let version = if legacy { legacy::VERSION } else { A2A_VERSION };
            let binding = match binding {
                Some(Binding::HttpJson) => HTTP_JSON_BINDING,
                None if !legacy => "JSONRPC or HTTP+JSON",
                _ => JSONRPC_BINDING,
            };
            format!("it has no A2A {version} interface over {binding}")
        }
    }))
}

fn checked(json: &Value) -> Result<AgentCard, ClientError> {
    profile::check_card(json).map_err(|violation| {
        let hint = match legacy::interface(json) {
            Some(_) => ". It offers A2A 0.3, which is used only when asked for",
            None => "",
        };
        ClientError::Card(format!("{violation}{hint}"))
    })
}
