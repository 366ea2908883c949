//! Leases the due jobs of all tenants, and shares the slots for them out among their callers.

use std::collections::BTreeSet;
use std::iter::{from_fn, once};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adcp_a2a_store::{DatabaseError, LeasedJob, Owner, Store, Turn, Turns};
use futures_util::future::join_all;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::attempt::attempt;
use super::job::JobKind;
use super::state::Ledger;
use crate::model::{Cost, Holder, Lanes, Roster, lock};

/// How soon a job that another process stored is noticed.
const POLL: Duration = Duration::from_millis(500);

/// How many of one caller's jobs are leased together.
const BATCH: usize = 16;

pub(crate) struct JobWorker {
    store: Store,
    /// `None` if this replica leaves jobs to others.
    slots: Option<Turns>,
    ledgers: Roster<Arc<Ledger>>,
    names: Mutex<BTreeSet<&'static str>>,
}

impl JobWorker {
    pub(crate) fn new(store: Store, concurrency: usize) -> Arc<Self> {
        Arc::new(Self {
            store,
            slots: (concurrency > 0).then(|| Turns::new(concurrency, concurrency / 8)),
            ledgers: Roster::default(),
            names: Mutex::default(),
        })
    }

    /// Runs a tenant's jobs as part of its background work, until that stops.
    pub(crate) fn serve(&self, ledger: &Arc<Ledger>) {
        lock(&self.names).extend(ledger.settings.jobs.iter().map(|kind| kind.name));
        self.ledgers
            .add(&ledger.tenant.0, Arc::clone(ledger), &ledger.background);
    }

    pub(crate) async fn run(self: Arc<Self>, stop: CancellationToken) {
        let Some(slots) = &self.slots else {
            return;
        };
        let mut lanes = Lanes::new();
        let rounds = async {
            loop {
                let names = lock(&self.names).clone();
                for name in names {
                    if let Err(cause) = self.open_lanes(name, slots, &mut lanes).await {
                        tracing::warn!(%cause, "could not look for due jobs");
                    }
                }
                lanes.wait(self.store.jobs_changed(), POLL).await;
            }
        };
        stop.run_until_cancelled(rounds).await;
    }

    async fn open_lanes(
        &self,
        name: &'static str,
        slots: &Turns,
        lanes: &mut Lanes<(Owner, &'static str)>,
    ) -> Result<(), DatabaseError> {
        for backlog in self.store.job_backlogs(name).await? {
            if let Some((ledger, stage)) = self.ledgers.get(backlog.owner.tenant())
                && let Some(kind) = ledger.settings.jobs.iter().find(|kind| kind.name == name)
                && let Some(lane) = lanes.tend((backlog.owner.clone(), name), backlog.due_at)
            {
                let queue = Queue {
                    kind: kind.clone(),
                    store: self.store.for_owner(&backlog.owner),
                    slots: slots.clone(),
                    ledger,
                };
                stage.spawn(async move {
                    queue.work_off().await;
                    drop(lane);
                });
            }
        }
        Ok(())
    }
}

/// One caller's jobs of one kind.
struct Queue {
    ledger: Arc<Ledger>,
    store: Store,
    kind: JobKind,
    slots: Turns,
}

impl Queue {
    async fn work_off(&self) {
        let stop = &self.ledger.background.stop;
        while let Some(slot) = stop
            .run_until_cancelled(self.slots.take(self.store.owner(), 1))
            .await
        {
            match self.start_due(slot).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(cause) => {
                    tracing::warn!(%cause, "could not lease due jobs");
                    stop.run_until_cancelled(sleep(POLL)).await;
                }
            }
        }
    }

    /// Starts a job in `slot`, and more if slots are free. Returns whether any may still be due.
    async fn start_due(&self, slot: Turn) -> Result<bool, DatabaseError> {
        let (ledger, store) = (&self.ledger, &self.store);
        let due = store.due_jobs(self.kind.name, BATCH).await?;
        let slots = once(slot).chain(from_fn(|| self.slots.try_take(store.owner(), 1)));
        let caller = Holder::Principal(store.owner().caller().into());
        let share = ledger.budget.share(&ledger.tenant, caller);
        let starts = due.iter().zip(slots).map(async |(due, slot)| {
            // A job waits for memory before it is read, while only the length of its text is known.
            let waiting = share.wait_for(Cost::at_most(due.bytes));
            let Some(mut memory) = ledger.background.stop.run_until_cancelled(waiting).await else {
                return Ok(false);
            };
            let Some(job) = store.lease_job(&due.key, ledger.settings.job_lease).await? else {
                return Ok(false);
            };
            memory.shrink_to(cost_of(&job));
            let work = attempt(Arc::clone(ledger), store.clone(), self.kind.clone(), job);
            ledger.background.spawn(async move {
                work.await;
                drop((slot, memory));
            });
            Ok(true)
        });
        let started = join_all(Vec::from_iter(starts)).await;
        let started: Vec<bool> = started.into_iter().collect::<Result<_, DatabaseError>>()?;
        if started.iter().all(|started| !started) && !due.is_empty() {
            // What is due and wasn't to be had is in another replica's hands.
            sleep(POLL / 10).await;
        }
        Ok(due.len() == BATCH || started.len() < due.len())
    }
}

/// A job may make its request's trees, as the handler did, and those of its own data.
fn cost_of(job: &LeasedJob) -> usize {
    let detail = job.task.detail.as_ref();
    let request = detail.map(|detail| {
        Cost::of(&detail.request).with_context(detail.context.as_deref().unwrap_or_default())
    });
    request.unwrap_or_default().of_call() + Cost::of(&job.data).of_call()
}
