//! Which servers a `postgres://` URL names, and how to log in to them.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_postgres::Config;

use super::fault::Fault;
use super::parameters::{Environment, Parameters};
use super::tls::Tls;
use crate::{DatabaseError, LOCK_WAIT};

const DEFAULT_POOL_SIZE: usize = 8;

/// The parameters that tokio-postgres reads as libpq does: libpq's name, and its own.
const PASSED_ON: [(&str, &str); 15] = [
    ("user", "user"),
    ("password", "password"),
    ("dbname", "dbname"),
    ("options", "options"),
    ("fallback_application_name", "application_name"),
    ("application_name", "application_name"),
    ("channel_binding", "channel_binding"),
    ("connect_timeout", "connect_timeout"),
    ("keepalives", "keepalives"),
    ("keepalives_idle", "keepalives_idle"),
    ("keepalives_interval", "keepalives_interval"),
    ("keepalives_count", "keepalives_retries"),
    ("keepalives_retries", "keepalives_retries"),
    ("load_balance_hosts", "load_balance_hosts"),
    ("tcp_user_timeout", "tcp_user_timeout"),
];

/// These change nothing here: text is always UTF-8, and there is no Kerberos or compression.
const WITHOUT_EFFECT: [&str; 5] = [
    "client_encoding",
    "gssdelegation",
    "gsslib",
    "krbsrvname",
    "sslcompression",
];

pub(super) struct Address {
    /// Everything but the host.
    pub(super) config: Config,
    pub(super) hosts: Vec<Host>,
    pub(super) role: Role,
    pub(super) tls: Tls,
    pub(super) password_file: Option<PathBuf>,
    pub(super) pool_size: usize,
    /// Whether the URL says that a pooler stands in front of the server.
    pub(super) names_pooler: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Host {
    /// A host name, an IP address, or the folder of a Unix socket.
    pub(super) name: String,
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

/// Which of the servers will do: `target_session_attrs`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

const ROLES: [(&str, Role); 6] = [
    ("any", Role::Any),
    ("read-write", Role::ReadWrite),
    ("read-only", Role::ReadOnly),
    ("primary", Role::Primary),
    ("standby", Role::Standby),
    ("prefer-standby", Role::PreferStandby),
];

impl Address {
    pub(super) fn parse(url: &str, environment: Environment<'_>) -> Result<Self, DatabaseError> {
        let mut parameters = Parameters::gather(url, environment)?;
        let password_file = parameters.take("passfile").map(PathBuf::from);
        let switch = [("true", true), ("false", false)];
        let address = Self {
            config: config(&mut parameters)?,
            hosts: hosts(&mut parameters)?,
            role: (parameters.choose("target_session_attrs", &ROLES)?).unwrap_or(Role::Any),
            tls: Tls::take(&mut parameters)?,
            password_file: password_file.or_else(|| parameters.at_home(".pgpass")),
            pool_size: pool_size(&mut parameters)?,
            names_pooler: parameters.choose("pgbouncer", &switch)? == Some(true),
        };
        parameters.choose("gssencmode", &[("disable", ()), ("prefer", ())])?;
        for key in WITHOUT_EFFECT {
            parameters.take(key);
        }
        parameters.finish()?;
        Ok(address)
    }

    /// How long each address of each host may take to let us in.
    pub(super) fn time_limit(&self) -> Duration {
        *self.config.get_connect_timeout().unwrap_or(&LOCK_WAIT)
    }
}

impl Host {
    pub(super) fn is_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }
}

fn config(parameters: &mut Parameters) -> Result<Config, DatabaseError> {
    // Of two values for one key, the later one counts.
    let mut text = "application_name=adcp-a2a keepalives_idle=30".to_owned();
    for (key, name) in PASSED_ON {
        if let Some(value) = parameters.take(key) {
            let value = value.replace('\\', r"\\").replace('\'', r"\'");
            text += &format!(" {name}='{value}'");
        }
    }
    Ok(text.parse().map_err(Fault::from)?)
}

fn pool_size(parameters: &mut Parameters) -> Result<usize, DatabaseError> {
    let Some(size) = parameters.take("pool_size") else {
        return Ok(DEFAULT_POOL_SIZE);
    };
    let size = size.parse().ok().filter(|size| (1..=1000).contains(size));
    size.ok_or_else(|| DatabaseError::other("`pool_size` must be a number from 1 to 1000"))
}

fn hosts(parameters: &mut Parameters) -> Result<Vec<Host>, DatabaseError> {
    let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|key| {
        let list = parameters.take(key);
        let items = list.iter().flat_map(|list| list.split(','));
        items.map(str::to_owned).collect::<Vec<_>>()
    });
    let count = names.len().max(addresses.len()).max(1);
    let fits = |list: &[String]| list.is_empty() || list.len() == count;
    if !(fits(&names) && fits(&addresses) && (fits(&ports) || ports.len() == 1)) {
        return Err(DatabaseError::other(
            "the lists `host`, `hostaddr` and `port` differ in length",
        ));
    }
    let hosts = (0..count).map(|place| {
        let given = |item: Option<&String>| item.filter(|item| !item.is_empty()).cloned();
        let address = given(addresses.get(place));
        let name = given(names.get(place)).or_else(|| address.clone());
        let port = given(ports.get(place).or(ports.first()));
        Ok(Host {
            name: name.unwrap_or_else(|| default_host().to_owned()),
            address: (address.map(|address| address.parse()).transpose())
                .map_err(|_| DatabaseError::other("`hostaddr` must be an IP address"))?,
            port: (port.map_or(Ok(5432), |port| port.trim().parse()))
                .map_err(|_| DatabaseError::other("`port` must be a number up to 65535"))?,
        })
    });
    hosts.collect()
}

