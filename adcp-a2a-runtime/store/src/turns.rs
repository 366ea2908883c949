//! Taking turns at something scarce, so that whoever is busy waits behind itself.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use crate::Owner;

/// A number of units, such as connections, slots or bytes, that owners share. Cheap to clone.
///
/// The next turn goes to the tenant that holds least, and within it to the caller who holds least.
/// Equals go round, and one caller's turns come in the order of asking.
#[derive(Clone)]
pub struct Turns(Arc<Mutex<Queues>>);

/// Units that are held until this is dropped.
#[must_use]
pub struct Turn {
    turns: Turns,
    owner: Owner,
    amount: usize,
    ticket: u64,
}

struct Queues {
    free: usize,
    reserve: usize,
    largest: usize,
    waiting: usize,
    /// Counts up, to tell which of two things came first.
    clock: u64,
    /// Only those that hold something or wait.
    tenants: HashMap<Arc<str>, Tenant>,
}

/// The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    held: usize,
    last_active: u64,
}

struct Tenant {
    rank: Rank,
    callers: HashMap<Arc<str>, Caller>,
}

struct Caller {
    rank: Rank,
    /// In the order of their tickets.
    queue: VecDeque<Waiter>,
}

struct Waiter {
    ticket: u64,
    amount: usize,
    /// Dropped to wake the waiter.
    _granted: oneshot::Sender<()>,
}

impl Turns {
    /// Shares out `capacity` units. The last `reserve` of them go only to callers who hold none,
    /// so that a newcomer needn't wait for a busy caller's work to end.
    pub fn new(capacity: usize, reserve: usize) -> Self {
        let reserve = reserve.min(capacity.saturating_sub(1));
        Self(Arc::new(Mutex::new(Queues {
            free: capacity,
            reserve,
            largest: (capacity - reserve).max(1),
            waiting: 0,
            clock: 0,
            tenants: HashMap::new(),
        })))
    }

    /// Waits for `amount` units. More than one caller may hold counts as all that it may hold.
    pub async fn take(&self, owner: &Owner, amount: usize) -> Turn {
        // The turn exists while it waits, so that dropping this future leaves the queue.
        let (turn, granted) = self.ask(owner, amount);
        if let Some(granted) = granted {
            let _ = granted.await;
        }
        turn
    }

    /// Takes `amount` units, if that needs no wait.
    pub fn try_take(&self, owner: &Owner, amount: usize) -> Option<Turn> {
        let (turn, granted) = self.ask(owner, amount);
        granted.is_none().then_some(turn)
    }

    /// How many wait for a turn.
    pub fn waiting(&self) -> usize {
        self.queues().waiting
    }

    /// A turn and, unless it is granted already, what tells when it is.
    fn ask(&self, owner: &Owner, amount: usize) -> (Turn, Option<oneshot::Receiver<()>>) {
        let mut queues = self.queues();
        let (ticket, amount) = (queues.tick(), amount.clamp(1, queues.largest));
        let turn = Turn {
            turns: self.clone(),
            owner: owner.clone(),
            amount,
            ticket,
        };
        let is_alone = queues.waiting == 0 && amount <= queues.free.saturating_sub(queues.reserve);
        let (sender, mut granted) = oneshot::channel();
        let waiter = Waiter {
            ticket,
            amount,
            _granted: sender,
        };
        queues.join(owner, waiter);
        if is_alone {
            // This spares the look at every holder, of whom there may be thousands.
            queues.grant_to(owner);
        }
        queues.grant();
        let must_wait = granted.try_recv() == Err(oneshot::error::TryRecvError::Empty);
        (turn, must_wait.then_some(granted))
    }

    fn queues(&self) -> MutexGuard<'_, Queues> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queues {
    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn join(&mut self, owner: &Owner, waiter: Waiter) {
        let rank = Rank {
            held: 0,
            last_active: waiter.ticket,
        };
        let tenant = self.tenants.entry(Arc::clone(&owner.tenant));
        let tenant = tenant.or_insert_with(|| Tenant {
            rank,
            callers: HashMap::new(),
        });
        let caller = tenant.callers.entry(Arc::clone(&owner.caller));
        let caller = caller.or_insert_with(|| Caller {
            rank,
            queue: VecDeque::new(),
        });
        caller.queue.push_back(waiter);
        self.waiting += 1;
    }

    fn grant(&mut self) {
        while let Some(owner) = self.next() {
            self.grant_to(&owner);
        }
    }

    fn grant_to(&mut self, owner: &Owner) {
        let now = self.tick();
        let Some(tenant) = self.tenants.get_mut(&owner.tenant) else {
            return;
        };
        let Some(caller) = tenant.callers.get_mut(&owner.caller) else {
            return;
        };
        let amount = caller.queue.pop_front().map_or(0, |first| first.amount);
        for rank in [&mut tenant.rank, &mut caller.rank] {
            rank.held += amount;
            rank.last_active = now;
        }
        self.free -= amount;
        self.waiting -= 1;
    }

    /// Whose turn it is. While the first in rank waits for room, only those who hold nothing pass.
    fn next(&self) -> Option<Owner> {
        if self.waiting == 0 || self.free == 0 {
            return None;
        }
        let waiters = self.tenants.iter().flat_map(|(id, tenant)| {
            tenant.callers.iter().filter_map(move |(name, caller)| {
                let amount = caller.queue.front()?.amount;
                Some(((tenant.rank, caller.rank), amount, id, name))
            })
        });
        let (first, ..) = waiters.clone().min()?;
        let fitting = waiters.filter(|(rank, amount, ..)| match rank.1.held {
            0 => *amount <= self.free,
            _ => *rank == first && *amount <= self.free.saturating_sub(self.reserve),
        });
        let (.., tenant, caller) = fitting.min()?;
        Some(Owner::new(Arc::clone(tenant), Arc::clone(caller)))
    }

    /// Takes `turn` out of the queue or, if it was granted, frees its units.
    fn leave(&mut self, turn: &Turn) {
        let now = self.tick();
        let Some(tenant) = self.tenants.get_mut(&turn.owner.tenant) else {
            return;
        };
        let Some(caller) = tenant.callers.get_mut(&turn.owner.caller) else {
            return;
        };
        let queue = &mut caller.queue;
        if let Ok(place) = queue.binary_search_by_key(&turn.ticket, |waiter| waiter.ticket) {
            queue.remove(place);
            self.waiting -= 1;
        } else {
            for rank in [&mut tenant.rank, &mut caller.rank] {
                rank.held -= turn.amount;
                rank.last_active = now;
            }
            self.free += turn.amount;
        }
        if caller.rank.held == 0 && caller.queue.is_empty() {
            tenant.callers.remove(&turn.owner.caller);
        }
        if tenant.callers.is_empty() {
            self.tenants.remove(&turn.owner.tenant);
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queues = self.turns.queues();
        queues.leave(self);
        queues.grant();
    }
}

impl fmt::Debug for Turns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Turns").finish_non_exhaustive()
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Turn")
            .field("owner", &self.owner)
            .field("amount", &self.amount)
            .finish_non_exhaustive()
    }
}
