//! Gathers libpq's parameters: from the URL, then its service, then the `PG*` variables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use super::user_files;
use crate::DatabaseError;

/// Looks up an environment variable.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The parameters whose variable is `PG` and their name in capitals, without its underscores.
const WITH_VARIABLE: [&str; 26] = [
    "channel_binding",
    "gssencmode",
    "host",
    "hostaddr",
    "load_balance_hosts",
    "options",
    "passfile",
    "password",
    "port",
    "require_auth",
    "requirepeer",
    "requiressl",
    "ssl_max_protocol_version",
    "ssl_min_protocol_version",
    "sslcert",
    "sslcertmode",
    "sslcrl",
    "sslcrldir",
    "sslkey",
    "sslmode",
    "sslnegotiation",
    "sslrootcert",
    "sslsni",
    "target_session_attrs",
    "user",
    "service",
];

const OTHER_VARIABLES: [(&str, &str); 3] = [
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
];

/// The parameters that nobody has taken yet.
pub(super) struct Parameters {
    in_url: BTreeMap<String, String>,
    inherited: BTreeMap<String, String>,
    home: Option<PathBuf>,
}

impl Parameters {
    pub(super) fn gather(url: &str, environment: Environment<'_>) -> Result<Self, DatabaseError> {
        let regular =
            WITH_VARIABLE.map(|key| (key, format!("PG{}", key.replace('_', "").to_uppercase())));
        let others = OTHER_VARIABLES.map(|(key, variable)| (key, variable.to_owned()));
        let inherited = regular.into_iter().chain(others);
        let inherited =
            inherited.filter_map(|(key, variable)| Some((key.to_owned(), environment(&variable)?)));
        let mut parameters = Self {
            in_url: parse_url(url)?,
            inherited: inherited.collect(),
            home: environment("HOME").map(PathBuf::from),
        };
        if let Some(name) = parameters.take("service") {
            let own = environment("PGSERVICEFILE").map(PathBuf::from);
            let own = own.or_else(|| parameters.at_home(".pg_service.conf"));
            let folder = environment("PGSYSCONFDIR");
            let folder = PathBuf::from(folder.as_deref().unwrap_or("/etc/postgresql-common"));
            let files = own.into_iter().chain([folder.join("pg_service.conf")]);
            let service = user_files::service(files, &name)?;
            parameters.inherited.extend(service);
        }
        Ok(parameters)
    }

    pub(super) fn is_in_url(&self, key: &str) -> bool {
        self.in_url.get(key).is_some_and(|value| !value.is_empty())
    }

    /// As in libpq, an empty value hides an inherited one, and then counts as none.
    pub(super) fn take(&mut self, key: &str) -> Option<String> {
        let inherited = self.inherited.remove(key);
        let value = self.in_url.remove(key).or(inherited);
        value.filter(|value| !value.is_empty())
    }

    /// Takes a parameter that has one of a few values.
    pub(super) fn choose<T: Copy>(
        &mut self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, DatabaseError> {
        let Some(value) = self.take(key) else {
            return Ok(None);
        };
        let choice = choices.iter().find(|(name, _)| *name == value);
        choice.map(|(_, choice)| Some(*choice)).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            DatabaseError::other(format_args!(
                "`{key}={value}` is not supported: use one of {}",
                names.join(", ")
            ))
        })
    }

    pub(super) fn at_home(&self, path: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(path))
    }

    /// Refuses what is left, since a parameter that is passed over may have asked for a check.
    pub(super) fn finish(mut self) -> Result<(), DatabaseError> {
        let keys = self.in_url.keys().chain(self.inherited.keys());
        let keys: Vec<String> = keys.cloned().collect();
        match keys.iter().find(|key| self.take(key).is_some()) {
            None => Ok(()),
            Some(key) => Err(DatabaseError::other(format_args!(
                "the parameter `{key}` is not supported: remove it from the URL, the service file \
                 or the PG* variables"
            ))),
        }
    }
}

