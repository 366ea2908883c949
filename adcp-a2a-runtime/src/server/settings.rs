//! Everything that a [`Server`](crate::Server) has been told, without the agent's type.

use std::any::Any;
use std::sync::Arc;

use adcp_a2a_card::AgentInfo;

use futures_util::future::BoxFuture;

use crate::contract::{Skill, Skills};
use crate::edge::auth::Authenticators;
use crate::edge::{Card, CardExtender};
use crate::engine::{AccountResolver, Call, Hook, SkillFuture};
use crate::ledger::LedgerSettings;
use crate::model::{Limits, StartError};

/// The user's agent without its type, so that the runtime is compiled once and not in their crate.
pub(super) struct ErasedAgent {
    pub(super) info: &'static AgentInfo,
    pub(super) state: Arc<dyn Any + Send + Sync>,
    pub(super) handlers: fn(&str, Arc<Call>) -> Option<SkillFuture>,
}

#[derive(Default)]
pub(super) struct Settings {
    pub(super) name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) limits: Limits,
    pub(super) sandbox: bool,

    pub(super) public_url: Option<String>,
    pub(super) trusts_proxy: bool,
    pub(super) allows_unauthenticated: bool,
    pub(super) public_skills: Vec<String>,
    pub(super) authenticators: Authenticators,
    pub(super) accounts: Option<AccountResolver>,
    pub(super) hooks: Vec<Hook>,
    pub(super) card_extender: Option<CardExtender>,
    pub(super) stop: Option<BoxFuture<'static, ()>>,
    pub(super) ledger: LedgerSettings,
    pub(super) serves_a2a_0_3: bool,
    #[cfg(feature = "mcp")]
    pub(super) serves_mcp: bool,
    #[cfg(feature = "mcp")]
    pub(super) mcp_origins: Vec<String>,
    #[cfg(feature = "mcp")]
    pub(super) mcp_listing: crate::edge::mcp::Listing,
    #[cfg(feature = "cors")]
    pub(super) cors_origins: Vec<String>,
    #[cfg(feature = "webhooks")]
    pub(super) webhooks: Option<crate::outbox::Webhooks>,
    #[cfg(feature = "signing")]
    pub(super) request_signing: Option<crate::edge::auth::RequestSigning>,
    #[cfg(feature = "compliance")]
    pub(super) scenarios: Option<crate::comply::Scenarios>,
    /// The first wrong setting. Builder methods don't fail; starting does.
    mistake: Option<StartError>,
}

impl Settings {
    /// Keeps a setting's error until the server is started.
    pub(super) fn accept<T>(&mut self, setting: Result<T, StartError>) -> Option<T> {
        setting
            .map_err(|mistake| self.mistake.get_or_insert(mistake))
            .ok()
    }

    /// Whether callers are told apart, by credentials or by a signature alone.
    pub(super) fn authenticates(&self) -> bool {
        #[cfg(feature = "signing")]
        if self.request_signing.is_some() {
            return true;
        }
        !self.authenticators.schemes.is_empty()
    }

    /// The card with its skills, or the first wrong setting.
    pub(super) fn take_card(&mut self, agent: &'static AgentInfo) -> Result<Card, StartError> {
        self.mistake.take().map_or(Ok(()), Err)?;
        let skills = Skills::new(agent, self.sandbox, self.extra_skill(), &self.public_skills)?;
        Ok(Card {
            agent,
            name: self.name.take(),
            description: self.description.take(),
            skills: Arc::new(skills),
            schemes: self.authenticators.schemes.clone(),
            #[cfg(feature = "webhooks")]
            pushes: self.webhooks.is_some(),
            #[cfg(not(feature = "webhooks"))]
            pushes: false,
            extender: self.card_extender.take(),
        })
    }

    fn extra_skill(&self) -> Option<Skill> {
        #[cfg(feature = "compliance")]
        if self.sandbox && self.scenarios.is_some() {
            return Some(crate::comply::controller_skill());
        }
        None
    }
}
