//! A client's settings, and connecting.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_wire::CARD_PATH;
use adcp_types::Release;
use axum::body::{Body, HttpBody};
use http::{HeaderMap, HeaderName, HeaderValue};
use tower::ServiceExt;
use url::Url;

use crate::card::{Card, choose_interface, fetch_card, web_url};
use crate::channel::Channel;
use crate::client::Connection;
use crate::error::BoxError;
use crate::negotiate::{Terms, negotiate};
use crate::transport::{Carrier, Service, Transport};
use crate::{Client, ClientError, RetryPolicy, legacy};

/// How A2A's methods travel over HTTP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// JSON-RPC 2.0, posted to one URL.
    JsonRpc,
    /// A route for each method.
    HttpJson,
}

/// The settings of a [`Client`]. A mistake in them is reported by [`connect`](Self::connect).
#[must_use = "a builder does nothing until it connects"]
pub struct ClientBuilder {
    url: String,
    service: Option<Service>,
    in_process: bool,
    headers: Vec<(String, String)>,
    trusted: Vec<String>,
    #[cfg(feature = "signing")]
    signing_key: Option<adcp_a2a_security::SigningKey>,
    binding: Option<Binding>,
    legacy: bool,
    release: Option<Release>,
    retry: RetryPolicy,
    allow_unprotected_writes: bool,
    timeout: Duration,
    max_response_bytes: usize,
}

// The URL and the headers may hold secrets.
impl std::fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClientBuilder").finish_non_exhaustive()
    }
}

impl Client {
    /// Begins a client for the agent at `url`: its base URL, or that of its card.
    pub fn builder(url: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            url: url.into(),
            service: None,
            in_process: false,
            headers: Vec::new(),
            trusted: Vec::new(),
            #[cfg(feature = "signing")]
            signing_key: None,
            binding: None,
            legacy: false,
            release: None,
            retry: RetryPolicy::default(),
            allow_unprotected_writes: false,
            timeout: Duration::from_secs(120),
            max_response_bytes: 32 << 20,
        }
    }

    /// Begins a client that calls an agent's router directly, so that a test needs no port.
    pub fn in_process(router: axum::Router) -> ClientBuilder {
        ClientBuilder {
            in_process: true,
            ..Self::builder("http://localhost").service(router)
        }
    }
}

impl ClientBuilder {
    /// Sends this bearer token, to the origin of the agent's URL and to no other.
    pub fn token(self, token: impl AsRef<str>) -> Self {
        self.header("authorization", format!("Bearer {}", token.as_ref().trim()))
    }

    /// Sends this header with each request. It is guarded like the token.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Signs each request, as RFC 9421 and AdCP describe.
    #[cfg(feature = "signing")]
    pub fn signing_key(mut self, key: adcp_a2a_security::SigningKey) -> Self {
        self.signing_key = Some(key);
        self
    }

    /// Lets credentials also go to this origin, for an agent whose card and interface lie apart.
    pub fn trust_origin(mut self, origin: impl Into<String>) -> Self {
        self.trusted.push(origin.into());
        self
    }

    /// Uses this binding. By default the order of the card decides.
    pub fn binding(mut self, binding: Binding) -> Self {
        self.binding = Some(binding);
        self
    }

    /// Speaks A2A 0.3 without the profile, as agents on AdCP's official SDKs do.
    pub fn a2a_0_3(mut self) -> Self {
        self.legacy = true;
        self
    }

    /// Speaks this AdCP release or fails to connect. By default, the latest that both sides have.
    pub fn release(mut self, release: Release) -> Self {
        self.release = Some(release);
        self
    }

