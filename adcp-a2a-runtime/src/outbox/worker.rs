//! The loop that takes due events from the outbox and shares attempts out among receivers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_security::Guard;
use adcp_a2a_store::{Delivery, now};
use tokio::task::{Id, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::sender::Sender;

/// The most attempts under way on one replica.
const MAX_ATTEMPTS: usize = 256;
/// How many events are leased at once.
const BATCH: usize = 8;
/// An endpoint or a host with this much load under way gets no more, so a dead one holds at most a
/// batch beyond it, and the rest stays free for the others.
const ENDPOINT_LOAD: usize = 8;
const HOST_LOAD: usize = 32;
/// An attempt's load is one, and one more for each time that its body holds this many bytes.
const BYTES_PER_LOAD: usize = 256 * 1024;
/// After this, an event whose replica died is sent again. It outlasts any attempt.
const LEASE: Duration = Guard::DEADLINE.saturating_add(Duration::from_secs(10));
/// How often to look for events that other processes wrote, or that have come due.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How long an event waits for the one before it to the same target. Order isn't promised, but a
/// healthy receiver shouldn't hear that a Task is working after hearing that it has finished.
const ORDERING_WAIT: Duration = Duration::from_millis(250);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
const KEY_MAINTENANCE_INTERVAL: Duration = Duration::from_secs(600);

struct Attempt {
    event: i64,
    receiver: String,
    target: String,
    load: usize,
    ended: CancellationToken,
}

struct Worker {
    sender: Arc<Sender>,
    tasks: JoinSet<Option<i64>>,
    attempts: HashMap<Id, Attempt>,
    /// The earliest retry that this replica has scheduled and not yet reached.
    next_due: Option<i64>,
}

/// Delivers events and looks after the keys, until `shutdown`.
pub(crate) async fn deliver(sender: Arc<Sender>, shutdown: CancellationToken) {
    let mut worker = Worker {
        sender: sender.clone(),
        tasks: JoinSet::new(),
        attempts: HashMap::new(),
        next_due: None,
    };
    let deliver = async {
        while !shutdown.is_cancelled() {
            if !worker.start_due().await {
                shutdown.run_until_cancelled(worker.wait()).await;
            }
        }
        worker.stop().await;
    };
    tokio::join!(
        deliver,
        shutdown.run_until_cancelled(maintain_keys(&sender))
    );
}

async fn maintain_keys(sender: &Sender) {
    loop {
        if let Err(error) = sender.keys.maintain().await {
            tracing::warn!(%error, "could not maintain the webhook signing keys");
        }
        sleep(KEY_MAINTENANCE_INTERVAL).await;
    }
}

impl Worker {
    /// Starts a batch of attempts, and tells whether more events may be due.
    async fn start_due(&mut self) -> bool {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.forget(ended);
        }
        if self.attempts.len() + BATCH > MAX_ATTEMPTS {
            return false;
        }
        match self
            .sender
            .store
            .lease_deliveries(&self.busy_receivers(), BATCH, LEASE)
            .await
        {
            Ok(deliveries) => {
                let is_full = deliveries.len() == BATCH;
                deliveries
                    .into_iter()
                    .for_each(|delivery| self.start(delivery));
                is_full
            }
            Err(error) => {
                tracing::warn!(%error, "could not read the webhook outbox");
                false
            }
        }
    }

    /// Prefixes of the receivers that must wait: whole endpoints, and the host parts of them.
    fn busy_receivers(&self) -> Vec<String> {
        let mut loads = HashMap::<(&str, usize), usize>::new();
        for Attempt { receiver, load, .. } in self.attempts.values() {
            let host = receiver.split_inclusive('/').next().unwrap_or(receiver);
            for limited in [(host, HOST_LOAD), (receiver, ENDPOINT_LOAD)] {
                *loads.entry(limited).or_default() += load;
            }
        }
        let busy = loads.into_iter().filter(|((_, limit), load)| load >= limit);
        busy.map(|((prefix, _), _)| prefix.to_owned()).collect()
    }

    fn start(&mut self, delivery: Delivery) {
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
            load: 1 + delivery.body.len() / BYTES_PER_LOAD,
            ended: CancellationToken::new(),
        };
        let (sender, ended) = (self.sender.clone(), attempt.ended.clone().drop_guard());
        let task = self.tasks.spawn(async move {
            let _ended = ended;
            if let Some(previous) = previous {
                let _ = timeout(ORDERING_WAIT, previous.cancelled()).await;
            }
            sender.attempt(delivery).await
        });
        self.attempts.insert(task.id(), attempt);
    }

    /// Waits until there may be something to start.
    async fn wait(&mut self) {
        let until_due = self
            .next_due
            .map(|due_at| Duration::from_millis(u64::try_from(due_at - now()).unwrap_or(0)));
        tokio::select! {
            () = self.sender.store.outbox_changed() => {}
            () = sleep(until_due.unwrap_or(POLL_INTERVAL).min(POLL_INTERVAL)) => {}
            Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
        }
        self.next_due = self.next_due.filter(|&due_at| due_at > now());
    }

    fn forget(&mut self, ended: Result<(Id, Option<i64>), tokio::task::JoinError>) {
        let (task, due_at) = ended.unwrap_or_else(|error| (error.id(), None));
        self.attempts.remove(&task);
        self.next_due = self.next_due.into_iter().chain(due_at).min();
    }

    /// Lets attempts finish briefly, then hands the rest back, so that they needn't wait out their leases.
    async fn stop(&mut self) {
        let drain = async {
            while let Some(ended) = self.tasks.join_next_with_id().await {
                self.forget(ended);
            }
        };
        let _ = timeout(SHUTDOWN_GRACE, drain).await;
        self.tasks.shutdown().await;
        for attempt in self.attempts.values() {
            if self
                .sender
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
