//! Everything that a [`Server`](crate::Server) has been told, without the agent's type.

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::a2a::card::{CardExtender, Facts};
use crate::auth::Authenticators;
use crate::pipeline::{AccountResolver, Hook};
use crate::registry::Skills;
use crate::service::ErasedAgent;
use crate::{Limits, StartError, compat, comply, durable, releases, security};

pub(crate) struct Settings {
    pub(crate) agent: ErasedAgent,
    pub(crate) limits: Limits,
    pub(crate) sandbox: bool,
    pub(crate) public_url: Option<String>,
    pub(crate) trusts_proxy: bool,
    pub(crate) allows_unauthenticated: bool,
    pub(crate) public_skills: Vec<String>,
    pub(crate) authenticators: Authenticators,
    pub(crate) accounts: Option<AccountResolver>,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) card_extender: Option<CardExtender>,
    pub(crate) stop: Option<BoxFuture<'static, ()>>,
    /// The first wrong setting. Builder methods don't fail; starting does.
    pub(super) mistake: Option<StartError>,

    pub(crate) durable: durable::Settings,
    pub(crate) security: security::Settings,
    pub(crate) comply: comply::Settings,
    pub(crate) compat: compat::Settings,
    #[cfg(feature = "mcp")]
    pub(crate) mcp: crate::mcp::Settings,
    pub(crate) releases: releases::Settings,
}

impl Settings {
    pub(super) fn new(agent: ErasedAgent) -> Self {
        Self {
            agent,
            limits: Limits::default(),
            sandbox: false,
            public_url: None,
            trusts_proxy: false,
            allows_unauthenticated: false,
            public_skills: Vec::new(),
            authenticators: Authenticators::default(),
            accounts: None,
            hooks: Vec::new(),
            card_extender: None,
            stop: None,
            mistake: None,
            durable: Default::default(),
            security: Default::default(),
            comply: Default::default(),
            compat: Default::default(),
            #[cfg(feature = "mcp")]
            mcp: Default::default(),
            releases: Default::default(),
        }
    }

    /// Keeps a setting's error until the server is started.
    pub(crate) fn accept<T>(&mut self, setting: Result<T, StartError>) -> Option<T> {
        setting
            .map_err(|mistake| self.mistake.get_or_insert(mistake))
            .ok()
    }

    pub(super) fn authenticates(&self) -> bool {
        !self.authenticators.schemes.is_empty() || self.security.authenticates()
    }

    pub(super) fn skills(&self) -> Result<Skills, StartError> {
        let controller = comply::skill(&self.comply).filter(|_| self.sandbox);
        Skills::new(
            self.agent.info,
            self.sandbox,
            controller,
            &self.public_skills,
        )
    }

    pub(super) fn card(mut self) -> Result<Value, StartError> {
        if let Some(mistake) = self.mistake.take() {
            return Err(mistake);
        }
        let facts = Facts {
            agent: self.agent.info,
            skills: &self.skills()?,
            schemes: &self.authenticators.schemes,
            pushes: self.security.delivers(),
            has_extended_card: self.card_extender.is_some(),
        };
        Ok(facts.card(self.public_url.as_deref().unwrap_or(self.agent.info.url)))
    }
}
