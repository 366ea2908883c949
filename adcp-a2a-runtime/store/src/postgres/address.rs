//! The parameters of a `postgres://` URL that tokio-postgres leaves to us.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;

use super::failure;
use crate::DatabaseError;

const DEFAULT_POOL_SIZE: usize = 8;

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) trust: Trust,
    pub(super) pool_size: usize,
}

/// Which certificates the server may show.
#[derive(Debug, PartialEq)]
pub(super) enum Trust {
    /// What `sslmode=prefer` and `require` mean to libpq: encrypt, and verify nothing.
    Any,
    System,
    File(String),
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, DatabaseError> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut verify, mut roots, mut pool_size) = (false, None, DEFAULT_POOL_SIZE);
        let mut rest = Vec::new();
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", "verify-ca" | "verify-full")) => {
                    verify = true;
                    rest.push("sslmode=require");
                }
                Some(("sslrootcert", path)) => {
                    roots = Some(percent_decode_str(path).decode_utf8_lossy().into_owned());
                    // Whoever names an authority wants no fallback to plain text.
                    rest.insert(0, "sslmode=require");
                }
                Some(("pool_size", size)) => {
                    let size = size.parse().ok().filter(|size| (1..=1000).contains(size));
                    pool_size = size.ok_or_else(|| {
                        DatabaseError::other("`pool_size` must be a number from 1 to 1000")
                    })?;
                }
                _ => rest.push(parameter),
            }
        }
        let trust = match roots {
            Some(path) if path != "system" => Trust::File(path),
            None if !verify => Trust::Any,
            _ => Trust::System,
        };
        let config = format!("{base}?{}", rest.join("&")).parse::<Config>();
        let mut config = config.map_err(|error| failure(&error))?;
        if config.get_application_name().is_none() {
            config.application_name("adcp-a2a");
        }
        if !query.contains("keepalives_idle=") {
            config.keepalives_idle(Duration::from_secs(30));
        }
        Ok(Self {
            config,
            trust,
            pool_size,
        })
    }
}

#[cfg(test)]
mod tests {
    use tokio_postgres::config::SslMode::{Disable, Prefer, Require};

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
            let address = Address::parse(&format!("postgres://me@db/ads{query}")).unwrap();
            assert_eq!(
                (address.config.get_ssl_mode(), address.trust),
                (mode, trust)
            );
        }
    }

    #[test]
    fn a_bad_parameter_is_named_and_the_password_is_not() {
        for name in ["pool_size", "sslmode", "colour"] {
            let url = format!("postgres://me:hunter2@db/ads?{name}=0");
            let message = Address::parse(&url).err().unwrap().to_string();
            assert!(
                message.contains(name) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }
}
