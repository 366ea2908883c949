//! Finds the due events of all tenants, and looks after their signing keys.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{DatabaseError, Owner, Store, Turns};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::queue::Queue;
use super::sender::Sender;
use crate::model::{Lanes, Roster, Stage};

/// The most load under way on one replica, and how much of it is kept for callers who have none.
const REPLICA_LOAD: usize = 256;
const RESERVE: usize = 32;

/// How often to look for events that other processes wrote, or that have come due.
const POLL: Duration = Duration::from_secs(1);
const KEY_MAINTENANCE_INTERVAL: Duration = Duration::from_secs(600);

pub(crate) struct Courier {
    store: Store,
    slots: Turns,
    senders: Roster<Arc<Sender>>,
}

impl Courier {
    pub(crate) fn new(store: Store) -> Arc<Self> {
        Arc::new(Self {
            store,
            slots: Turns::new(REPLICA_LOAD, RESERVE),
            senders: Roster::default(),
        })
    }

    /// Delivers a tenant's events as part of its `background` work, until that stops.
    pub(crate) fn serve(&self, sender: &Arc<Sender>, background: &Stage) {
        self.senders
            .add(&sender.tenant.0, Arc::clone(sender), background);
    }

    pub(crate) async fn run(self: Arc<Self>, stop: CancellationToken) {
        let deliver = async {
            let mut lanes = Lanes::new();
            loop {
                if let Err(error) = self.open_lanes(&mut lanes).await {
                    tracing::warn!(%error, "could not read the webhook outbox");
                }
                lanes.wait(self.store.outbox_changed(), POLL).await;
            }
        };
        let keep_keys = async {
            loop {
                sleep(KEY_MAINTENANCE_INTERVAL).await;
                if let Err(error) = self.maintain_due_keys().await {
                    tracing::warn!(%error, "could not read the webhook signing keys");
                }
            }
        };
        tokio::select! {
            () = stop.cancelled() => {}
            () = deliver => {}
            () = keep_keys => {}
        }
    }

    async fn open_lanes(&self, lanes: &mut Lanes<Owner>) -> Result<(), DatabaseError> {
        for backlog in self.store.outbox_backlogs().await? {
            if let Some((sender, stage)) = self.senders.get(backlog.owner.tenant())
                && let Some(lane) = lanes.tend(backlog.owner.clone(), backlog.due_at)
            {
                let store = self.store.for_owner(&backlog.owner);
                let queue = Queue::new(sender, store, self.slots.clone());
                stage.spawn(queue.work_off(lane, stage.stop.clone()));
            }
        }
        Ok(())
    }

    async fn maintain_due_keys(&self) -> Result<(), DatabaseError> {
        for keys in self.store.signing_key_totals().await? {
            if let Some((sender, _)) = self.senders.get(&keys.tenant)
                && sender.keys.needs_maintenance(&keys)
            {
                sender.maintain_keys().await;
            }
        }
        Ok(())
    }
}
