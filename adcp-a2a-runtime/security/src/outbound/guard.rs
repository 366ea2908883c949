//! The HTTP client behind webhooks, push notifications and key discovery.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::resolver::{CheckedResolver, SystemResolver, check_all};
use super::{Policy, Resolver, UrlRefusal};
use crate::strict_json;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// A caller waits on this lookup, which is only a courtesy: each connection is checked anyway.
const REGISTRATION_LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_DOCUMENT_BYTES: usize = 5 * 1024 * 1024;

/// Makes HTTP requests within a [`Policy`], with no redirects and no proxy.
#[derive(Clone)]
pub struct Guard(Arc<Inner>);

struct Inner {
    policy: Policy,
    resolver: Arc<dyn Resolver>,
    // One client a scheme, as a resolver isn't told the scheme. Each is built at first use.
    https: OnceCell<reqwest::Client>,
    http: OnceCell<reqwest::Client>,
}

/// The head of an answer to a POST.
#[derive(Debug)]
pub struct Reply {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
}

/// Why a request failed. The text is for the log: it would help a caller to map our network.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    /// The policy forbids the URL, or an address that it led to.
    #[error("the URL {0}")]
    Refused(#[from] UrlRefusal),
    /// There was no answer, or not a successful one.
    #[error("{0}")]
    Unreachable(String),
    /// The document is too large, isn't JSON, or repeats a key.
    #[error(
        "the answer is not a JSON document of at most {MAX_DOCUMENT_BYTES} bytes without repeated keys"
    )]
    Malformed,
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        // A webhook's URL often holds a secret.
        let error = error.without_url();
        let causes = || std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
        match causes().find_map(|cause| cause.downcast_ref::<UrlRefusal>()) {
            Some(refusal) => Self::Refused(*refusal),
            None => Self::Unreachable(
                causes()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(": "),
            ),
        }
    }
}

impl Guard {
    /// The longest that one request takes, from lookup to last byte.
    pub const DEADLINE: Duration = Duration::from_secs(20);

    /// A guard that uses the system's resolver.
    pub fn new(policy: Policy) -> Self {
        Self::with_resolver(policy, Arc::new(SystemResolver))
    }

    /// A guard that resolves names with `resolver`.
    pub fn with_resolver(policy: Policy, resolver: Arc<dyn Resolver>) -> Self {
        Self(Arc::new(Inner {
            policy,
            resolver,
            https: OnceCell::new(),
            http: OnceCell::new(),
        }))
    }

    /// Where this guard lets requests go.
    pub fn policy(&self) -> Policy {
        self.0.policy
    }

    /// Checks a URL at registration, without connecting.
    ///
    /// An HTTPS name that doesn't resolve passes, so that a DNS outage doesn't fail a purchase.
    pub async fn check(&self, url: &str) -> Result<(), UrlRefusal> {
        let url = self.0.policy.check_url(url)?;
        let Some(Host::Domain(name)) = url.host() else {
            return Ok(());
        };
        let is_https = url.scheme() == "https";
        match tokio::time::timeout(REGISTRATION_LOOKUP_TIMEOUT, self.0.resolver.resolve(name)).await
        {
            Ok(Ok(addresses)) => check_all(self.0.policy, &addresses, is_https),
            _ if is_https => Ok(()),
            _ => Err(UrlRefusal::NotHttps),
        }
    }

    /// Posts `body`, and returns without reading the answer's.
    pub async fn post(
        &self,
        url: &str,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Reply, FetchError> {
        let url = self.0.policy.check_url(url)?;
        let mut response = self
            .request(Method::POST, url)
            .await?
            .headers(headers)
            .body(body)
            .send()
            .await?;
        Ok(Reply {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
        })
    }

    /// Fetches a JSON document.
    pub async fn get_json(&self, url: &str) -> Result<Value, FetchError> {
        read_json(self.get(url).await?).await
    }

    pub(super) async fn get(&self, url: &str) -> Result<reqwest::Response, FetchError> {
        let url = self.0.policy.check_url(url)?;
        let request = self.request(Method::GET, url).await?;
        Ok(request.header(ACCEPT, "application/json").send().await?)
    }

    /// Posts a JSON document, and reads one in return.
    pub async fn post_json(
        &self,
        url: &str,
        mut headers: HeaderMap,
        body: &Value,
    ) -> Result<Value, FetchError> {
        let url = self.0.policy.check_url(url)?;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        let request = self.request(Method::POST, url).await?.headers(headers);
        read_json(request.body(body.to_string()).send().await?).await
    }

    async fn request(
        &self,
        method: Method,
        url: Url,
    ) -> Result<reqwest::RequestBuilder, FetchError> {
        let is_https = url.scheme() == "https";
        let client = if is_https {
            &self.0.https
        } else {
            &self.0.http
        };
        let client = client
            .get_or_try_init(|| async { self.build_client(is_https) })
            .await?;
        Ok(client.request(method, url))
    }

    fn build_client(&self, is_https: bool) -> reqwest::Result<reqwest::Client> {
        // This fails only if the application has chosen a provider, which then serves us too.
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds without CMake"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = reqwest::Client::builder()
            .dns_resolver(CheckedResolver {
                resolver: self.0.resolver.clone(),
                policy: self.0.policy,
                is_https,
            })
            // A proxy would resolve the name itself, out of our sight.
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .timeout(Self::DEADLINE)
            .pool_max_idle_per_host(2)
            .user_agent(concat!("adcp-a2a/", env!("CARGO_PKG_VERSION")));
        if is_https {
            builder
        } else {
            builder.tls_certs_only([])
        }
        .build()
    }
}

async fn read_json(response: reqwest::Response) -> Result<Value, FetchError> {
    let body = read_body(response, MAX_DOCUMENT_BYTES).await?;
    strict_json::parse(&body).ok_or(FetchError::Malformed)
}

pub(super) async fn read_body(
    mut response: reqwest::Response,
    max_bytes: usize,
) -> Result<Vec<u8>, FetchError> {
    if !response.status().is_success() {
        return Err(FetchError::Unreachable(format!(
            "HTTP {}",
            response.status()
        )));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Err(FetchError::Malformed);
        }
        body.extend_from_slice(&chunk);
    }
    // These files are often written by hand, in editors that add a byte order mark.
    let mark = "\u{feff}".as_bytes();
    if body.starts_with(mark) {
        body.drain(..mark.len());
    }
    Ok(body)
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Guard").field(&self.0.policy).finish()
    }
}
