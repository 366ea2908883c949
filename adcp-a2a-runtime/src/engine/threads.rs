//! The threads on which handlers that aren't `async` run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use adcp_a2a_store::{Owner, Turns};
use tokio::task::JoinError;

use super::call::Call;
use crate::model::TenantId;

/// Tokio has 512 blocking threads by default, and name lookups and the database need the rest.
static THREADS: LazyLock<Turns> = LazyLock::new(|| Turns::new(448, 64));

tokio::task_local! {
    static HANDLING: Arc<Handling>;
}

/// The call whose handler is being polled. The macros' glue doesn't pass it to [`on_thread`].
pub(super) struct Handling {
    tenant: TenantId,
    call: Arc<Call>,
    awaits_thread: AtomicBool,
}

impl Handling {
    pub(super) fn new(tenant: &TenantId, call: &Arc<Call>) -> Arc<Self> {
        Arc::new(Self {
            tenant: tenant.clone(),
            call: Arc::clone(call),
            awaits_thread: AtomicBool::new(false),
        })
    }

    pub(super) fn scope<F: Future>(
        self: &Arc<Self>,
        handler: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        HANDLING.scope(Arc::clone(self), handler)
    }

    /// Whether the handler hasn't started, as no thread was free.
    pub(super) fn awaits_thread(&self) -> bool {
        self.awaits_thread.load(Ordering::Relaxed)
    }
}

/// Runs `handler` on a blocking thread, once it is its caller's turn.
pub(crate) async fn on_thread<T: Send + 'static>(
    handler: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let mut held = None;
    if let Ok(handling) = HANDLING.try_with(Arc::clone) {
        let owner = Owner::new(Arc::clone(&handling.tenant.0), handling.call.principal());
        handling.awaits_thread.store(true, Ordering::Relaxed);
        let turn = THREADS.take(&owner, 1).await;
        handling.awaits_thread.store(false, Ordering::Relaxed);
        held = Some((turn, handling.call.effects.thread.token()));
    }
    let span = tracing::Span::current();
    let work = move || {
        let _held = held;
        span.in_scope(handler)
    };
    tokio::task::spawn_blocking(work).await
}
