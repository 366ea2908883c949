//! The ways in which an agent can be called.

use adcp_a2a_wire::{A2A_VERSION, AgentInterface, HTTP_JSON_BINDING, JSONRPC_BINDING, is_version};
use url::Url;

use crate::error::ClientError;

/// How calls travel over HTTP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// JSON-RPC 2.0, posted to one URL.
    JsonRpc,
    /// A route for each method.
    HttpJson,
    /// MCP's streamable HTTP, with a tool for each task.
    Mcp,
}

/// The protocol that carries AdCP's tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// A2A 1.0 with AdCP's profile.
    Profile,
    /// A2A 1.0 without the profile.
    A2a1_0,
    /// A2A 0.3.
    A2a0_3,
    /// The Model Context Protocol.
    Mcp,
}

impl std::fmt::Display for Protocol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Profile => "A2A 1.0 with the AdCP profile",
            Self::A2a1_0 => "A2A 1.0",
            Self::A2a0_3 => "A2A 0.3",
            Self::Mcp => "MCP",
        })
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
    pub(crate) protocol: Protocol,
}

impl Interface {
    /// Reads an entry of a card that declares the profile, unless the client can't speak it.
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
            protocol: Protocol::Profile,
        })
    }
}

pub(crate) fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let has_user = !url.username().is_empty() || url.password().is_some();
    (matches!(url.scheme(), "http" | "https") && !has_user).then_some(url)
}

/// Reads a URL that the user gave. The error never repeats a password.
pub(crate) fn parse_url(text: &str) -> Result<Url, ClientError> {
    web_url(text).ok_or_else(|| {
        ClientError::Usage(match text.contains('@') {
            true => "the URL must be http or https, without a user name or password".to_owned(),
            false => format!("{text:?} is not a URL that begins with http:// or https://"),
        })
    })
}

/// The URL of `path` below `base`.
pub(crate) fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url
}
