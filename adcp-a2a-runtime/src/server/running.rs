//! A started agent: its routes, and stopping it.

use std::fmt;
use std::sync::Arc;

use adcp_a2a_store::Store;
use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;

use crate::model::{Budget, Limits, Stage};

/// An agent whose database is open and whose workers run, for an application that serves its
/// router and wants to stop it cleanly. See [`Server::start`](crate::Server::start).
#[derive(Clone)]
pub struct Running {
    pub(super) name: String,
    pub(super) router: Router,
    pub(super) limits: Arc<Limits>,
    pub(super) budget: Arc<Budget>,
    pub(super) trusts_proxy: bool,
    pub(super) calls: Stage,
    pub(super) background: Stage,
}

impl Running {
    /// The agent's routes, to serve, nest or call in process.
    pub fn router(&self) -> Router {
        self.router.clone()
    }

    /// Fails `/readyz`, and waits up to [`drain_time`](crate::Limits::drain_time) for the running
    /// calls and then the workers.
    pub async fn shutdown(self) {
        let drain = async {
            self.calls.end().await;
            self.background.end().await;
        };
        if tokio::time::timeout(self.limits.drain_time, drain)
            .await
            .is_err()
        {
            tracing::warn!("stopped with work unfinished (limit drain_time)");
            self.background.stop.cancel();
        }
    }
}

/// `/healthz` and `/readyz`.
pub(super) fn probes(calls: Stage, store: Option<Store>) -> Router {
    let readiness = move || async move {
        if calls.stop.is_cancelled() {
            return (StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
        }
        if let Some(store) = &store
            && let Err(cause) = store.probe().await
        {
            tracing::warn!(%cause, "the database takes no writes");
            return (
                StatusCode::SERVICE_UNAVAILABLE,
                "the database is unavailable\n",
            );
        }
        (StatusCode::OK, "ready\n")
    };
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running")
            .field("agent", &self.name)
            .finish_non_exhaustive()
    }
}
