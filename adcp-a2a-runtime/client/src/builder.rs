//! A client's settings, and connecting.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_wire::CARD_PATH;
use adcp_types::Release;
use axum::body::{Body, HttpBody};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::TryFutureExt;
use http::{HeaderMap, HeaderName, HeaderValue};
use tower::ServiceExt;

use crate::a2a::legacy;
use crate::card::Card;
use crate::client::Client;
use crate::connection::Connection;
use crate::discover::{Wishes, discover};
use crate::error::{BoxError, ClientError};
use crate::interface::{Binding, Protocol, parse_url};
use crate::negotiate::negotiate;
use crate::retry::RetryPolicy;
use crate::terms::Terms;
use crate::web::carrier::{Carrier, Service};
use crate::web::reply::Limits;
use crate::web::token::{Source, Token, Tokens};
use crate::web::transport::Transport;
use crate::web::wiretap::Wiretap;

const DEFAULT_RESPONSE_BYTES: usize = 32 << 20;
/// By default an answer may take this many times the limit on its text, once it is parsed.
const MEMORY_PER_BYTE: usize = 5;

/// Makes the source of tokens, which may need the agent's transport.
type MakeSource = Box<dyn Fn(&Transport) -> Result<Source, ClientError> + Send + Sync>;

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
    token_source: Option<MakeSource>,
    wishes: Wishes,
    release: Option<Release>,
    allow_unprotected_writes: bool,
    timeout: Duration,
    max_response_bytes: usize,
    max_response_memory: Option<usize>,
    wiretap: Option<Arc<dyn Wiretap>>,
}

// The URL and the headers may hold secrets.
impl std::fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClientBuilder").finish_non_exhaustive()
    }
}

impl Client {
    /// Begins a client for the agent at `url`: its base URL, that of its card, or its MCP endpoint.
    pub fn builder(url: impl Into<String>) -> ClientBuilder {
        ClientBuilder {
            url: url.into(),
            service: None,
            in_process: false,
            headers: Vec::new(),
            trusted: Vec::new(),
            #[cfg(feature = "signing")]
            signing_key: None,
            token_source: None,
            wishes: Wishes::default(),
            release: None,
            allow_unprotected_writes: false,
            timeout: Duration::from_secs(120),
            max_response_bytes: DEFAULT_RESPONSE_BYTES,
            max_response_memory: None,
            wiretap: None,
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

    /// Sends this user name and password, by HTTP's Basic scheme. They are guarded like the token.
    pub fn basic_auth(self, user: impl AsRef<str>, password: impl AsRef<str>) -> Self {
        let pair = format!("{}:{}", user.as_ref(), password.as_ref());
        self.header("authorization", format!("Basic {}", STANDARD.encode(pair)))
    }

    /// Gets bearer tokens from `source`, in place of a fixed token. It is called for the first
    /// token, shortly before a token expires, and when the agent answers 401.
    pub fn token_source<F, E>(mut self, source: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Token, E>> + Send + 'static,
        E: Into<BoxError> + 'static,
    {
        let source: Source = Arc::new(move || Box::pin(source().map_err(E::into)));
        self.token_source = Some(Box::new(move |_| Ok(source.clone())));
        self
    }

    /// Gets bearer tokens by OAuth's client credentials grant, as a
    /// [`token_source`](Self::token_source) would.
    #[cfg(feature = "oauth")]
    pub fn oauth(mut self, credentials: crate::web::oauth::ClientCredentials) -> Self {
        self.token_source = Some(Box::new(move |agent| credentials.source(agent)));
        self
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

    /// Also accepts agents without AdCP's A2A profile. The client uses the first of these that the
    /// agent has: the profile, plain A2A 1.0, A2A 0.3, MCP. It follows a 307 or 308 redirect within
    /// the origin. Without the profile, it also tolerates [flaws in the
    /// capabilities](Client::capability_issues).
    pub fn any_transport(mut self) -> Self {
        self.wishes.any_transport = true;
        self
    }

    /// Uses this binding. By default the order of the card decides.
    pub fn binding(mut self, binding: Binding) -> Self {
        self.wishes.binding = Some(binding);
        self
    }

    /// Speaks A2A 0.3 without the profile, as agents on AdCP's official SDKs do.
    pub fn a2a_0_3(mut self) -> Self {
        self.wishes.a2a_0_3 = true;
        self
    }

    /// Speaks this AdCP release or fails to connect. By default, the latest that both sides have.
    pub fn release(mut self, release: Release) -> Self {
        self.release = Some(release);
        self
    }

    /// Sets how transient failures are retried.
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.wishes.retry = policy;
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

    /// Sets the memory that one answer may take once it is parsed. The default is 160 MiB, or five
    /// times a larger [`max_response_bytes`](Self::max_response_bytes).
    pub fn max_response_memory(mut self, bytes: usize) -> Self {
        self.max_response_memory = Some(bytes);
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

    #[doc(hidden)]
    pub fn wiretap(mut self, wiretap: Arc<dyn Wiretap>) -> Self {
        self.wiretap = Some(wiretap);
        self
    }

    /// Reads and checks the card, picks an interface, and asks `get_adcp_capabilities` for the
    /// agent's releases and idempotency.
    pub async fn connect(self) -> Result<Client, ClientError> {
        let (link, card) = discover(self.transport()?, self.wishes).await?;
        let mut terms = Terms::proposed(self.release, link.protocol() == Protocol::Profile);
        terms.allow_unprotected_writes = self.allow_unprotected_writes;
        let mut connection = Connection {
            link,
            card,
            terms,
            retry: self.wishes.retry,
        };
        let capabilities =
            negotiate(&mut connection, self.release, self.wishes.any_transport).await?;
        Ok(Client {
            connection: Arc::new(connection),
            capabilities: Arc::new(capabilities),
        })
    }

    /// The card of the interface that [`connect`](Self::connect) would pick, and its protocol.
    #[doc(hidden)]
    pub async fn find_card(self) -> Result<(Card, Protocol), ClientError> {
        let (link, card) = discover(self.transport()?, self.wishes).await?;
        link.close().await;
        Ok((card, link.protocol()))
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
            None => Carrier::network(&base)?,
        };
        let origins = self.trusted.iter().map(|url| Ok(parse_url(url)?.origin()));
        let bytes = self.max_response_bytes;
        let memory = bytes
            .max(DEFAULT_RESPONSE_BYTES)
            .saturating_mul(MEMORY_PER_BYTE);
        let mut transport = Transport {
            carrier,
            base,
            also_trusted: origins.collect::<Result<_, ClientError>>()?,
            credentials: self.credentials()?,
            tokens: None,
            #[cfg(feature = "signing")]
            signing_key: self.signing_key.clone(),
            follows_redirects: self.wishes.any_transport,
            timeout: self.timeout,
            wiretap: self.wiretap.clone(),
            limits: Limits {
                bytes,
                memory: self.max_response_memory.unwrap_or(memory),
            },
        };
        if let Some(make_source) = &self.token_source {
            transport.tokens = Some(Arc::new(Tokens::new(make_source(&transport)?)));
        }
        Ok(transport)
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
