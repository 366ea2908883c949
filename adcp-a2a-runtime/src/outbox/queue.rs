//! Works off one caller's events, at the pace that their receivers allow.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_security::Guard;
use adcp_a2a_store::{DatabaseError, Delivery, DueEvent, Store, Turn, Turns, now};
use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::pacing;
use super::sender::Sender;
use crate::model::{ANSWER_COPIES, Hold, Holder, Lane};

/// A caller with this much load under way gets no more, however many hosts it names.
const CALLER_LOAD: usize = 128;
/// How many events are leased together.
const BATCH: usize = 8;
/// After this, an event whose replica died is sent again. It outlasts any attempt.
const LEASE: Duration = Guard::DEADLINE.saturating_add(Duration::from_secs(10));
/// The pause after a look that started nothing.
const REST: Duration = Duration::from_millis(50);
const REST_AFTER_ERROR: Duration = Duration::from_secs(1);
/// How long an event waits for the one before it to the same target. Order isn't promised, but a
/// healthy receiver shouldn't hear that a Task is working after hearing that it has finished.
const ORDERING_WAIT: Duration = Duration::from_millis(250);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// What an attempt holds: its slots, and the memory for its body.
type Place = (Turn, Hold);

struct Attempt {
    event: i64,
    receiver: String,
    target: String,
    load: usize,
    ended: CancellationToken,
}

pub(super) struct Queue {
    sender: Arc<Sender>,
    store: Store,
    slots: Turns,
    tasks: JoinSet<()>,
    attempts: HashMap<Id, Attempt>,
    /// Where the search among the receivers goes on.
    cursor: String,
}

impl Queue {
    pub(super) fn new(sender: Arc<Sender>, store: Store, slots: Turns) -> Self {
        Self {
            sender,
            store,
            slots,
            tasks: JoinSet::new(),
            attempts: HashMap::new(),
            cursor: String::new(),
        }
    }

    /// Ends when nothing is due or under way, or at `stop`.
    pub(super) async fn work_off(mut self, lane: Arc<Lane>, stop: CancellationToken) {
        while !stop.is_cancelled() {
            match self.start_due(&stop).await {
                Ok(true) => {}
                Ok(false) if self.tasks.is_empty() => return,
                Ok(false) => {
                    let more_due = async {
                        sleep(REST).await;
                        lane.work_due.notified().await;
                    };
                    tokio::select! {
                        () = stop.cancelled() => {}
                        () = more_due => {}
                        Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                    }
                }
                Err(error) => {
                    tracing::warn!(%error, "could not read the webhook outbox");
                    stop.run_until_cancelled(sleep(REST_AFTER_ERROR)).await;
                }
            }
        }
        self.hand_back().await;
    }

    /// Starts a batch of attempts, and tells whether to look for more at once.
    async fn start_due(&mut self, stop: &CancellationToken) -> Result<bool, DatabaseError> {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.forget(ended);
        }
        let Some(busy) = self.busy(&[]) else {
            return Ok(false);
        };
        let began_midway = !self.cursor.is_empty();
        let due = self
            .store
            .due_deliveries(&busy, &mut self.cursor, BATCH)
            .await?;
        if due.is_empty() {
            if !self.cursor.is_empty() {
                sleep(REST).await;
            }
            return Ok(began_midway || !self.cursor.is_empty());
        }
        let chosen = stop
            .run_until_cancelled(self.choose(due))
            .await
            .unwrap_or_default();
        let leases = chosen
            .iter()
            .map(|(event, _)| self.store.lease_delivery(event.id, LEASE));
        let leases = join_all(Vec::from_iter(leases)).await;
        if leases.iter().all(|leased| matches!(leased, Ok(None))) {
            // What is due and wasn't to be had is in another replica's hands.
            sleep(REST).await;
        }
        let mut result = Ok(true);
        for (leased, (_, slot)) in leases.into_iter().zip(chosen) {
            match leased {
                Ok(Some(delivery)) => self.start(delivery, slot),
                Ok(None) => {}
                Err(error) => result = Err(error),
            }
        }
        result
    }

    /// Waits for a place for the first of `due`, and adds those of the rest that need no wait.
    async fn choose(&self, due: Vec<DueEvent>) -> Vec<(DueEvent, Place)> {
        let mut chosen = Vec::new();
        for event in due {
            let Some(busy) = self.busy(&chosen) else {
                break;
            };
            if busy.iter().any(|prefix| event.receiver.starts_with(prefix)) {
                continue;
            }
            let (owner, load) = (self.store.owner(), pacing::load(event.bytes));
            let slot = if chosen.is_empty() {
                self.slots.take(owner, load).await
            } else if let Some(slot) = self.slots.try_take(owner, load) {
                slot
            } else {
                break;
            };
            let caller = Holder::Principal(owner.caller().into());
            let share = self.sender.budget.share(&self.sender.tenant, caller);
            let mut memory = pin!(share.wait_for(event.bytes * ANSWER_COPIES));
            let memory = match memory.as_mut().now_or_never() {
                Some(memory) => memory,
                None if chosen.is_empty() => memory.await,
                None => break,
            };
            chosen.push((event, (slot, memory)));
        }
        chosen
    }

    /// The prefixes of the receivers that must wait once `chosen` are under way. `None` if all must.
    fn busy(&self, chosen: &[(DueEvent, Place)]) -> Option<Vec<String>> {
        let running = self
            .attempts
            .values()
            .map(|attempt| (&*attempt.receiver, attempt.load));
        let chosen = chosen
            .iter()
            .map(|(event, _)| (&*event.receiver, pacing::load(event.bytes)));
        let all = running.chain(chosen);
        let load: usize = all.clone().map(|(_, load)| load).sum();
        (load < CALLER_LOAD).then(|| pacing::busy(all))
    }

    fn start(&mut self, delivery: Delivery, slot: Place) {
        let same_target = self
            .attempts
            .values()
            .filter(|attempt| attempt.target == delivery.target);
        let previous = same_target
            .max_by_key(|attempt| attempt.event)
            .map(|attempt| attempt.ended.clone());
        let attempt = Attempt {
            event: delivery.id,
            receiver: delivery.receiver.clone(),
            target: delivery.target.clone(),
            load: pacing::load(delivery.body.len()),
            ended: CancellationToken::new(),
        };
        let (sender, ended) = (self.sender.clone(), attempt.ended.clone().drop_guard());
        let task = self.tasks.spawn(async move {
            let _held = (ended, slot);
            if let Some(previous) = previous {
                let _ = timeout(ORDERING_WAIT, previous.cancelled()).await;
            }
            sender.attempt(delivery).await;
        });
        self.attempts.insert(task.id(), attempt);
    }

    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        self.attempts
            .remove(&ended.map_or_else(|error| error.id(), |(task, ())| task));
    }

    /// Lets attempts finish briefly, then hands the rest back, so that they needn't wait out their leases.
    async fn hand_back(&mut self) {
        let drain = async {
            while let Some(ended) = self.tasks.join_next_with_id().await {
                self.forget(ended);
            }
        };
        let _ = timeout(SHUTDOWN_GRACE, drain).await;
        self.tasks.shutdown().await;
        for attempt in self.attempts.values() {
            if self
                .store
                .retry_delivery(attempt.event, now())
                .await
                .is_err()
            {
                break;
            }
        }
    }
}
