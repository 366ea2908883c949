//! Starting an agent, its routes, and stopping it.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Settings;
use crate::service::Core;
use crate::{StartError, a2a, compat, durable, security};

/// An agent whose database is open and whose workers run, for an application that serves its
/// router and wants to stop it cleanly. See [`Server::start`](crate::Server::start).
#[derive(Clone)]
pub struct Running {
    pub(crate) core: Arc<Core>,
}

impl Running {
    pub(super) fn start(
        settings: Settings,
        bound: Option<SocketAddr>,
    ) -> BoxFuture<'static, Result<Self, StartError>> {
        start(settings, bound).boxed()
    }

    /// The agent's routes, to serve, nest or call in process.
    pub fn router(&self) -> Router {
        let core = &self.core;
        let routes = a2a::routes();
        #[cfg(feature = "mcp")]
        let routes = routes.merge(crate::mcp::routes(core));
        routes
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .merge(compat::routes(core))
            .merge(security::routes(core))
            .with_state(Arc::clone(core))
    }

    /// Fails `/readyz`, and waits up to [`drain_time`](crate::Limits::drain_time) for the running
    /// calls and then the workers.
    pub async fn shutdown(self) {
        let core = &self.core;
        let drain = async {
            core.draining.cancel();
            core.calls.close();
            core.calls.wait().await;
            core.shutdown.cancel();
            core.background.close();
            core.background.wait().await;
        };
        if tokio::time::timeout(core.limits.drain_time, drain)
            .await
            .is_err()
        {
            tracing::warn!("stopped with work unfinished (limit drain_time)");
            core.shutdown.cancel();
        }
    }
}

async fn start(mut settings: Settings, bound: Option<SocketAddr>) -> Result<Running, StartError> {
    if let Some(mistake) = settings.mistake.take() {
        return Err(mistake);
    }
    let skills = settings.skills()?;
    let authenticates = settings.authenticates();
    let limits = settings.limits.checked()?;
    let durable = durable::start(settings.durable, &skills).await?;
    let security = security::start(settings.security, &durable, settings.sandbox).await?;
    let core = Arc::new(Core {
        agent: settings.agent,
        skills,
        limits,
        sandbox: settings.sandbox,
        public_url: settings.public_url,
        trusts_proxy: settings.trusts_proxy,
        bound,
        authenticates,
        authenticators: settings.authenticators,
        accounts: settings.accounts,
        hooks: settings.hooks,
        card_extender: settings.card_extender,
        tasks: Default::default(),
        quotas: Default::default(),
        buffered: Arc::default(),
        durable,
        security,
        comply: settings.comply,
        compat: settings.compat,
        #[cfg(feature = "mcp")]
        mcp: settings.mcp,
        releases: settings.releases,
        draining: CancellationToken::new(),
        calls: TaskTracker::new(),
        shutdown: CancellationToken::new(),
        background: TaskTracker::new(),
    });
    security::spawn_workers(&core)?;
    durable::spawn_workers(&core);
    Ok(Running { core })
}

async fn readiness(State(core): State<Arc<Core>>) -> (StatusCode, &'static str) {
    if core.draining.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
    } else if durable::is_ready(&core).await {
        (StatusCode::OK, "ready\n")
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "the database is unavailable\n",
        )
    }
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running")
            .field("agent", &self.core.agent.info.name)
            .finish_non_exhaustive()
    }
}
