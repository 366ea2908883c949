//! An agent's ledger.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::Store;
use adcp_types::AdcpError;
use serde_json::{Value, json};

use super::ceiling::Counter;
use super::held_keys::HeldKeys;
use super::repair::Repairs;
use super::routine::Chore;
use super::settings::{CLOCK_SKEW, LedgerSettings};
use crate::contract::SkillCall;
use crate::model::{Budget, Stage, TenantId};
use crate::outbox::Outbox;

/// What a claim's lease allows for the database, on top of the handler's own time.
pub(super) const STORAGE_TIME: Duration = Duration::from_secs(30);

pub(crate) struct Ledger {
    pub(crate) tenant: TenantId,
    /// `None` for an agent that only reads.
    pub(crate) store: Option<Store>,
    pub(crate) outbox: Outbox,
    pub(super) settings: LedgerSettings,
    /// After this long, a handler that can be stopped has been.
    pub(super) claim_lease: Duration,
    pub(super) held_keys: HeldKeys,
    pub(super) new_keys: Counter,
    pub(super) repairs: Repairs,
    pub(crate) background: Stage,
    pub(super) budget: Arc<Budget>,
}

impl Ledger {
    /// Counts an answer that could not be sealed. An error without a cause is the caller's doing.
    pub(super) fn count_invalid_response(&self, call: &SkillCall, error: &AdcpError) {
        if error.cause().is_some() {
            let labels = self.tenant.labels(&[("task", call.skill.id)]);
            metrics::counter!("adcp_invalid_responses_total", labels).increment(1);
        }
    }

    pub(crate) fn new(
        tenant: TenantId,
        store: Option<Store>,
        outbox: Outbox,
        settings: LedgerSettings,
        handler_time: Duration,
        background: &Stage,
        budget: &Arc<Budget>,
    ) -> Self {
        Self {
            tenant,
            store,
            outbox,
            settings,
            claim_lease: handler_time + STORAGE_TIME,
            held_keys: HeldKeys::default(),
            new_keys: Counter::default(),
            repairs: Repairs::new(background.clone()),
            background: background.clone(),
            budget: Arc::clone(budget),
        }
    }

    pub(crate) fn routines(&self) -> &[Arc<Chore>] {
        &self.settings.routines
    }

    pub(super) fn replay_time(&self) -> Duration {
        self.settings.replay_ttl + CLOCK_SKEW
    }

    /// The `adcp.idempotency` of the agent's capabilities.
    pub(crate) fn declaration(&self) -> Value {
        let ttl = self.settings.replay_ttl;
        let mut declared = json!({"supported": self.store.is_some()});
        if self.store.is_some() {
            declared["replay_ttl_seconds"] = ttl.as_secs().into();
            declared["in_flight_max_seconds"] = self.claim_lease.min(ttl).as_secs().into();
        }
        declared
    }
}
