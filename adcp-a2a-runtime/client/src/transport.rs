//! Carries HTTP requests, with the credentials, to the origins that may have them.

use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::header::{CONTENT_TYPE, HOST, LOCATION, RETRY_AFTER};
use http::{HeaderMap, Method, StatusCode};
use http_body_util::BodyExt;
use rustls_platform_verifier::BuilderVerifierExt;
use serde_json::Value;
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;
use url::{Host, Origin, Position, Url};

use crate::error::{BoxError, ClientError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) type Service = BoxCloneSyncService<http::Request<Body>, http::Response<Body>, BoxError>;

#[derive(Clone, Debug)]
pub(crate) enum Carrier {
    Network(reqwest::Client),
    Service(Service),
    /// An agent's own router, which knows nothing of the path that a proxy puts before its routes.
    InProcess {
        service: Service,
        public_path: String,
    },
}

impl Carrier {
    pub(crate) fn network(agent: &Url) -> Result<Self, BoxError> {
        // A provider of its own, since the process's default is the application's to choose.
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds without CMake"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = rustls::ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_platform_verifier()?
            .with_no_client_auth();
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("adcp-a2a/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        let builder = if is_loopback(agent) {
            builder.no_proxy()
        } else {
            builder
        };
        Ok(Self::Network(builder.build()?))
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Sends requests to one agent.
#[derive(Clone, Debug)]
pub struct Transport {
    pub(crate) carrier: Carrier,
    /// The address that the user gave.
    pub(crate) base: Url,
    pub(crate) also_trusted: Vec<Origin>,
    /// The user's headers and token, all marked sensitive.
    pub(crate) credentials: HeaderMap,
    #[cfg(feature = "signing")]
    pub(crate) signing_key: Option<adcp_a2a_security::SigningKey>,
    pub(crate) timeout: Duration,
    pub(crate) max_response_bytes: usize,
}

impl Transport {
    /// Whether a request to `url` would keep the credentials where the user meant them to go.
    pub(crate) fn may_call(&self, url: &Url) -> bool {
        #[cfg(feature = "signing")]
        let signs = self.signing_key.is_some();
        #[cfg(not(feature = "signing"))]
        let signs = false;
        (self.credentials.is_empty() && !signs)
            || matches!(self.carrier, Carrier::InProcess { .. })
            || url.origin() == self.base.origin()
            || self.also_trusted.contains(&url.origin())
    }

    /// The same transport without its credentials.
    #[must_use]
    pub fn anonymous(self) -> Self {
        Self {
            credentials: HeaderMap::new(),
            #[cfg(feature = "signing")]
            signing_key: None,
            ..self
        }
    }

    /// Bounds the time of `work`, which should include reading the answer.
    pub async fn timed<T>(
        &self,
        work: impl Future<Output = Result<T, ClientError>>,
    ) -> Result<T, ClientError> {
        let timed = tokio::time::timeout(self.timeout, work);
        timed
            .await
            .unwrap_or(Err(ClientError::Timeout(self.timeout)))
    }

    /// Sends one request, and returns when the head of the answer has come.
    pub async fn send(
        &self,
        method: Method,
        url: Url,
        mut headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Reply, ClientError> {
        if !self.may_call(&url) {
            return Err(ClientError::Card(format!(
                "{url} is on another origin than {}, and credentials go to no other",
                self.base
            )));
        }
        headers.extend(self.credentials.clone());
        #[cfg(feature = "signing")]
        if let Some(key) = &self.signing_key {
            key.sign_request(&method, url.as_str(), &mut headers, &body)
                .map_err(|error| {
                    ClientError::Usage(format!("could not sign the request: {error}"))
                })?;
        }
        let response = match &self.carrier {
            Carrier::Network(client) => {
                let request = client
                    .request(method, url.clone())
                    .headers(headers)
                    .body(body);
                let response = request
                    .send()
                    .await
                    .map_err(|error| network_error(&url, error))?;
                http::Response::from(response).map(Body::new)
            }
            Carrier::Service(service) => {
                call(service, request(method, url.as_str(), &url, headers, body)?).await?
            }
            Carrier::InProcess {
                service,
                public_path,
            } => {
                let target = &url[Position::BeforePath..Position::AfterQuery];
                let target = target.strip_prefix(public_path.as_str()).unwrap_or(target);
                call(service, request(method, target, &url, headers, body)?).await?
            }
        };
        let (head, body) = response.into_parts();
        Ok(Reply {
            status: head.status,
            headers: head.headers,
            url,
            body,
            limit: self.max_response_bytes,
        })
    }
}

fn network_error(url: &Url, error: reqwest::Error) -> ClientError {
    let never_sent = error.is_connect();
    let source = error.without_url().into();
    if never_sent {
        ClientError::Connect {
            url: url.to_string(),
            source,
        }
    } else {
        ClientError::Interrupted(source)
    }
}

fn request(
    method: Method,
    target: &str,
    url: &Url,
    headers: HeaderMap,
    body: Vec<u8>,
) -> Result<http::Request<Body>, ClientError> {
    let mut request = http::Request::builder()
        .method(method)
        .uri(target)
        .header(HOST, &url[Position::BeforeHost..Position::AfterPort])
        .body(Body::from(body))
        .map_err(|error| ClientError::Usage(format!("{url} can't be called: {error}")))?;
    request.headers_mut().extend(headers);
    Ok(request)
}

async fn call(
    service: &Service,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, ClientError> {
    let response: futures_util::future::BoxFuture<'_, _> =
        Box::pin(service.clone().oneshot(request));
    response.await.map_err(ClientError::Interrupted)
}

/// An answer whose body has yet to be read.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: StatusCode,
    /// The response's headers.
    pub headers: HeaderMap,
    url: Url,
    body: Body,
    pub(crate) limit: usize,
}

impl Reply {
    pub(crate) fn header(&self, name: http::HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn is_event_stream(&self) -> bool {
        let media_type = self.header(CONTENT_TYPE).unwrap_or_default();
        media_type
            .to_ascii_lowercase()
            .starts_with("text/event-stream")
    }

    /// `Retry-After`, in seconds or as a date.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let text = self.header(RETRY_AFTER)?.trim();
        text.parse().map(Duration::from_secs).ok().or_else(|| {
            let date = chrono::DateTime::parse_from_rfc2822(text).ok()?;
            (date.to_utc() - chrono::Utc::now()).to_std().ok()
        })
    }

    pub(crate) fn http_error(&self) -> ClientError {
        let location = self
            .header(LOCATION)
            .filter(|_| self.status.is_redirection());
        ClientError::Http {
            url: self.url.to_string(),
            status: self.status.as_u16(),
            retry_after: self.retry_after(),
            location: location.map(str::to_owned),
        }
    }

    pub(crate) async fn chunk(&mut self) -> Result<Option<Bytes>, ClientError> {
        while let Some(frame) = self.body.frame().await {
            let frame = frame.map_err(|error| ClientError::Interrupted(error.into_inner()))?;
            if let Ok(bytes) = frame.into_data() {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    /// Reads the whole body. The inner error says why it isn't JSON.
    pub async fn json(&mut self) -> Result<serde_json::Result<Value>, ClientError> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if bytes.len() + chunk.len() > self.limit {
                return Err(ClientError::TooLarge(self.limit));
            }
            bytes.extend_from_slice(&chunk);
        }
        // RFC 8259 lets a reader skip a byte order mark, which a card saved by an editor may have.
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        Ok(adcp_a2a_wire::parse_json(text))
    }
}
