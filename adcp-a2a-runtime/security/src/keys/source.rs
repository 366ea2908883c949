//! Where another agent's public keys come from.

use std::collections::HashSet;

use serde_json::Value;

use super::discovery;
use super::revocation::RevocationList;
use crate::adagents::{AdagentsError, fetch_adagents};
use crate::{FetchError, Guard, JwkSet, KeyError, Profile, Reason};

/// Where to find the public keys of an agent whose signatures you accept.
///
/// What is fetched is kept for five minutes, and fetched again when a signature names a key that
/// isn't there, at most every 30 seconds. So the agent can rotate its keys without telling you.
#[derive(Clone, Debug)]
pub struct KeySource {
    location: Location,
    revoked: HashSet<String>,
    revocation_list: Option<String>,
    pin: Option<Pin>,
}

#[derive(Clone, Debug)]
struct Pin {
    publisher: String,
    agent: String,
}

#[derive(Clone, Debug)]
enum Location {
    Given(JwkSet),
    Jwks { url: String },
    BrandJson { url: String, agent: String },
    Agent { url: String },
}

impl KeySource {
    /// Discovers the keys of the A2A agent at `url`, as AdCP prescribes: its capabilities name its
    /// operator's `brand.json`, whose entry for exactly this URL names its JWKS.
    pub fn agent(url: impl Into<String>) -> Self {
        Self::new(Location::Agent { url: url.into() })
    }

    /// Starts discovery at a known `brand.json`: for an agent that serves no capabilities over
    /// A2A, as most buyers don't.
    pub fn brand_json(url: impl Into<String>, agent_url: impl Into<String>) -> Self {
        Self::new(Location::BrandJson {
            url: url.into(),
            agent: agent_url.into(),
        })
    }

    /// Fetches the JWKS at `url`.
    pub fn jwks_url(url: impl Into<String>) -> Self {
        Self::new(Location::Jwks { url: url.into() })
    }

    /// Uses this JWKS, and fetches none.
    pub fn jwks(jwks: &Value) -> Result<Self, KeyError> {
        JwkSet::from_json(jwks).map(Location::Given).map(Self::new)
    }

    /// Refuses the key with this `kid`, even while it is published.
    #[must_use]
    pub fn revoke(mut self, key_id: impl Into<String>) -> Self {
        self.revoked.insert(key_id.into());
        self
    }

    /// Follows the signed revocation list at `url`, and refuses every key while it is stale.
    #[must_use]
    pub fn revocation_list(mut self, url: impl Into<String>) -> Self {
        self.revocation_list = Some(url.into());
        self
    }

    /// Honours the `adagents.json` of the publisher at `domain`, for whom the agent at `agent_url`
    /// sells. If it pins `signing_keys` for that agent, only those are accepted. If it doesn't list
    /// the agent, or can't be read, none is. Without a file or a pin, this source's own keys count.
    #[must_use]
    pub fn pinned_by(mut self, domain: impl Into<String>, agent_url: impl Into<String>) -> Self {
        self.pin = Some(Pin {
            publisher: domain.into(),
            agent: agent_url.into(),
        });
        self
    }

    fn new(location: Location) -> Self {
        Self {
            location,
            revoked: HashSet::new(),
            revocation_list: None,
            pin: None,
        }
    }

    /// The URLs that the user gave, to be checked before any is needed.
    pub(crate) fn urls(&self) -> impl Iterator<Item = &String> {
        let start = match &self.location {
            Location::Given(_) => None,
            Location::Jwks { url } | Location::BrandJson { url, .. } | Location::Agent { url } => {
                Some(url)
            }
        };
        start.into_iter().chain(&self.revocation_list)
    }

    pub(crate) async fn fetch_keys(
        &self,
        guard: &Guard,
        profile: Profile,
    ) -> Result<JwkSet, Reason> {
        if let Some(Pin { publisher, agent }) = &self.pin {
            let pinned = match fetch_adagents(guard, publisher).await {
                Ok(file) => file.pinned_keys(agent),
                Err(AdagentsError::Missing(_)) => None,
                Err(error) => {
                    tracing::warn!(publisher, %error, "could not read a publisher's adagents.json");
                    return Err(Reason::JwksUnavailable);
                }
            };
            if let Some(jwks) = pinned {
                return JwkSet::from_json(&jwks).map_err(|_| Reason::JwksUnavailable);
            }
        }
        let url = match &self.location {
            Location::Given(keys) => return Ok(keys.clone()),
            Location::Jwks { url } => url.clone(),
            Location::BrandJson { url, agent } => {
                discovery::from_brand_json(guard, url, agent).await?
            }
            Location::Agent { url } => discovery::from_agent(guard, url, profile).await?,
        };
        let jwks = guard.get_json(&url).await.map_err(|error| {
            tracing::warn!(url, %error, "could not fetch a signer's JWKS");
            match error {
                FetchError::Refused(_) => Reason::JwksUntrusted,
                _ => Reason::JwksUnavailable,
            }
        })?;
        JwkSet::from_json(&jwks).map_err(|_| Reason::JwksUnavailable)
    }

    pub(crate) fn is_revoked(&self, key_id: &str) -> bool {
        self.revoked.contains(key_id)
    }

    pub(crate) fn has_revocation_list(&self) -> bool {
        self.revocation_list.is_some()
    }

    /// Fetches the revocation list, and checks that one of `keys` signed it.
    pub(crate) async fn fetch_revocations(
        &self,
        guard: &Guard,
        keys: &JwkSet,
    ) -> Result<RevocationList, Reason> {
        let url = self.revocation_list.as_deref().ok_or(Reason::Unavailable)?;
        let document = guard.get_json(url).await.map_err(|error| {
            tracing::warn!(url, %error, "could not fetch a signer's revocation list");
            Reason::Unavailable
        })?;
        RevocationList::verify(&document, url, keys).ok_or_else(|| {
            tracing::warn!(
                url,
                "a revocation list is malformed, or not signed by its issuer"
            );
            Reason::Unavailable
        })
    }
}
