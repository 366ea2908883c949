//! A loopback web server, a nonce store, a resolver and signed requests, all of the test's own.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use adcp_a2a_security::{
    Guard, KeySource, Message, Nonces, Policy, Profile, Resolver, SigningKey, Verifier,
};
use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::IntoResponse;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

pub(crate) const NOW: i64 = 1_800_000_000;

/// Serves documents by path, and counts the requests for each.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) address: SocketAddr,
    pages: Arc<Mutex<HashMap<String, (StatusCode, String)>>>,
    hits: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub(crate) async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Self {
            address: listener.local_addr().unwrap(),
            pages: Arc::default(),
            hits: Arc::default(),
        };
        let state = site.clone();
        let router = Router::new().fallback(async move |uri: Uri| {
            state.hits.lock().unwrap().push(uri.path().to_owned());
            match state.pages.lock().unwrap().get(uri.path()).cloned() {
                Some((status, location)) if status.is_redirection() => {
                    (status, [("location", location)]).into_response()
                }
                page => page
                    .unwrap_or((StatusCode::NOT_FOUND, String::new()))
                    .into_response(),
            }
        });
        tokio::spawn(async move { axum::serve(listener, router).await });
        site
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The URL under a name that only a [`FakeResolver`] knows.
    pub(crate) fn named_url(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.address.port())
    }

    pub(crate) fn put(&self, path: &str, document: impl ToString) {
        self.answer(path, StatusCode::OK, document);
    }

    /// For a redirect, `text` is the location.
    pub(crate) fn answer(&self, path: &str, status: StatusCode, text: impl ToString) {
        self.pages
            .lock()
            .unwrap()
            .insert(path.to_owned(), (status, text.to_string()));
    }

    pub(crate) fn hits(&self, path: &str) -> usize {
        self.hits
            .lock()
            .unwrap()
            .iter()
            .filter(|hit| *hit == path)
            .count()
    }
}

/// Gives every name the same addresses; with none, every lookup fails.
pub(crate) struct FakeResolver(Mutex<Vec<IpAddr>>);

impl FakeResolver {
    pub(crate) fn new(addresses: &[&str]) -> Arc<Self> {
        let resolver = Self(Mutex::default());
        resolver.set(addresses);
        Arc::new(resolver)
    }

    pub(crate) fn set(&self, addresses: &[&str]) {
        *self.0.lock().unwrap() = addresses
            .iter()
            .map(|address| address.parse().unwrap())
            .collect();
    }
}

impl Resolver for FakeResolver {
    fn resolve(&self, _: &str) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> {
        let addresses = self.0.lock().unwrap().clone();
        Box::pin(async move {
            if addresses.is_empty() {
                Err(io::ErrorKind::NotFound.into())
            } else {
                Ok(addresses)
            }
        })
    }
}

#[derive(Default)]
pub(crate) struct MemoryNonces(Mutex<HashSet<(String, String)>>);

impl Nonces for MemoryNonces {
    fn count<'a>(&'a self, scope: &'a str) -> BoxFuture<'a, Option<u64>> {
        let count = self
            .0
            .lock()
            .unwrap()
            .iter()
            .filter(|(owner, _)| owner == scope)
            .count();
        Box::pin(async move { Some(count as u64) })
    }

    fn record<'a>(&'a self, scope: &'a str, nonce: &'a str, _: i64) -> BoxFuture<'a, Option<bool>> {
        let is_new = self
            .0
            .lock()
            .unwrap()
            .insert((scope.to_owned(), nonce.to_owned()));
        Box::pin(async move { Some(is_new) })
    }
}

/// A verifier for which every name leads to loopback.
pub(crate) fn empty_verifier(profile: Profile) -> Verifier {
    let guard = Guard::with_resolver(Policy::PublicOrLoopback, FakeResolver::new(&["127.0.0.1"]));
    Verifier::new(profile, guard, Arc::new(MemoryNonces::default()))
}

pub(crate) fn verifier(profile: Profile, source: KeySource) -> Verifier {
    let mut verifier = empty_verifier(profile);
    verifier.trust("acme".into(), source).unwrap();
    verifier
}

pub(crate) fn new_key() -> SigningKey {
    SigningKey::generate().unwrap()
}

pub(crate) fn jwks(keys: &[&SigningKey]) -> Value {
    json!({"keys": keys.iter().map(|key| key.public_jwk()).collect::<Vec<_>>()})
}

pub(crate) fn source(key: &SigningKey) -> KeySource {
    KeySource::jwks(&jwks(&[key])).unwrap()
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) url: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

impl Request {
    pub(crate) fn new(body: &str) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert("content-type", "application/json".parse().unwrap());
        Self {
            method: Method::POST,
            url: "https://seller.example/a2a?x=1".into(),
            headers,
            body: body.into(),
        }
    }

    pub(crate) fn signed(profile: Profile, key: &SigningKey) -> Self {
        Self::new(r#"{"budget":1}"#).sign(profile, key, NOW)
    }

    pub(crate) fn sign(mut self, profile: Profile, key: &SigningKey, created: i64) -> Self {
        key.sign_at(
            profile,
            &self.method,
            &self.url,
            &mut self.headers,
            &self.body,
            created,
        )
        .unwrap();
        self
    }

    pub(crate) fn header(&self, name: &str) -> String {
        self.headers[name].to_str().unwrap().to_owned()
    }

    pub(crate) fn set(&mut self, name: &'static str, value: &str) {
        self.headers.insert(name, value.parse().unwrap());
    }

    pub(crate) fn message(&self) -> Message<'_> {
        Message {
            method: self.method.as_str(),
            url: &self.url,
            headers: &self.headers,
            body: &self.body,
        }
    }

    /// The signer's name, or the error code.
    pub(crate) async fn verdict(&self, verifier: &Verifier) -> String {
        match verifier.verify(&self.message(), None, NOW).await {
            Ok(verified) => verified.signer,
            Err(error) => error.to_string(),
        }
    }
}
