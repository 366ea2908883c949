//! The process that serves the tenants.

use std::fmt;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, OnceLock};

use adcp_a2a_store::Database;
use axum::Router;
use futures_util::future::BoxFuture;

use super::directory::{Directory, Entry};
use super::tenant::Tenant;
use crate::edge::http::Address;
use crate::ledger::{LedgerSettings, Source};
use crate::model::{Budget, Limits, StartError, lock};
use crate::server::builder::Server;
use crate::server::listen::{self, Place};
use crate::server::running::{Running, probes};
use crate::server::settings::{ErasedAgent, Settings};
use crate::server::wiring::{Seat, wire};
use crate::server::workers::Workers;
use crate::skill::Agent;

/// Serves many agents, each for one [`Tenant`]. They share the database, its connections and the
/// workers, and nothing else. It is cheap to clone, so tenants can come and go while it serves.
///
/// ```no_run
/// # use adcp_a2a_runtime::prelude::*;
/// use adcp_a2a_runtime::tenants::{Host, Tenant};
///
/// # async fn run(seller: impl Agent, token: String) -> Result<(), Box<dyn std::error::Error>> {
/// let host = Host::new(Database::open("sqlite:ads.db").await?);
/// let server = Server::new(seller).name("StreamHaus").bearer_token("acme", token);
/// host.add(Tenant::new("streamhaus").host("ads.streamhaus.example"), server).await?;
/// host.serve("0.0.0.0:8080").await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    database: Database,
    directory: Arc<Directory>,
    running: Running,
    /// What every tenant's seat has in common.
    seat: Seat,
    job_concurrency: usize,
    /// They start with the first tenant.
    workers: OnceLock<Workers>,
    stop: Mutex<Option<BoxFuture<'static, ()>>>,
}

/// Builds a [`Host`], with the settings that all its tenants share.
#[must_use = "a builder does nothing until it is built"]
pub struct HostBuilder {
    database: Database,
    limits: Limits,
    job_concurrency: usize,
    trusts_proxy: bool,
    stop: Option<BoxFuture<'static, ()>>,
}

impl HostBuilder {
    /// The limits on what is shared: connections, headers, the time that a connection may idle or
    /// stall, `buffered_bytes`, and the host's own `drain_time`. The rest are each tenant's.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Like [`Server::job_concurrency`], for all tenants together.
    pub fn job_concurrency(mut self, jobs: usize) -> Self {
        self.job_concurrency = jobs;
        self
    }

    /// Like [`Server::trust_forwarded_headers`], for all tenants. The forwarded host then chooses
    /// the tenant.
    pub fn trust_forwarded_headers(mut self) -> Self {
        self.trusts_proxy = true;
        self
    }

    /// Like [`Server::shutdown_on`].
    pub fn shutdown_on(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.stop = Some(Box::pin(signal));
        self
    }

    /// A host that has no tenant yet.
    pub fn build(self) -> Host {
        let budget = Budget::new(&self.limits);
        let seat = Seat {
            budget: Some(Arc::clone(&budget)),
            ..Seat::default()
        };
        let directory = Arc::new(Directory::new(Address {
            trusts_proxy: self.trusts_proxy,
            bound: Arc::clone(&seat.bound),
            ..Address::default()
        }));
        let routes = Arc::clone(&directory);
        let tenants = tower::service_fn(move |request| Arc::clone(&routes).answer(request));
        let probes = probes(seat.calls.clone(), Some(self.database.clone().into()));
        let running = Running {
            name: "host".to_owned(),
            router: probes.fallback_service(tenants),
            limits: Arc::new(self.limits.within_clock()),
            budget,
            trusts_proxy: self.trusts_proxy,
            calls: seat.calls.clone(),
            background: seat.background.clone(),
        };
        Host(Arc::new(Shared {
            database: self.database,
            directory,
            running,
            seat,
            job_concurrency: self.job_concurrency,
            workers: OnceLock::new(),
            stop: Mutex::new(self.stop),
        }))
    }
}

impl Host {
    /// A host with the default settings, whose tenants keep their data in `database`.
    pub fn new(database: Database) -> Self {
        Self::builder(database).build()
    }

    /// Like [`new`](Self::new), with settings of your own.
    pub fn builder(database: Database) -> HostBuilder {
        HostBuilder {
            database,
            limits: Limits::default(),
            job_concurrency: LedgerSettings::default().job_concurrency,
            trusts_proxy: false,
            stop: None,
        }
    }

