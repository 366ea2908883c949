//! A receiver that records what reaches it, byte for byte.

use std::sync::{Arc, Mutex};

use adcp_a2a_security::{JwkSet, Message, Profile, Signature, unix_seconds};
use adcp_a2a_tests::agent::eventually;
use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use crate::agent::listen;

#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub(crate) url: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Received {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Verifies the signature over the raw body, and returns it.
    pub(crate) fn verify(&self, jwks: &Value) -> Signature {
        let message = Message {
            method: "POST",
            url: &self.url,
            headers: &self.headers,
            body: &self.body,
        };
        let signature = Signature::parse(Profile::Webhook, &message, unix_seconds()).unwrap();
        let keys = JwkSet::from_json(jwks).unwrap();
        let key = keys.get(signature.key_id()).expect("the key is published");
        assert_eq!(
            signature
                .check_purpose(key)
                .and(signature.verify(key, &self.body)),
            Ok(())
        );
        signature
    }
}

#[derive(Clone)]
pub(crate) struct Hook {
    pub(crate) url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Hook {
    pub(crate) async fn accepting() -> Self {
        Self::answering(|_| Some(().into_response())).await
    }

    /// `answer` gets the number of earlier requests; with `None`, the request is never answered.
    pub(crate) async fn answering(
        answer: impl Fn(usize) -> Option<Response> + Clone + Send + Sync + 'static,
    ) -> Self {
        let (listener, url) = listen().await;
        let hook = Self {
            url,
            received: Arc::default(),
        };
        let state = hook.clone();
        let router =
            Router::new().fallback(async move |uri: Uri, headers: HeaderMap, body: Bytes| {
                let earlier = {
                    let mut received = state.received.lock().unwrap();
                    received.push(Received {
                        url: format!("{}{uri}", state.url),
                        headers,
                        body,
                    });
                    received.len() - 1
                };
                match answer(earlier) {
                    Some(response) => response,
                    None => std::future::pending().await,
                }
            });
        tokio::spawn(async move { axum::serve(listener, router).await });
        hook
    }

    pub(crate) fn count(&self) -> usize {
        self.received.lock().unwrap().len()
    }

    /// Waits for the request with this index.
    pub(crate) async fn request(&self, index: usize) -> Received {
        eventually("a webhook", async || {
            self.received.lock().unwrap().get(index).cloned()
        })
        .await
    }
}
