//! Who holds the writing connection, and whether they have kept another caller waiting too long.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::locked;
use crate::Owner;

/// How long a caller's transaction may keep another caller waiting.
const LIMIT: Duration = Duration::from_secs(2);

/// A call writes several times, and mustn't wait the whole limit each time. So a caller who has
/// kept another waiting for `SLOW` has the shorter limit for a while.
const SLOW: Duration = Duration::from_secs(1);
const SHORT_LIMIT: Duration = Duration::from_millis(500);
const SHORT_LIMIT_LASTS: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Holders {
    sessions: u64,
    current: Option<Holder>,
    /// When each was last slow.
    slow: HashMap<Owner, Instant>,
}

struct Holder {
    owner: Owner,
    awaited_since: Option<Instant>,
}

/// Marks a session as the holder, until it is dropped.
pub(super) struct Hold {
    holders: Arc<Mutex<Holders>>,
    pub(super) session: u64,
}

impl Hold {
    pub(super) fn new(holders: &Arc<Mutex<Holders>>, owner: &Owner) -> Self {
        let mut state = locked(holders);
        state.sessions += 1;
        state.current = Some(Holder {
            owner: owner.clone(),
            awaited_since: None,
        });
        Self {
            holders: Arc::clone(holders),
            session: state.sessions,
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holders = locked(&self.holders);
        if let Some(holder) = holders.current.take()
            && holder
                .awaited_since
                .is_some_and(|since| since.elapsed() >= holders.slow_after(&holder.owner))
        {
            holders
                .slow
                .retain(|_, at| at.elapsed() < SHORT_LIMIT_LASTS);
            holders.slow.insert(holder.owner, Instant::now());
        }
    }
}

impl Holders {
    /// Notes that `waiter` waits, and names the holding session if that has passed its limit.
    ///
    /// The agent's own work, such as a migration or a probe, neither has a limit nor imposes one.
    pub(super) fn overdue(&mut self, waiter: &Owner) -> Option<u64> {
        let was_slow = self.was_slow(&self.current.as_ref()?.owner);
        let holder = self.current.as_mut()?;
        let is_a_caller = |owner: &Owner| !owner.caller().is_empty();
        if holder.owner == *waiter || !is_a_caller(&holder.owner) || !is_a_caller(waiter) {
            return None;
        }
        let waited = holder
            .awaited_since
            .get_or_insert_with(Instant::now)
            .elapsed();
        let limit = if was_slow { SHORT_LIMIT } else { LIMIT };
        (waited >= limit).then_some(self.sessions)
    }

    fn was_slow(&self, owner: &Owner) -> bool {
        let at = self.slow.get(owner);
        at.is_some_and(|at| at.elapsed() < SHORT_LIMIT_LASTS)
    }

    fn slow_after(&self, owner: &Owner) -> Duration {
        if self.was_slow(owner) {
            SHORT_LIMIT
        } else {
            SLOW
        }
    }
}
