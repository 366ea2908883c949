//! Tries the hosts in turn, each with a time limit of its own, until one will do.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::net::lookup_host;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::config::{LoadBalanceHosts, SslMode, SslNegotiation};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::address::{Address, Host, Role, default_host};
use super::fault::Fault;
use super::tls::Encryption;
use super::user_files;
use crate::DatabaseError;

/// For this long after it failed to answer, an address is tried last.
const SILENCE_REMEMBERED: Duration = Duration::from_secs(60);

/// A server takes `application_name` from the client's first packet. A pooler's sessions began
/// before we came, so it has to `SET` the name, or leaves its own.
const INTRODUCTION: &str = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only'),
    source, setting FROM pg_settings WHERE name = 'application_name'";

pub(super) struct Connector {
    address: Address,
    silent_since: Mutex<HashMap<SocketAddr, Instant>>,
}

/// A connection, which closes when it is dropped.
pub(super) struct Link {
    pub(super) client: Client,
    /// Whether a pooler may hand the server's session to others between our transactions.
    pub(super) is_shared: bool,
    traffic: JoinHandle<()>,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.traffic.abort();
    }
}

impl Connector {
    pub(super) fn new(address: Address) -> Self {
        Self {
            address,
            silent_since: Mutex::default(),
        }
    }

    /// The error says what went wrong with each host.
    pub(super) async fn connect(&self) -> Result<Link, DatabaseError> {
        let roles = match self.address.role {
            Role::PreferStandby => vec![Role::Standby, Role::Any],
            role => vec![role],
        };
        let mut failures = Vec::new();
        for role in roles {
            failures.clear();
            if let Some(link) = self.try_hosts(role, &mut failures).await {
                return Ok(link);
            }
        }
        Err(DatabaseError::unavailable(failures.join("; ")))
    }

    async fn try_hosts(&self, role: Role, failures: &mut Vec<String>) -> Option<Link> {
        let mut postponed = Vec::new();
        for host in self.ordered(self.address.hosts.clone()) {
            let addresses = self.resolve(&host).await;
            let addresses = addresses.inspect_err(|error| failures.push(describe(&host, error)));
            for address in self.ordered(addresses.unwrap_or_default()) {
                let host = Host {
                    address,
                    ..host.clone()
                };
                if self.was_silent(&host) {
                    postponed.push(host);
                } else if let Some(link) = self.try_host(&host, role, failures).await {
                    return Some(link);
                }
            }
        }
        for host in postponed {
            if let Some(link) = self.try_host(&host, role, failures).await {
                return Some(link);
            }
        }
        None
    }

    fn ordered<T>(&self, mut items: Vec<T>) -> Vec<T> {
        if self.address.config.get_load_balance_hosts() == LoadBalanceHosts::Random {
            fastrand::shuffle(&mut items);
        }
        items
    }

    /// A Unix socket has the one address `None`.
    async fn resolve(&self, host: &Host) -> Result<Vec<Option<IpAddr>>, DatabaseError> {
        if host.is_socket() || host.address.is_some() {
            return Ok(vec![host.address]);
        }
        let lookup = lookup_host((host.name.as_str(), host.port));
        let found = timeout(self.address.time_limit(), lookup).await;
        let found = found.map_err(|_| DatabaseError::unavailable("DNS does not answer"))?;
        let found = found.map_err(DatabaseError::unavailable)?;
        Ok(found.map(|address| Some(address.ip())).collect())
    }