    /// Starts `server` as the agent of `tenant`, and takes up the work that the tenant has stored.
    ///
    /// # Errors
    ///
    /// Fails if a setting is wrong, if another tenant has the same id or the same host name and
    /// path, or if `server` names a database. The other tenants are not affected.
    pub fn add<A: Agent>(
        &self,
        tenant: Tenant,
        server: Server<A>,
    ) -> impl Future<Output = Result<(), StartError>> + Send + 'static {
        Arc::clone(&self.0).add(tenant, server.agent, server.settings)
    }

    /// Stops serving the tenant with this id, and tells whether there was one.
    ///
    /// It returns when the tenant's running calls and jobs have ended, or after its `drain_time`.
    /// Nothing is deleted: a tenant that is added again carries on.
    pub async fn remove(&self, id: &str) -> bool {
        self.0.directory.remove(id).await
    }

    /// The ids of the tenants, sorted.
    pub fn tenants(&self) -> Vec<String> {
        let mut ids = self.0.directory.ids();
        ids.sort_unstable();
        ids
    }

    /// Like [`Server::serve`], for all tenants.
    pub fn serve(
        &self,
        address: impl ToString,
    ) -> impl Future<Output = Result<(), StartError>> + Send + 'static {
        self.listen(Place::Address(address.to_string()))
    }

    /// Like [`serve`](Self::serve), on a listener that is already bound.
    pub fn serve_on(
        &self,
        listener: TcpListener,
    ) -> impl Future<Output = Result<(), StartError>> + Send + 'static {
        self.listen(Place::Listener(listener))
    }

    /// The routes of all tenants, including those added later, for an application that has its own
    /// HTTP server. That server must then limit connections itself, and keep a tenant that has no
    /// authenticator on loopback.
    pub fn router(&self) -> Router {
        self.0.running.router()
    }

    /// Like [`Running::shutdown`], for all tenants.
    pub async fn shutdown(self) {
        self.0.running.clone().shutdown().await;
    }

    fn listen(&self, place: Place) -> BoxFuture<'static, Result<(), StartError>> {
        let (host, stop) = (Arc::clone(&self.0), lock(&self.0.stop).take());
        // The directory applies the rule about loopback, to each tenant.
        Box::pin(listen::serve(place, true, stop, move |bound| async move {
            host.directory.bind(bound)?;
            Ok(host.running.clone())
        }))
    }
}

impl Shared {
    /// Boxed, so that starting is compiled here and not in the user's crate.
    fn add(
        self: Arc<Self>,
        tenant: Tenant,
        agent: ErasedAgent,
        mut settings: Settings,
    ) -> BoxFuture<'static, Result<(), StartError>> {
        Box::pin(async move {
            let id = tenant.checked_id()?;
            if self.running.calls.stop.is_cancelled() {
                return Err(StartError::new("the host has been shut down"));
            }
            let own = Source::Open(self.database.for_tenant(id));
            if settings.ledger.source.replace(own).is_some() {
                return Err(StartError::new(format!(
                    "the server of the tenant {id:?} must name no database: it uses its host's"
                )));
            }
            let lease = self.directory.lease(Entry {
                id: id.to_owned(),
                places: tenant.checked_places()?,
                may_be_public: settings.authenticates() || settings.allows_unauthenticated,
            })?;
            settings.trusts_proxy |= self.running.trusts_proxy;
            let seat = Seat {
                is_chosen_by_host: tenant.has_host(),
                calls: self.seat.calls.child(),
                background: self.seat.background.child(),
                ..self.seat.clone()
            };
            let failed =
                |cause| StartError::caused(format!("the tenant {id:?} did not start"), cause);
            let (running, ledger) = wire(agent, settings, seat).await.map_err(failed)?;
            let start = || {
                Workers::start(
                    self.database.clone().into(),
                    self.job_concurrency,
                    &self.seat.background,
                )
            };
            self.workers.get_or_init(start).serve(&ledger);
            // The host waits for this task, and so for the tenant, before it stops its workers.
            self.seat.calls.spawn(lease.keep(running));
            Ok(())
        })
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}

impl fmt::Debug for HostBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBuilder").finish_non_exhaustive()
    }
}
