//! How one worker serves all tenants: it finds who has work due, and gives each a lane.
//!
//! A lane is a task that works off one caller's queue. Lanes take turns at the worker's slots, so
//! that a long queue holds up its own caller alone.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use adcp_a2a_store::now;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::stage::Stage;
use super::sync::lock;

/// The tenants that a worker serves. One leaves when its stage is asked to stop.
pub(crate) struct Roster<T>(Arc<Mutex<HashMap<String, (T, Stage)>>>);

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone + Send + 'static> Roster<T> {
    pub(crate) fn add(&self, tenant: &str, state: T, stage: &Stage) {
        lock(&self.0).insert(tenant.to_owned(), (state, stage.clone()));
        let (tenants, tenant) = (Arc::clone(&self.0), tenant.to_owned());
        let stop = stage.stop.clone();
        stage.spawn(async move {
            stop.cancelled().await;
            let mut tenants = lock(&tenants);
            // The tenant may have been added anew.
            if tenants
                .get(&tenant)
                .is_some_and(|(_, stage)| stage.stop.is_cancelled())
            {
                tenants.remove(&tenant);
            }
        });
    }

    pub(crate) fn all(&self) -> Vec<T> {
        lock(&self.0)
            .values()
            .map(|(state, _)| state.clone())
            .collect()
    }

    pub(crate) fn get(&self, tenant: &str) -> Option<(T, Stage)> {
        let found = lock(&self.0).get(tenant).cloned();
        found.filter(|(_, stage)| !stage.stop.is_cancelled())
    }
}

/// The lanes that are open, by the queue that each works off.
pub(crate) struct Lanes<Queue> {
    open: HashMap<Queue, Weak<Lane>>,
    closed: Arc<Notify>,
    next_due: Option<i64>,
}

/// A lane is open until its task drops this.
pub(crate) struct Lane {
    /// Notified when the worker finds work due in the lane's queue.
    pub(crate) work_due: Notify,
    closed: Arc<Notify>,
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.closed.notify_one();
    }
}

impl<Queue: Eq + Hash> Lanes<Queue> {
    pub(crate) fn new() -> Self {
        Self {
            open: HashMap::new(),
            closed: Arc::default(),
            next_due: None,
        }
    }

    /// Notes when `queue` is due. Returns a new lane if that is now and it has none.
    pub(crate) fn tend(&mut self, queue: Queue, due_at: i64) -> Option<Arc<Lane>> {
        if due_at > now() {
            self.next_due = Some(self.next_due.map_or(due_at, |next| next.min(due_at)));
            return None;
        }
        if let Some(lane) = self.open.get(&queue).and_then(Weak::upgrade) {
            lane.work_due.notify_one();
            return None;
        }
        let lane = Arc::new(Lane {
            work_due: Notify::new(),
            closed: Arc::clone(&self.closed),
        });
        self.open.insert(queue, Arc::downgrade(&lane));
        Some(lane)
    }

    /// Waits until it is time to look at the queues again, which is after `poll` at the latest.
    pub(crate) async fn wait(&mut self, news: impl Future<Output = ()>, poll: Duration) {
        self.open.retain(|_, lane| lane.strong_count() > 0);
        let until_due = self
            .next_due
            .take()
            .map(|due_at| due_at.saturating_sub(now()).max(0));
        let until_due = until_due.map(|wait| Duration::from_millis(wait.unsigned_abs()));
        tokio::select! {
            () = news => {}
            // Work may have come just after the lane's last look.
            () = self.closed.notified() => {}
            () = sleep(until_due.map_or(poll, |wait| wait.min(poll))) => {}
        }
    }
}
