//! What takes a request to the agent: the network, or a tower service.

use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::header::HOST;
use http::{HeaderMap, Method};
use rustls_platform_verifier::BuilderVerifierExt;
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;
use url::{Host, Position, Url};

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
    pub(crate) fn network(agent: &Url) -> Result<Self, ClientError> {
        http_client(agent)
            .map(Self::Network)
            .map_err(|error| ClientError::Usage(format!("could not set up TLS: {error}")))
    }

    pub(super) async fn carry(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<http::Response<Body>, ClientError> {
        let (service, request) = match self {
            Self::Network(client) => {
                let request = client.request(method, url.clone()).headers(headers);
                let response = request.body(body).send().await;
                let response = response.map_err(|error| network_error(url, error))?;
                return Ok(http::Response::from(response).map(Body::new));
            }
            Self::Service(service) => (service, request(method, url.as_str(), url, headers, body)?),
            Self::InProcess {
                service,
                public_path,
            } => {
                let target = &url[Position::BeforePath..Position::AfterQuery];
                let target = target.strip_prefix(public_path.as_str()).unwrap_or(target);
                let mut request = request(method, target, url, headers, body)?;
                request.extensions_mut().insert(adcp_a2a_wire::InProcess);
                (service, request)
            }
        };
        let response: futures_util::future::BoxFuture<'_, _> =
            Box::pin(service.clone().oneshot(request));
        response.await.map_err(ClientError::Interrupted)
    }
}

fn http_client(agent: &Url) -> Result<reqwest::Client, BoxError> {
    // A provider of its own, since the process's default is the application's to choose.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds without CMake"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?;
    let tls = match tls.clone().with_platform_verifier() {
        // A slim image has no certificates, and plain HTTP needs none.
        Err(_) if agent.scheme() == "http" => {
            tls.with_root_certificates(rustls::RootCertStore::empty())
        }
        verifying => verifying?,
    };
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(tls.with_no_client_auth())
        .user_agent(concat!("adcp-a2a/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(reqwest::redirect::Policy::none());
    let builder = if is_loopback(agent) {
        builder.no_proxy()
    } else {
        builder
    };
    Ok(builder.build()?)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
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
    body: Bytes,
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
