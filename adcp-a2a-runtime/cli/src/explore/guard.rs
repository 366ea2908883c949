//! Lets in only the page that the command opened.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use http::header::{self, HOST, ORIGIN};
use http::{HeaderValue, Method, StatusCode};
use subtle::ConstantTimeEq;

/// The page runs its own files alone, talks to this process alone, and can't turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

#[derive(Clone)]
pub(super) struct Guard {
    host: String,
    /// The first segment of every path.
    pub(super) secret: String,
    ticket: String,
    is_ticket_spent: Arc<AtomicBool>,
}

impl Guard {
    pub(super) fn new(address: SocketAddr) -> Self {
        let random = || uuid::Uuid::new_v4().simple().to_string();
        Self {
            host: address.to_string(),
            secret: random(),
            ticket: random(),
            is_ticket_spent: Arc::default(),
        }
    }

    pub(super) fn page_url(&self) -> String {
        format!("http://{}/{}/", self.host, self.secret)
    }

    /// Leads to the page once. A browser is given this one, since the machine's other users can
    /// read its arguments.
    pub(super) fn ticket_url(&self) -> String {
        format!("http://{}/{}", self.host, self.ticket)
    }

    /// The answer to a request that may go no further.
    fn stop(&self, request: &Request) -> Option<Response> {
        let refuse = |why: &'static str| Some((StatusCode::FORBIDDEN, why).into_response());
        let headers = request.headers();
        let is_own_origin = match headers.get(ORIGIN) {
            Some(origin) => *origin == format!("http://{}", self.host),
            // A browser names the origin of every POST.
            None => request.method() == Method::GET,
        };
        let segment = request.uri().path().split('/').nth(1).unwrap_or_default();
        let names = |secret: &str| bool::from(segment.as_bytes().ct_eq(secret.as_bytes()));
        // Another site can point a name of its own at 127.0.0.1, and would then count as our origin.
        if headers.get(HOST).is_none_or(|host| *host != self.host) {
            refuse("The explorer answers only under the host name that the command printed.")
        } else if !is_own_origin {
            refuse("The explorer answers only its own page.")
        } else if names(&self.secret) {
            None
        } else if names(&self.ticket) && !self.is_ticket_spent.swap(true, Ordering::Relaxed) {
            Some(Redirect::to(&self.page_url()).into_response())
        } else {
            refuse("Open the whole URL that `adcp-a2a explore` printed. Each run has a new one.")
        }
    }
}

pub(super) async fn admit(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let mut response = match guard.stop(&request) {
        Some(answer) => answer,
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        // With `no-referrer`, a browser may send `Origin: null` in the page's own requests.
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
