//! A started agent: everything that calls and transports share.

use std::any::Any;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use adcp_a2a_store::Store;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::a2a::card::CardExtender;
use crate::auth::Authenticators;
use crate::auth::quota::Quotas;
use crate::call::Call;
use crate::pipeline::{AccountResolver, Hook};
use crate::registry::Skills;
use crate::skill::{AgentInfo, SkillFuture};
use crate::{Limits, compat, comply, durable, releases, security, tasks};

/// The user's agent without its type, so that the runtime is compiled once and not in their crate.
pub(crate) struct ErasedAgent {
    pub(crate) info: &'static AgentInfo,
    pub(crate) state: Arc<dyn Any + Send + Sync>,
    pub(crate) dispatch: fn(&str, Arc<Call>) -> Option<SkillFuture>,
}

pub(crate) struct Core {
    pub(crate) agent: ErasedAgent,
    pub(crate) skills: Skills,
    pub(crate) limits: Limits,
    pub(crate) sandbox: bool,

    pub(crate) public_url: Option<String>,
    pub(crate) trusts_proxy: bool,
    /// The listener's address, when the agent serves itself.
    pub(crate) bound: Option<SocketAddr>,

    /// Whether callers are told apart at all. If not, every request is the local caller's.
    pub(crate) authenticates: bool,
    pub(crate) authenticators: Authenticators,
    pub(crate) accounts: Option<AccountResolver>,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) card_extender: Option<CardExtender>,

    pub(crate) tasks: tasks::Memory,
    pub(crate) quotas: Quotas,
    /// The bytes of large bodies now held.
    pub(crate) buffered: Arc<AtomicUsize>,

    pub(crate) durable: durable::State,
    pub(crate) security: security::Security,
    pub(crate) comply: comply::Settings,
    pub(crate) compat: compat::Settings,
    #[cfg(feature = "mcp")]
    pub(crate) mcp: crate::mcp::Settings,
    pub(crate) releases: releases::Settings,

    /// The first step of stopping: no new connections, while `calls` run to their end.
    pub(crate) draining: CancellationToken,
    pub(crate) calls: TaskTracker,
    /// The second step: the workers in `background` finish what they hold.
    pub(crate) shutdown: CancellationToken,
    pub(crate) background: TaskTracker,
}

impl Core {
    /// Whether other replicas may be asked about this one's Tasks.
    pub(crate) fn shares_tasks(&self) -> bool {
        self.durable.store().is_some_and(Store::is_shared)
    }
}
