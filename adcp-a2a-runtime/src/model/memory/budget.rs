//! How `Limits::buffered_bytes` is divided, and which part a piece of work draws on.

use std::sync::Arc;
use std::time::Duration;

use adcp_types::{AdcpError, ErrorCode};

use super::cost::Cost;
use super::pool::{Hold, Owner, Pool};
use crate::model::limits::Limits;
use crate::model::quota::Holder;
use crate::model::refusal::Refusal;
use crate::model::tenant::TenantId;

/// Work of this size is bounded by the number of connections and calls, and takes no lock.
const UNCOUNTED: usize = 12 * 1024;
/// Ordinary calls are smaller than this, and never wait for large ones.
const SMALL: usize = 256 * 1024;
const LEAST_FOR_SMALL_WORK: usize = 16 * SMALL;
/// How long a request waits for room before it is refused.
const PATIENCE: Duration = Duration::from_secs(5);
/// An honest request of the largest size, such as an audience's members, takes about this many
/// times its text.
const LARGEST_IN_BODIES: usize = 24;

/// The memory of one process, for all of its tenants.
pub(crate) struct Budget {
    /// Bodies have a pool of their own: they are held while their requests wait for the others.
    bodies: Arc<Pool>,
    known: Pools,
    strangers: Pools,
    largest_of_a_stranger: usize,
    total: usize,
}

struct Pools {
    small: Arc<Pool>,
    large: Arc<Pool>,
}

/// One caller's access to the budget.
#[derive(Clone)]
pub(crate) struct Share {
    budget: Arc<Budget>,
    owner: Owner,
}

impl Budget {
    pub(crate) fn new(limits: &Limits) -> Arc<Self> {
        let total = limits.buffered_bytes;
        let pools = |small: usize, large| Pools {
            small: Pool::new(small.max(LEAST_FOR_SMALL_WORK)),
            large: Pool::new(large),
        };
        Arc::new(Self {
            bodies: Pool::new(total / 4),
            known: pools(total / 8, total / 2),
            strangers: pools(total / 24, total / 12),
            largest_of_a_stranger: (total / 12).max(SMALL),
            total,
        })
    }

    pub(crate) fn share(self: &Arc<Self>, tenant: &TenantId, holder: Holder) -> Share {
        // A stranger can knock at every tenant's door, and is still one stranger.
        let tenant = match holder {
            Holder::Principal(_) => tenant.clone(),
            Holder::Address(_) => TenantId::default(),
        };
        Share {
            budget: Arc::clone(self),
            owner: (tenant, holder),
        }
    }

    /// For what must be read before its sender can be known: large headers, and a signed body.
    /// All such senders count as one caller, so that they crowd out nobody else.
    pub(crate) fn share_of_the_unidentified(self: &Arc<Self>) -> Share {
        self.share(&TenantId::default(), Holder::Principal(Arc::default()))
    }
}

impl Share {
    /// Room for a body that is about to be read.
    pub(crate) async fn admit_body(&self, bytes: usize) -> Result<Hold, Refusal> {
        let pool = self.pool(bytes).map(|pool| match self.is_stranger() {
            true => pool,
            false => &self.budget.bodies,
        });
        self.admit_to(pool, bytes).await
    }

    /// Room for large headers, if there is room now.
    pub(crate) fn take_for_head(&self, bytes: usize) -> Result<Hold, Refusal> {
        let hold = self.budget.bodies.take(&self.owner, bytes);
        hold.ok_or_else(|| Refusal::for_now(no_room()))
    }

    /// Room for a request that is about to be parsed.
    pub(super) async fn admit(&self, bytes: usize) -> Result<Hold, Refusal> {
        self.admit_to(self.pool(bytes), bytes).await
    }

    /// Refuses work for which there will never be room.
    pub(super) fn check_size(&self, bytes: usize, limits: &Limits) -> Result<(), Refusal> {
        let of_anybody = limits.body_bytes.saturating_mul(LARGEST_IN_BODIES);
        let (largest, who) = match self.is_stranger() {
            true => (
                self.budget.largest_of_a_stranger,
                "a caller without credentials",
            ),
            false => (self.budget.total.max(of_anybody), "one request"),
        };
        if bytes <= largest {
            return Ok(());
        }
        let message = format!(
            "this would take {bytes} bytes of memory, and {who} may take {largest} (limit buffered_bytes)"
        );
        Err(Refusal::invalid_params("params", message))
    }

    /// Room for work that was accepted, however long that takes.
    pub(crate) async fn wait_for(&self, bytes: usize) -> Hold {
        match self.pool(bytes) {
            Some(pool) => pool.wait_for(&self.owner, bytes).await,
            None => Hold::default(),
        }
    }

    /// Room for an answer that is in memory already, unless the caller's share is used up.
    pub(crate) fn take_for_answer(&self, bytes: usize) -> Result<Hold, AdcpError> {
        let has_room = self
            .pool(bytes)
            .is_none_or(|pool| pool.is_within_share(&self.owner));
        has_room.then(|| self.owe(bytes)).ok_or_else(no_room)
    }

    /// Room for the tree of something stored, if there is room now.
    pub(super) fn take_for_stored(&self, cost: Cost) -> Result<Hold, AdcpError> {
        let bytes = cost.of_stored();
        if bytes > self.budget.total.max(LEAST_FOR_SMALL_WORK) {
            let message = "the task is too large to be shown whole; ask without its history (limit buffered_bytes)";
            return Err(AdcpError::new(ErrorCode::InvalidRequest, message));
        }
        let hold = self.pool(bytes).map(|pool| pool.take(&self.owner, bytes));
        hold.unwrap_or_else(|| Some(Hold::default()))
            .ok_or_else(no_room)
    }

    /// Counts something that must not be lost, whether there is room or not.
    pub(crate) fn owe(&self, bytes: usize) -> Hold {
        let hold = self.pool(bytes).map(|pool| pool.owe(&self.owner, bytes));
        hold.unwrap_or_default()
    }

    async fn admit_to(&self, pool: Option<&Arc<Pool>>, bytes: usize) -> Result<Hold, Refusal> {
        let Some(pool) = pool else {
            return Ok(Hold::default());
        };
        let hold = match pool.take(&self.owner, bytes) {
            None if !self.is_stranger() => {
                let waiting = tokio::time::timeout(PATIENCE, pool.wait_for(&self.owner, bytes));
                Box::pin(waiting).await.ok()
            }
            hold => hold,
        };
        hold.ok_or_else(|| Refusal::for_now(no_room()))
    }

    fn pool(&self, bytes: usize) -> Option<&Arc<Pool>> {
        let Budget {
            known, strangers, ..
        } = &*self.budget;
        let pools = if self.is_stranger() { strangers } else { known };
        match bytes {
            ..=UNCOUNTED => None,
            _ if bytes <= SMALL => Some(&pools.small),
            _ => Some(&pools.large),
        }
    }

    fn is_stranger(&self) -> bool {
        matches!(self.owner.1, Holder::Address(_))
    }
}

fn no_room() -> AdcpError {
    let message = "too many large requests and answers are under way (limit buffered_bytes)";
    AdcpError::new(ErrorCode::ServiceUnavailable, message).with_retry_after(1)
}
