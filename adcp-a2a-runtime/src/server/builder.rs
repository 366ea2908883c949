//! The builder that turns an agent into a server.

use std::fmt;
use std::marker::PhantomData;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use adcp_types::{AccountReference, AdcpError};
use axum::Router;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::listen;
use super::listen::Place;
use super::running::Running;
use super::settings::{ErasedAgent, Settings};
use super::wiring::{Seat, wire};
use super::workers::Workers;
use crate::edge::auth::Authenticator;
use crate::edge::http::check_public_url;
use crate::engine::{Context, Next};

use crate::model::{Caller, Limits, Outcome, ResolvedAccount, StartError};
use crate::skill::Agent;

/// Serves an agent.
///
/// ```no_run
/// # use adcp_a2a_runtime::prelude::*;
/// # async fn run(seller: impl Agent, token: String) -> Result<(), StartError> {
/// Server::new(seller)
///     .bearer_token("acme", token)
///     .database("sqlite:ads.db")
///     .public_url("https://ads.example/sales")
///     .serve("0.0.0.0:8080")
///     .await
/// # }
/// ```
///
/// A wrong setting is reported when the server starts.
#[must_use = "a server does nothing until it is served or started"]
pub struct Server<A> {
    pub(super) settings: Settings,
    pub(super) agent: ErasedAgent,
    typed: PhantomData<fn() -> A>,
}

impl<A: Agent> Server<A> {
    /// A server with the default limits and no authenticator, which is fit for loopback.
    pub fn new(agent: A) -> Self {
        Self::from_shared(Arc::new(agent))
    }

    /// Like [`new`](Self::new), for an agent that the rest of the application also uses.
    pub fn from_shared(agent: Arc<A>) -> Self {
        Self {
            settings: Settings::default(),
            agent: ErasedAgent {
                info: A::INFO,
                state: agent,
                handlers: A::dispatch,
            },
            typed: PhantomData,
        }
    }

