//! The one set of workers that a process runs, however many agents it serves.

use std::sync::Arc;

use adcp_a2a_store::Store;

use crate::ledger::{JobWorker, Ledger, Routines, Upkeep};
use crate::model::Stage;
#[cfg(feature = "webhooks")]
use crate::outbox::Courier;

pub(super) struct Workers {
    upkeep: Arc<Upkeep>,
    jobs: Arc<JobWorker>,
    routines: Arc<Routines>,
    #[cfg(feature = "webhooks")]
    courier: Arc<Courier>,
}

impl Workers {
    pub(super) fn start(store: Store, job_concurrency: usize, background: &Stage) -> Self {
        let stop = &background.stop;
        let workers = Self {
            upkeep: Upkeep::new(store.clone()),
            #[cfg(feature = "webhooks")]
            courier: Courier::new(store.clone()),
            routines: Routines::new(store.clone()),
            jobs: JobWorker::new(store, job_concurrency),
        };
        background.spawn(workers.upkeep.clone().run(stop.clone()));
        background.spawn(workers.routines.clone().run(stop.clone()));
        background.spawn(workers.jobs.clone().run(stop.clone()));
        #[cfg(feature = "webhooks")]
        background.spawn(workers.courier.clone().run(stop.clone()));
        workers
    }

    /// Works for an agent until its own background work is stopped.
    pub(super) fn serve(&self, ledger: &Arc<Ledger>) {
        self.upkeep.serve(ledger);
        self.jobs.serve(ledger);
        self.routines
            .serve(&ledger.tenant.0, ledger.routines(), &ledger.background);
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &ledger.outbox.sender {
            self.courier.serve(sender, &ledger.background);
        }
    }
}