/// Where libpq looks for the server when no host is named.
pub(super) fn default_host() -> &'static str {
    const PACKAGED: &str = "/var/run/postgresql";
    match (cfg!(unix), Path::new(PACKAGED).is_dir()) {
        (true, true) => PACKAGED,
        (true, false) => "/tmp",
        (false, _) => "localhost",
    }
}

#[cfg(test)]
mod tests {
    use super::super::tls::Encryption::{Disable, Prefer, Require};
    use super::super::tls::Trust;
    use super::*;

    #[test]
    fn tls_parameters_mean_what_they_do_to_libpq() {
        for (query, mode, trust) in [
            ("", Prefer, Trust::Any),
            ("?sslmode=disable", Disable, Trust::Any),
            ("?sslmode=require", Require, Trust::Any),
            ("?sslmode=verify-full", Require, Trust::System),
            ("?sslrootcert=system", Require, Trust::System),
            (
                "?sslrootcert=/a%20b.pem&sslmode=verify-ca",
                Require,
                Trust::File("/a b.pem".into()),
            ),
        ] {
            let url = format!("postgres://me@db/ads{query}");
            let tls = Address::parse(&url, &|_| None).unwrap().tls;
            assert_eq!((tls.encryption, tls.trust), (mode, trust));
        }
    }

    #[test]
    fn a_bad_parameter_is_named_and_the_password_is_not() {
        for name in ["pool_size", "sslmode", "colour"] {
            let url = format!("postgres://me:hunter2@db/ads?{name}=0");
            let message = Address::parse(&url, &|_| None).err().unwrap().to_string();
            assert!(
                message.contains(name) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }

    #[test]
    fn a_quote_in_a_value_stays_in_the_value() {
        let url = r"postgres://me:a'%20user='b\@db/ads";
        let config = Address::parse(url, &|_| None).unwrap().config;
        assert_eq!(config.get_user(), Some("me"));
        assert_eq!(config.get_password(), Some(&br"a' user='b\"[..]));
    }
}