    /// Sets how transient failures are retried.
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.retry = policy;
        self
    }

    /// Sends tasks that need an idempotency key even if the agent does not declare that it honours
    /// one. Such a call is never retried when it may have run.
    pub fn allow_unprotected_writes(mut self) -> Self {
        self.allow_unprotected_writes = true;
        self
    }

    /// Sets the time that one try of a call may take. The default is 120 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets the size of the largest answer that is read. The default is 32 MiB.
    pub fn max_response_bytes(mut self, bytes: usize) -> Self {
        self.max_response_bytes = bytes;
        self
    }

    /// Sends requests through a tower service: an HTTP client of your own, or an application in
    /// which the agent is nested under the URL's path.
    pub fn service<S, B>(mut self, service: S) -> Self
    where
        S: tower::Service<http::Request<Body>, Response = http::Response<B>>,
        S: Clone + Send + Sync + 'static,
        S::Future: Send,
        S::Error: Into<BoxError>,
        B: HttpBody<Data = bytes::Bytes> + Send + 'static,
        B::Error: Into<BoxError>,
    {
        let service = service.map_response(|response: http::Response<B>| response.map(Body::new));
        self.service = Some(Service::new(service.map_err(Into::into)));
        self
    }

    /// Reads and checks the card, picks an interface, and asks `get_adcp_capabilities` for the
    /// agent's releases and idempotency.
    pub async fn connect(self) -> Result<Client, ClientError> {
        let mut transport = self.transport()?;
        let card = fetch_card(&transport, self.legacy).await?;
        let interface = choose_interface(&transport, &card, self.binding, self.legacy)?;
        if let Carrier::InProcess { public_path, .. } = &mut transport.carrier {
            let routes = ["/a2a/jsonrpc", "/a2a/rest", "/compat"];
            let path = interface.url.path().trim_end_matches('/');
            *public_path = routes
                .iter()
                .find_map(|it| path.strip_suffix(it))
                .unwrap_or("")
                .into();
        }
        let mut connection = Connection {
            channel: Channel {
                transport,
                interface,
            },
            card: Card(card),
            terms: Terms::proposed(self.release.unwrap_or(Release::LATEST)),
            retry: self.retry,
            allow_unprotected_writes: self.allow_unprotected_writes,
        };
        negotiate(&mut connection, self.release).await?;
        Ok(Client(Arc::new(connection)))
    }

    #[doc(hidden)]
    pub fn transport(&self) -> Result<Transport, ClientError> {
        let mut base = parse_url(&self.url)?;
        let card_paths = [CARD_PATH, legacy::CARD_PATH];
        if let Some(path) = card_paths
            .iter()
            .find_map(|card| base.path().strip_suffix(card))
        {
            base.set_path(&String::from(path));
        }
        let carrier = match self.service.clone() {
            Some(service) if self.in_process => Carrier::InProcess {
                service,
                public_path: String::new(),
            },
            Some(service) => Carrier::Service(service),
            None => Carrier::network(&base)
                .map_err(|error| ClientError::Usage(format!("could not set up TLS: {error}")))?,
        };
        let origins = self.trusted.iter().map(|url| Ok(parse_url(url)?.origin()));
        Ok(Transport {
            carrier,
            base,
            also_trusted: origins.collect::<Result<_, ClientError>>()?,
            credentials: self.credentials()?,
            #[cfg(feature = "signing")]
            signing_key: self.signing_key.clone(),
            timeout: self.timeout,
            max_response_bytes: self.max_response_bytes,
        })
    }

    fn credentials(&self) -> Result<HeaderMap, ClientError> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let name = HeaderName::try_from(name)
                .map_err(|_| ClientError::Usage(format!("{name:?} is not a header name")))?;
            let mut value = HeaderValue::try_from(value).map_err(|_| {
                ClientError::Usage(format!(
                    "the {name} header holds a line break or a control character"
                ))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

fn parse_url(text: &str) -> Result<Url, ClientError> {
    web_url(text).ok_or_else(|| {
        ClientError::Usage(match text.contains('@') {
            true => "the URL must be http or https, without a user name or password".to_owned(),
            false => format!("{text:?} is not a URL that begins with http:// or https://"),
        })
    })
}