    /// The name on the Agent Card, in place of the one in `#[adcp_agent]`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = Some(name.into());
        self
    }

    /// The description on the Agent Card, in place of the one in `#[adcp_agent]`.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.settings.description = Some(description.into());
        self
    }

    /// Lets the holder of `token` call as `principal`. A principal may have several tokens, so
    /// that they can be rotated.
    pub fn bearer_token(mut self, principal: impl Into<String>, token: impl AsRef<str>) -> Self {
        let added = self
            .settings
            .authenticators
            .add_token(principal.into(), token.as_ref());
        self.settings.accept(added);
        self
    }

    /// Adds a way to identify callers. Fixed tokens are tried first, then these in order.
    pub fn authenticator(mut self, authenticator: impl Authenticator) -> Self {
        self.settings.authenticators.add(authenticator);
        self
    }

    /// Lets callers without credentials use a read, such as `get_products`, as they always may
    /// `get_adcp_capabilities`. Its handler should look at [`Caller::is_anonymous`].
    pub fn public_skill(mut self, id: impl Into<String>) -> Self {
        self.settings.public_skills.push(id.into());
        self
    }

    /// Lets an agent without an authenticator listen beyond loopback. Everyone who can reach it
    /// is then one caller, with the same tasks and keys.
    pub fn allow_unauthenticated(mut self) -> Self {
        self.settings.allows_unauthenticated = true;
        self
    }

    /// Resolves the `account` of every request that names one, before its handler runs. The result
    /// scopes idempotency keys and tasks, and handlers find it in [`Context::account`]. Answer for
    /// another caller's account exactly as for one that doesn't exist.
    pub fn accounts<F>(
        mut self,
        resolve: impl Fn(Context<A>, AccountReference) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ResolvedAccount, AdcpError>> + Send + 'static,
    {
        self.settings.accounts = Some(Box::new(move |call, named| {
            Box::pin(resolve(Context::from_call(call), named))
        }));
        self
    }

    /// Wraps every valid call of every skill on every transport, replays included. The hook that
    /// is added first is outermost.
    ///
    /// ```
    /// # use adcp_a2a_runtime::prelude::*;
    /// # fn add<A: Agent>(server: Server<A>) -> Server<A> {
    /// server.around(|cx, next| async move {
    ///     if cx.is_mutating() && cx.caller().principal() == "auditor" {
    ///         return Err(AdcpError::new(ErrorCode::PermissionDenied, "auditors only read"));
    ///     }
    ///     next.run().await
    /// })
    /// # }
    /// ```
    pub fn around<F>(mut self, hook: impl Fn(Context<A>, Next) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Outcome, AdcpError>> + Send + 'static,
    {
        self.settings.hooks.push(Box::new(move |call, next| {
            Box::pin(hook(Context::from_call(call), next))
        }));
        self
    }

    /// The base URL under which callers reach the agent, with any path that a proxy or an outer
    /// router puts before its routes. Without it, the URL is worked out for each request.
    pub fn public_url(mut self, url: impl AsRef<str>) -> Self {
        self.settings.public_url = self.settings.accept(check_public_url(url.as_ref()));
        self
    }

    /// Believes `Forwarded` and `X-Forwarded-*`. Only for an agent that nothing but a proxy can
    /// reach, and a proxy that sets or removes all of them.
    pub fn trust_forwarded_headers(mut self) -> Self {
        self.settings.trusts_proxy = true;
        self
    }

    /// Serves `GetExtendedAgentCard`: the public card, as `extend` changes it for the caller.
    pub fn extended_card(
        mut self,
        extend: impl Fn(&Caller, &mut Value) + Send + Sync + 'static,
    ) -> Self {
        self.settings.card_extender = Some(Box::new(extend));
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Turns on what compliance tests need and production must not have: `comply_test_controller`,
    /// the deprecated webhook modes, and webhooks to loopback.
    pub fn sandbox(mut self) -> Self {
        self.settings.sandbox = true;
        self
    }

    /// Makes [`serve`](Self::serve) stop when `signal` completes, and not on SIGTERM or Ctrl-C.
    pub fn shutdown_on(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.settings.stop = Some(Box::pin(signal));
        self
    }

    /// The Agent Card that the server would serve. Nothing is opened or started.
    pub fn into_agent_card(mut self) -> Result<Value, StartError> {
        let info = self.agent.info;
        let card = self.settings.take_card(info)?;
        Ok(card.to_json(self.settings.public_url.as_deref().unwrap_or(info.url)))
    }

    /// Listens on an address such as `127.0.0.1:8080` until SIGTERM or Ctrl-C, and then lets the
    /// running calls finish. It logs to standard error if no `tracing` subscriber is set.
    pub fn serve(
        self,
        address: impl ToString,
    ) -> impl Future<Output = Result<(), StartError>> + Send {
        serve_alone(
            self.agent,
            self.settings,
            Place::Address(address.to_string()),
        )
    }

    /// Like [`serve`](Self::serve), on a listener that is already bound.
    pub fn serve_on(
        self,
        listener: TcpListener,
    ) -> impl Future<Output = Result<(), StartError>> + Send {
        serve_alone(self.agent, self.settings, Place::Listener(listener))
    }

    /// Opens the database and starts the workers, for an application that has its own HTTP server.
    /// The limits on connections, and the rule about loopback, are then that server's to keep.
    pub fn start(self) -> impl Future<Output = Result<Running, StartError>> + Send {
        start_alone(self.agent, self.settings, None)
    }

    /// Like [`start`](Self::start), when only the routes are wanted. The workers stop with the
    /// tokio runtime.
    pub async fn router(self) -> Result<Router, StartError> {
        Ok(self.start().await?.router())
    }
}

impl<A> fmt::Debug for Server<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("agent", &self.agent.info.name)
            .finish_non_exhaustive()
    }
}

/// Boxed, so that starting is compiled here and not in the user's crate.
fn start_alone(
    agent: ErasedAgent,
    settings: Settings,
    bound: Option<SocketAddr>,
) -> BoxFuture<'static, Result<Running, StartError>> {
    Box::pin(async move {
        let job_concurrency = settings.ledger.job_concurrency;
        let seat = Seat {
            bound: Arc::new(bound.map(Into::into).unwrap_or_default()),
            ..Seat::default()
        };
        let (running, ledger) = wire(agent, settings, seat).await?;
        if let Some(store) = ledger.store.clone() {
            Workers::start(store, job_concurrency, &running.background).serve(&ledger);
        }
        Ok(running)
    })
}

fn serve_alone(
    agent: ErasedAgent,
    mut settings: Settings,
    place: Place,
) -> BoxFuture<'static, Result<(), StartError>> {
    let may_be_public = settings.authenticates() || settings.allows_unauthenticated;
    let stop = settings.stop.take();
    Box::pin(listen::serve(place, may_be_public, stop, |bound| {
        start_alone(agent, settings, Some(bound))
    }))
}
