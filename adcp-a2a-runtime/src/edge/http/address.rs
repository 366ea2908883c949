//! The addresses at both ends of a request, as they look from outside any proxy.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};

use axum::extract::{ConnectInfo, OriginalUri};
use axum::http::HeaderMap;
use axum::http::header::{FORWARDED, HOST};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};

use crate::model::StartError;

/// What an agent knows of where it is.
#[derive(Clone, Default)]
pub(crate) struct Address {
    pub(crate) public_url: Option<String>,
    pub(crate) trusts_proxy: bool,
    /// The listener's address, once the process listens by itself.
    pub(crate) bound: Arc<OnceLock<SocketAddr>>,
    /// Whether only requests that name one of the agent's own hosts reach it.
    pub(crate) is_chosen_by_host: bool,
}

impl Address {
    /// Whether the agent's host name rests on more than a caller's word.
    pub(crate) fn is_vouched_for(&self) -> bool {
        self.public_url.is_some() || self.trusts_proxy || self.is_chosen_by_host
    }

    /// The host that the request names.
    pub(crate) fn asked_host(&self, head: &Parts) -> Option<Authority> {
        self.forwarded(&head.headers, "x-forwarded-host", "host")
            .or_else(|| head.headers.get(HOST)?.to_str().ok())
            .or_else(|| head.uri.authority().map(Authority::as_str))
            .and_then(|host| host.parse::<Authority>().ok())
            .filter(|host| !host.as_str().contains('@'))
    }

    /// The agent's base URL, without a final slash.
    pub(crate) fn base_url(&self, head: &Parts) -> String {
        if let Some(url) = &self.public_url {
            return url.clone();
        }
        let forwarded = |name, parameter| self.forwarded(&head.headers, name, parameter);
        let scheme = match forwarded("x-forwarded-proto", "proto").or(head.uri.scheme_str()) {
            Some(scheme) if scheme.eq_ignore_ascii_case("https") => "https",
            _ => "http",
        };
        // An agent bound to one address knows its name better than a request does.
        let is_bound = self.bound.get().is_some_and(|it| !it.ip().is_unspecified());
        let is_believed =
            |asked: &Authority| !is_bound || self.is_vouched_for() || asked.host() == "localhost";
        let host = match (self.asked_host(head).filter(is_believed), self.bound.get()) {
            (Some(asked), _) => asked.to_string(),
            (None, Some(bound)) => bound.to_string(),
            (None, None) => "localhost".to_owned(),
        };
        let prefix =
            forwarded("x-forwarded-prefix", "prefix").filter(|prefix| is_plain_path(prefix));
        let prefix = prefix.unwrap_or_default().trim_end_matches('/');
        format!("{scheme}://{host}{prefix}{}", nested_under(head))
    }

    pub(crate) fn peer_address(&self, head: &Parts) -> Option<IpAddr> {
        let parse = |text: &str| {
            let with_port = || text.parse::<SocketAddr>().ok().map(|address| address.ip());
            text.trim_matches(['[', ']'])
                .parse()
                .ok()
                .or_else(with_port)
        };
        self.forwarded(&head.headers, "x-forwarded-for", "for")
            .and_then(parse)
            .or_else(|| Some(head.extensions.get::<ConnectInfo<SocketAddr>>()?.ip()))
    }

    /// What the nearest proxy said. Earlier entries of a list may be the caller's own invention.
    fn forwarded<'a>(
        &self,
        headers: &'a HeaderMap,
        name: &str,
        parameter: &str,
    ) -> Option<&'a str> {
        if !self.trusts_proxy {
            return None;
        }
        let last = |name: &str| {
            headers
                .get_all(name)
                .iter()
                .next_back()?
                .to_str()
                .ok()?
                .rsplit(',')
                .next()
        };
        let standard = || {
            let mut pairs = last(FORWARDED.as_str())?
                .split(';')
                .filter_map(|pair| pair.split_once('='));
            pairs
                .find(|(key, _)| key.trim().eq_ignore_ascii_case(parameter))
                .map(|(_, value)| value)
        };
        last(name)
            .or_else(standard)
            .map(|value| value.trim().trim_matches('"'))
    }
}

/// The path that an outer router took off before it passed the request on.
fn nested_under(head: &Parts) -> &str {
    let original = head.extensions.get::<OriginalUri>();
    original
        .and_then(|uri| uri.path().strip_suffix(head.uri.path()))
        .unwrap_or_default()
}

fn is_plain_path(path: &str) -> bool {
    path.starts_with('/')
        && path
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%".contains(&byte))
}

pub(crate) fn check_public_url(url: &str) -> Result<String, StartError> {
    let url = url.trim().trim_end_matches('/');
    let is_base = |uri: Uri| {
        matches!(uri.scheme_str(), Some("http" | "https"))
            && uri.host().is_some_and(|host| !host.is_empty())
            && uri
                .authority()
                .is_some_and(|authority| !authority.as_str().contains('@'))
    };
    if url.is_ascii() && !url.contains(['?', '#']) && url.parse().is_ok_and(is_base) {
        return Ok(url.to_owned());
    }
    Err(StartError::new(format!(
        "the public URL {url:?} must look like https://ads.example/sales: \
         http or https, in ASCII, with no user, query or fragment"
    )))
}
