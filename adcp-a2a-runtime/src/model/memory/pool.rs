//! A number of bytes that callers share.
//!
//! A caller may take more only while it would hold no more than is free. So one caller gets about
//! half of a pool, two get a third each, and there is always room left for the next.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use crate::model::quota::Holder;
use crate::model::sync::lock;
use crate::model::tenant::TenantId;

pub(super) type Owner = (TenantId, Holder);

pub(super) struct Pool {
    capacity: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    total: usize,
    held: HashMap<Owner, usize>,
    waiting: VecDeque<Waiter>,
}

struct Waiter {
    owner: Owner,
    bytes: usize,
    granted: oneshot::Sender<Hold>,
}

/// Bytes of a pool, given back when this is dropped. The default holds none.
#[derive(Default)]
pub(crate) struct Hold(Option<(Arc<Pool>, Owner, usize)>);

impl Pool {
    pub(super) fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            state: Mutex::default(),
        })
    }

    /// Takes `bytes` if there is room now.
    pub(super) fn take(self: &Arc<Self>, owner: &Owner, bytes: usize) -> Option<Hold> {
        let (state, bytes) = (&mut lock(&self.state), self.counted(bytes));
        self.has_room(state, owner, bytes)
            .then(|| self.hold(state, owner, bytes))
    }

    /// Whether `owner` holds less than its share.
    pub(super) fn is_within_share(&self, owner: &Owner) -> bool {
        self.has_room(&lock(&self.state), owner, 1)
    }

    /// Counts `bytes` that are in memory already. Their owner's next work then has to wait.
    pub(super) fn owe(self: &Arc<Self>, owner: &Owner, bytes: usize) -> Hold {
        self.hold(&mut lock(&self.state), owner, self.counted(bytes))
    }

    /// Takes `bytes` when there is room. Those who wait are served one caller after the other.
    pub(super) async fn wait_for(self: &Arc<Self>, owner: &Owner, bytes: usize) -> Hold {
        let (granted, grant) = oneshot::channel();
        {
            let (state, bytes) = (&mut lock(&self.state), self.counted(bytes));
            if self.has_room(state, owner, bytes) {
                return self.hold(state, owner, bytes);
            }
            state.waiting.retain(|waiter| !waiter.granted.is_closed());
            let owner = owner.clone();
            state.waiting.push_back(Waiter {
                owner,
                bytes,
                granted,
            });
        }
        grant.await.unwrap_or_default()
    }

    /// Work that is larger than the pool counts as most of it, and so runs when it is nearly alone.
    fn counted(&self, bytes: usize) -> usize {
        bytes.min(self.capacity / 4 * 3)
    }

    fn has_room(&self, state: &State, owner: &Owner, bytes: usize) -> bool {
        let held = state.held.get(owner).copied().unwrap_or(0);
        // Unread answers can fill a pool for as long as `write_time`, which a newcomer mustn't wait out.
        let may_overdraw = held == 0 && bytes <= self.capacity / 6;
        let overdraft = if may_overdraw { self.capacity / 2 } else { 0 };
        held + bytes
            <= self
                .capacity
                .saturating_add(overdraft)
                .saturating_sub(state.total)
    }

    fn hold(self: &Arc<Self>, state: &mut State, owner: &Owner, bytes: usize) -> Hold {
        state.total += bytes;
        *state.held.entry(owner.clone()).or_default() += bytes;
        Hold(Some((Arc::clone(self), owner.clone(), bytes)))
    }

    fn give_back(self: &Arc<Self>, owner: &Owner, bytes: usize) {
        let mut state = lock(&self.state);
        state.total -= bytes;
        if let Some((owner, held)) = state
            .held
            .remove_entry(owner)
            .filter(|(_, held)| *held > bytes)
        {
            state.held.insert(owner, held - bytes);
        }
        let mut grants = Vec::new();
        let fits =
            |state: &State, waiter: &Waiter| self.has_room(state, &waiter.owner, waiter.bytes);
        while let Some(place) = state.waiting.iter().position(|waiter| fits(&state, waiter))
            && let Some(served) = state.waiting.remove(place)
        {
            if !served.granted.is_closed() {
                let waiting = state.waiting.make_contiguous();
                waiting.sort_by_key(|waiter| waiter.owner == served.owner);
                let hold = self.hold(&mut state, &served.owner, served.bytes);
                grants.push((served.granted, hold));
            }
        }
        // A waiter that has just left drops its hold, which takes the lock again.
        drop(state);
        for (granted, hold) in grants {
            drop(granted.send(hold));
        }
    }
}

impl Hold {
    /// Gives back whatever is held beyond `bytes`.
    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        if let Some((pool, owner, held)) = self.0.as_mut().filter(|(.., held)| *held > bytes) {
            pool.give_back(owner, std::mem::replace(held, bytes) - bytes);
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let Some((pool, owner, held)) = &self.0 {
            pool.give_back(owner, *held);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn owner(name: &str) -> Owner {
        (TenantId::default(), Holder::Principal(name.into()))
    }

    #[test]
    fn each_greedy_caller_leaves_room_for_the_next() {
        let pool = Pool::new(1024);
        let grab = |name| std::iter::from_fn(|| pool.take(&owner(name), 1)).collect::<Vec<_>>();
        let holds = ["a", "b", "c"].map(grab);
        assert_eq!(holds.each_ref().map(Vec::len), [512, 256, 128]);
        drop(holds);
        assert_eq!(grab("a").len(), 512);
    }

    #[test]
    fn a_pool_that_debts_have_filled_takes_one_modest_request_of_a_newcomer() {
        let (pool, bob) = (Pool::new(120), owner("bob"));
        let _debts = ["a", "b"].map(|name| pool.owe(&owner(name), 60));
        assert!(pool.take(&bob, 21).is_none());
        let first = pool.take(&bob, 20);
        assert!(first.is_some() && pool.take(&bob, 1).is_none());
    }

    #[test]
    fn a_newcomer_waits_for_one_turn_of_a_busy_caller() {
        let (pool, alice, bob) = (Pool::new(100), owner("alice"), owner("bob"));
        let first = pool.take(&alice, usize::MAX);
        let mut waits =
            [&alice, &alice, &alice, &bob].map(|owner| pool.wait_for(owner, 60).boxed());
        assert!(waits.iter_mut().all(|wait| wait.now_or_never().is_none()));
        drop(first);
        let second = (&mut waits[0]).now_or_never().unwrap();
        assert!((&mut waits[3]).now_or_never().is_none());
        drop(second);
        assert!((&mut waits[1]).now_or_never().is_none());
        assert!((&mut waits[3]).now_or_never().is_some());
        drop(waits);
        assert_eq!(lock(&pool.state).total, 0);
    }
}