/// No message quotes the URL, as any part of a mistyped one may be the password.
fn parse_url(url: &str) -> Result<BTreeMap<String, String>, DatabaseError> {
    let malformed = |what| DatabaseError::other(format_args!("the URL is malformed: {what}"));
    let decode = |text: &str| {
        let text = percent_decode_str(text).decode_utf8().ok();
        let text = text.filter(|text| !text.contains('\0'));
        text.map(String::from)
            .ok_or_else(|| malformed("write a `%` as %25"))
    };
    let (_, rest) = url
        .split_once("://")
        .ok_or_else(|| malformed("it must begin with postgres://"))?;
    let (credentials, rest) = match rest.split_once('@') {
        Some((credentials, rest)) if are_credentials(credentials) => (credentials, rest),
        _ => ("", rest),
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    if authority.contains('@') {
        return Err(malformed("write an `@` in the user or password as %40"));
    }
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for place in authority.split(',') {
        let (host, port) = match place.strip_prefix('[') {
            None => place.split_once(':').unwrap_or((place, "")),
            Some(place) => place
                .split_once("]:")
                .or_else(|| Some((place.strip_suffix(']')?, "")))
                .ok_or_else(|| malformed("an IPv6 address is written [ADDRESS]:PORT"))?,
        };
        hosts.push(host);
        ports.push(port);
    }
    let mut parameters = BTreeMap::new();
    for (key, value) in [
        ("user", user),
        ("password", password),
        ("host", &hosts.join(",")),
        ("port", &ports.join(",")),
        ("dbname", database),
    ] {
        if !value.is_empty() {
            parameters.insert(key.to_owned(), decode(value)?);
        }
    }
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        // libpq takes this one from JDBC's URLs.
        let pair = if pair == "ssl=true" {
            "sslmode=require"
        } else {
            pair
        };
        let (key, value) = pair
            .split_once('=')
            .ok_or_else(|| malformed("a parameter has no `=`"))?;
        parameters.insert(decode(key)?, decode(value)?);
    }
    Ok(parameters)
}

/// Whether the `@` after this text ends the credentials, and isn't part of the path or query.
/// Unlike libpq, this lets a password hold a bare `/`, as generated ones often do.
fn are_credentials(text: &str) -> bool {
    match text.split_once('/') {
        None => true,
        Some((before, after)) => before.contains(':') && !after.contains('?'),
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::parse_url;

    #[test]
    fn a_bare_at_sign_is_read_by_its_place() {
        for (url, key, value) in [
            ("postgres://me:a/b+c==@db/ads", "password", "a/b+c=="),
            ("postgres://me:a?b@db/ads", "password", "a?b"),
            ("postgres://db:5432/ads?user=me@corp", "user", "me@corp"),
            ("postgres://db/a@b", "dbname", "a@b"),
            ("postgres://[::1]:1,db,:3/ads", "host", "::1,db,"),
            ("postgres://[::1]:1,db,:3/ads", "port", "1,,3"),
        ] {
            assert_eq!(parse_url(url).unwrap()[key], value, "{url}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn encoded_text_comes_back(text in r"[ -~é]{1,12}") {
            let part = utf8_percent_encode(&text, NON_ALPHANUMERIC);
            let url = format!("postgres://{part}:{part}@db:1/{part}?options={part}");
            let parsed = parse_url(&url).unwrap();
            for key in ["user", "password", "dbname", "options"] {
                prop_assert_eq!(&parsed[key], &text);
            }
        }

        #[test]
        fn no_refusal_quotes_the_url(rest in r"(hunter2|[\[\]:@/?&=,é]|%00|%ff){0,9}") {
            if let Err(error) = parse_url(&format!("postgres://{rest}")) {
                prop_assert!(!error.to_string().contains("hunter2"));
            }
        }
    }
}
