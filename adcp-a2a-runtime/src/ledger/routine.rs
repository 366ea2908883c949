//! Background work that belongs to no task. One loop serves all tenants, so an idle one costs nothing.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use adcp_a2a_store::{Database, DatabaseError, Store};
use adcp_types::AdcpError;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::model::{Roster, Stage};

const POLL: Duration = Duration::from_secs(1);

/// Work that the agent `A` does in the background, such as making the reports that are due. See
/// [`Server::routine`](crate::Server::routine).
pub trait Routine<A>: Send + Sync + 'static {
    /// Does what is due for the tenant of `database`. It is called when the agent starts, and then
    /// whenever [`due_tenants`](Self::due_tenants) names the tenant. A failure is logged.
    ///
    /// On each replica, a tenant has one run at a time. At shutdown, a run is dropped at its next
    /// `.await`.
    fn run(
        &self,
        agent: &Arc<A>,
        database: &Database,
    ) -> impl Future<Output = Result<(), AdcpError>> + Send;

    /// Gives the ids of all tenants that have work now, not only that of `database`. Each process
    /// calls this every second, on one routine of each type. The default gives none, so the routine
    /// runs only at start.
    fn due_tenants(
        &self,
        _database: &Database,
    ) -> impl Future<Output = Result<Vec<String>, DatabaseError>> + Send {
        std::future::ready(Ok(Vec::new()))
    }
}

type Erased<T> = Box<dyn Fn(Database) -> BoxFuture<'static, T> + Send + Sync>;

/// One agent's routine, without their types.
pub(crate) struct Chore {
    kind: TypeId,
    run: Erased<Result<(), AdcpError>>,
    due_tenants: Erased<Result<Vec<String>, DatabaseError>>,
    is_running: AtomicBool,
}

impl Chore {
    pub(crate) fn new<A: Send + Sync + 'static, R: Routine<A>>(
        agent: Arc<dyn Any + Send + Sync>,
        routine: R,
    ) -> Arc<Self> {
        let agent: Arc<A> = agent.downcast().expect("a server has its own agent");
        let routine = Arc::new(routine);
        let asked = Arc::clone(&routine);
        Arc::new(Self {
            kind: TypeId::of::<R>(),
            run: Box::new(move |database| {
                let (routine, agent) = (Arc::clone(&routine), Arc::clone(&agent));
                Box::pin(async move { routine.run(&agent, &database).await })
            }),
            due_tenants: Box::new(move |database| {
                let routine = Arc::clone(&asked);
                Box::pin(async move { routine.due_tenants(&database).await })
            }),
            is_running: AtomicBool::new(false),
        })
    }

    fn start(self: &Arc<Self>, database: Database, stage: &Stage) {
        if self.is_running.swap(true, Ordering::AcqRel) {
            return;
        }
        let (chore, stop) = (Arc::clone(self), stage.stop.clone());
        stage.spawn(async move {
            let work = AssertUnwindSafe((chore.run)(database.clone())).catch_unwind();
            let tenant = database.tenant();
            match stop.run_until_cancelled(work).await {
                None | Some(Ok(Ok(()))) => {}
                Some(Ok(Err(error))) => tracing::error!(tenant, ?error, "a routine failed"),
                Some(Err(_)) => tracing::error!(tenant, "a routine panicked"),
            }
            chore.is_running.store(false, Ordering::Release);
        });
    }
}

pub(crate) struct Routines {
    store: Store,
    chores: Roster<Arc<[Arc<Chore>]>>,
}

impl Routines {
    pub(crate) fn new(store: Store) -> Arc<Self> {
        Arc::new(Self {
            store,
            chores: Roster::default(),
        })
    }

    /// Runs a tenant's routines as part of its `background` work, until that stops.
    pub(crate) fn serve(&self, tenant: &str, chores: &[Arc<Chore>], background: &Stage) {
        if !chores.is_empty() {
            self.chores.add(tenant, chores.into(), background);
        }
        for chore in chores {
            chore.start(self.store.database().for_tenant(tenant), background);
        }
    }

    pub(crate) async fn run(self: Arc<Self>, stop: CancellationToken) {
        stop.run_until_cancelled(async {
            loop {
                tokio::time::sleep(POLL).await;
                let kinds = self.one_of_each_kind();
                for chore in kinds.into_values() {
                    self.start_due(&chore).await;
                }
            }
        })
        .await;
    }

    fn one_of_each_kind(&self) -> HashMap<TypeId, Arc<Chore>> {
        let tenants = self.chores.all();
        let chores = tenants.iter().flat_map(|chores| chores.iter());
        chores.map(|it| (it.kind, Arc::clone(it))).collect()
    }

    async fn start_due(&self, asked: &Chore) {
        let database = self.store.database();
        let asking = AssertUnwindSafe((asked.due_tenants)(database.clone()));
        let tenants = match asking.catch_unwind().await {
            Ok(Ok(tenants)) => tenants,
            Ok(Err(error)) => return tracing::warn!(%error, "could not find a routine's work"),
            Err(_) => return tracing::error!("a routine panicked"),
        };
        for tenant in tenants {
            let Some((chores, stage)) = self.chores.get(&tenant) else {
                continue;
            };
            for chore in chores.iter().filter(|chore| chore.kind == asked.kind) {
                chore.start(database.for_tenant(&tenant), &stage);
            }
        }
    }
}
