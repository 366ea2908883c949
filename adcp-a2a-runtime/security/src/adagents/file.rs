//! What the file says of one agent.

use serde_json::{Value, json};

use crate::signature::CanonicalUrl;

/// A publisher's file, not yet checked against its schema.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AdagentsFile {
    /// The publisher's domain.
    pub domain: String,
    /// Where the file was found.
    pub url: String,
    /// The publisher only points to this file, which may speak for others too.
    pub is_shared: bool,
    /// Its content.
    pub json: Value,
}

impl AdagentsFile {
    pub(super) fn new(domain: String, url: String, is_shared: bool, json: Value) -> Self {
        Self {
            domain,
            url,
            is_shared,
            json,
        }
    }

    /// The entries for the agent at `agent_url`. A file that has revoked the publisher has none.
    pub fn entries(&self, agent_url: &str) -> Vec<&Value> {
        let list = |name: &str| self.json[name].as_array().into_iter().flatten();
        let is_revoked = list("revoked_publisher_domains")
            .any(|revoked| is_same_site(&revoked["publisher_domain"], &self.domain));
        let Some(agent) = CanonicalUrl::parse(agent_url).filter(|_| !is_revoked) else {
            return Vec::new();
        };
        let names_agent = |entry: &&Value| {
            let url = entry["url"].as_str().and_then(CanonicalUrl::parse);
            url.is_some_and(|url| url.as_str() == agent.as_str())
        };
        list("authorized_agents").filter(names_agent).collect()
    }

    /// The JWKS of the only keys with which the agent may sign. Nothing if it is listed without a
    /// pin; an agent that isn't listed gets no key.
    pub(crate) fn pinned_keys(&self, agent_url: &str) -> Option<Value> {
        let entries = self.entries(agent_url);
        let pins: Vec<_> = entries
            .iter()
            .filter_map(|it| it.get("signing_keys"))
            .collect();
        if pins.is_empty() && !entries.is_empty() {
            return None;
        }
        let pinned = || pins.iter().filter_map(|pin| pin.as_array()).flatten();
        let is_revoked = |key: &Value| {
            pinned().any(|other| other["kid"] == key["kid"] && !other["revoked_at"].is_null())
        };
        let mut keys = Vec::new();
        for key in pinned().filter(|key| !is_revoked(key)).take(MAX_KEYS) {
            let key = with_purpose(key);
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        Some(json!({"keys": keys}))
    }
}

const MAX_KEYS: usize = 100;

/// A pin says by its place what a key of a JWKS must say of itself.
fn with_purpose(key: &Value) -> Value {
    let mut key = key.clone();
    let algorithm = if key["kty"] == "OKP" {
        "EdDSA"
    } else {
        "ES256"
    };
    let defaults = [
        ("alg", json!(algorithm)),
        ("use", json!("sig")),
        ("key_ops", json!(["verify"])),
        ("adcp_use", json!("request-signing")),
    ];
    if let Some(members) = key.as_object_mut() {
        for (name, default) in defaults {
            members.entry(name).or_insert(default);
        }
    }
    key
}

/// Whether a file's `publisher_domain` is `domain`, with or without `www.`.
pub fn is_same_site(named: &Value, domain: &str) -> bool {
    let bare = |name: &str| {
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        name.strip_prefix("www.").unwrap_or(&name).to_owned()
    };
    named
        .as_str()
        .is_some_and(|named| bare(named) == bare(domain))
}