    fn silent_since(&self) -> MutexGuard<'_, HashMap<SocketAddr, Instant>> {
        let mut silent = (self.silent_since.lock()).unwrap_or_else(PoisonError::into_inner);
        silent.retain(|_, since| since.elapsed() < SILENCE_REMEMBERED);
        silent
    }

    fn was_silent(&self, host: &Host) -> bool {
        let is_listed = |ip| self.silent_since().contains_key(&(ip, host.port).into());
        host.address.is_some_and(is_listed)
    }

    async fn try_host(&self, host: &Host, role: Role, failures: &mut Vec<String>) -> Option<Link> {
        let limit = self.address.time_limit();
        let attempt = async { self.introduce(self.log_in(host).await?, role).await };
        let error = match timeout(limit, attempt).await {
            Ok(Ok(link)) => return Some(link),
            Ok(Err(fault)) => fault.into(),
            Err(_) => {
                let address = host.address.map(|ip| SocketAddr::new(ip, host.port));
                self.silent_since()
                    .extend(address.zip(Some(Instant::now())));
                DatabaseError::unavailable(format_args!("no answer within {limit:?}"))
            }
        };
        failures.push(describe(host, &error));
        None
    }

    async fn log_in(&self, host: &Host) -> Result<Link, Fault> {
        let config = self.config(host);
        let open = |mode| self.open(config.clone(), mode);
        let (first, second) = match self.address.tls.encryption {
            _ if host.is_socket() => return open(SslMode::Disable).await,
            Encryption::Disable => return open(SslMode::Disable).await,
            Encryption::IfOffered => return open(SslMode::Prefer).await,
            Encryption::Require => return open(SslMode::Require).await,
            Encryption::Allow => (SslMode::Disable, SslMode::Require),
            Encryption::Prefer => (SslMode::Prefer, SslMode::Disable),
        };
        let fault = match open(first).await {
            Ok(link) => return Ok(link),
            Err(fault) => fault,
        };
        // The codes are those with which PostgreSQL and PgBouncer refuse a kind of connection.
        if fault.is_from_server()
            && !fault.is(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
            && !fault.is(&SqlState::PROTOCOL_VIOLATION)
        {
            return Err(fault);
        }
        open(second).await.map_err(|later| {
            let (fault, later) = (DatabaseError::from(fault), DatabaseError::from(later));
            if fault.to_string() == later.to_string() {
                return fault.into();
            }
            DatabaseError::unavailable(format_args!("{fault}, and then: {later}")).into()
        })
    }

    fn config(&self, host: &Host) -> Config {
        let mut config = self.address.config.clone();
        config.host(&host.name).port(host.port);
        if let Some(address) = host.address {
            config.hostaddr(address);
        }
        if self.address.tls.is_direct {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        if let (None, Some(file)) = (config.get_password(), &self.address.password_file) {
            let is_default = host.name == default_host();
            let name = if is_default { "localhost" } else { &host.name };
            let login = std::env::var("USER").unwrap_or_default();
            let user = config.get_user().unwrap_or(&login);
            let database = config.get_dbname().unwrap_or(user);
            let wanted = [name, &host.port.to_string(), database, user];
            if let Some(password) = user_files::password(file, wanted) {
                config.password(password);
            }
        }
        config
    }

    async fn open(&self, mut config: Config, mode: SslMode) -> Result<Link, Fault> {
        config.ssl_mode(mode);
        let (client, traffic) = if mode == SslMode::Disable {
            let (client, traffic) = config.connect(NoTls).await?;
            (client, tokio::spawn(carry(traffic)))
        } else {
            let (client, traffic) = config.connect(self.address.tls.connector()?).await?;
            (client, tokio::spawn(carry(traffic)))
        };
        Ok(Link {
            client,
            is_shared: self.address.names_pooler,
            traffic,
        })
    }

    /// Finds out whether the server has the role that we want, and whether it is behind a pooler.
    async fn introduce(&self, mut link: Link, role: Role) -> Result<Link, Fault> {
        let messages = link.client.simple_query(INTRODUCTION).await?;
        let row = messages.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row),
            _ => None,
        });
        let column = |column: usize| row.and_then(|row| row.try_get(column).ok()?);
        let (is_standby, is_read_only) = (column(0) == Some("t"), column(1) == Some("on"));
        let objection = match role {
            Role::ReadWrite if is_read_only => Some("read-only"),
            Role::ReadOnly if !is_read_only => Some("not read-only"),
            Role::Primary if is_standby => Some("a standby"),
            Role::Standby if !is_standby => Some("not a standby"),
            _ => None,
        };
        if let Some(objection) = objection {
            return Err(DatabaseError::unavailable(format_args!(
                "the server is {objection}, which `target_session_attrs` rules out"
            ))
            .into());
        }
        let name = self.address.config.get_application_name();
        link.is_shared |= (column(2), column(3)) != (Some("client"), name);
        Ok(link)
    }
}

async fn carry(traffic: impl Future<Output = Result<(), tokio_postgres::Error>>) {
    if let Err(cause) = traffic.await {
        tracing::warn!(%cause, "a connection to PostgreSQL was lost");
    }
}

fn describe(host: &Host, error: &DatabaseError) -> String {
    format!("{}, port {}: {error}", host.name, host.port)
}
