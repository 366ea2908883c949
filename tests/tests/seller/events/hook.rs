//! A buyer's endpoint that records what reaches it.

use std::sync::{Arc, Mutex};

use adcp_a2a_tests::agent::eventually;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub(super) const SECRET: &str = "a-shared-secret-of-at-least-32-characters";

#[derive(Clone, Debug)]
pub(super) struct Received {
    pub(super) url: String,
    pub(super) headers: HeaderMap,
    pub(super) text: String,
    pub(super) body: Value,
}

/// It echoes challenges and takes events, unless the path asks for something else.
#[derive(Clone)]
pub(super) struct Hook {
    pub(super) url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

pub(super) async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

impl Hook {
    pub(super) async fn start() -> Self {
        let (listener, url) = listen().await;
        let received = Arc::default();
        let hook = Self { url, received };
        let own = hook.clone();
        let router =
            Router::new().fallback(async move |uri: Uri, headers: HeaderMap, text: String| {
                let body: Value = serde_json::from_str(&text).unwrap();
                let (url, secret) = (format!("{}{uri}", own.url), body["challenge"].clone());
                own.received.lock().unwrap().push(Received {
                    url,
                    headers,
                    text,
                    body,
                });
                let echo = match uri.path() {
                    "/busy" if secret.is_null() => {
                        return StatusCode::SERVICE_UNAVAILABLE.into_response();
                    }
                    "/empty" => return ().into_response(),
                    "/refusing" => {
                        let echo = Json(json!({"challenge": secret}));
                        return (StatusCode::FORBIDDEN, echo).into_response();
                    }
                    "/wrong" => json!({"challenge": SECRET}),
                    "/both" => json!({"challenge": secret, "token": secret}),
                    "/token" => json!({"token": secret}),
                    _ => json!({"challenge": secret}),
                };
                Json(echo).into_response()
            });
        tokio::spawn(async move { axum::serve(listener, router).await });
        hook
    }

    pub(super) fn challenges(&self) -> Vec<Received> {
        self.all(true)
    }

    /// Waits for at least `count` events, and gives all. Reports are in the order of their numbers.
    pub(super) async fn events(&self, count: usize) -> Vec<Received> {
        let enough = async || Some(self.all(false)).filter(|all| all.len() >= count);
        let mut events = eventually("the events", enough).await;
        events.sort_by_key(|it| it.body["result"]["sequence_number"].as_u64());
        events
    }

    fn all(&self, challenges: bool) -> Vec<Received> {
        let mut all = self.received.lock().unwrap().clone();
        all.retain(|it| it.body["challenge"].is_string() == challenges);
        all
    }

    pub(super) fn subscriber(&self, id: &str, event_types: &[&str]) -> Value {
        let url = format!("{}/{id}", self.url);
        json!({"subscriber_id": id, "url": url, "event_types": event_types})
    }

    pub(super) fn reporting(&self, frequency: &str, scheme: &str) -> Value {
        json!({
            "url": format!("{}/{frequency}", self.url),
            "authentication": {"schemes": [scheme], "credentials": SECRET},
            "reporting_frequency": frequency,
        })
    }
}
