//! A scripted agent on loopback, which owes nothing to the server's code and records its calls.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use adcp_a2a_runtime::client::{Client, ClientBuilder, RetryPolicy};
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub(crate) const PROFILE: &str = "https://adcontextprotocol.org/extensions/adcp/v3";

#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
    /// Null if it isn't JSON.
    pub(crate) body: Value,
    /// The body as it came.
    pub(crate) text: String,
    pub(crate) at: Instant,
    /// How many calls the script has had before this one.
    pub(crate) earlier: usize,
}

impl Received {
    pub(crate) fn method(&self) -> &str {
        self.body["method"].as_str().unwrap_or_default()
    }

    pub(crate) fn message(&self) -> &Value {
        &self.body.get("params").unwrap_or(&self.body)["message"]
    }

    pub(crate) fn skill(&self) -> &str {
        self.message()["parts"][0]["data"]["skill"]
            .as_str()
            .unwrap_or_default()
    }

    pub(crate) fn input(&self) -> &Value {
        &self.message()["parts"][0]["data"]["input"]
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

type Script = Box<dyn Fn(&Received) -> Response + Send + Sync>;

pub(crate) struct Mock {
    /// `{url}` in it stands for the mock's address. Null serves no card.
    pub(crate) card: Value,
    /// The answer to `get_adcp_capabilities`. Null leaves it to the script.
    pub(crate) capabilities: Value,
    script: Script,
}

pub(crate) struct Running {
    pub(crate) url: String,
    calls: Arc<Mutex<Vec<Received>>>,
    server: tokio::task::JoinHandle<()>,
}

impl Mock {
    pub(crate) fn new(script: impl Fn(&Received) -> Response + Send + Sync + 'static) -> Self {
        Self {
            card: card(),
            capabilities: capabilities(),
            script: Box::new(script),
        }
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) async fn start(self) -> Running {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((self, url.clone(), calls.clone()));
        let serve = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let (mock, url, calls) = &*shared;
            if method == Method::GET
                && uri.path() == "/.well-known/agent-card.json"
                && !mock.card.is_null()
            {
                return mock.card.to_string().replace("{url}", url).into_response();
            } else if uri.path().contains("/.well-known/") {
                return status(404);
            }
            let mut calls = calls.lock().unwrap();
            let text = String::from_utf8_lossy(&body).into_owned();
            let body = serde_json::from_slice(&body).unwrap_or_default();
            let call = Received {
                uri,
                headers,
                body,
                text,
                at: Instant::now(),
                earlier: calls.len(),
            };
            if call.skill() == "get_adcp_capabilities" && !mock.capabilities.is_null() {
                return completed(mock.capabilities.clone());
            }
            calls.push(call.clone());
            (mock.script)(&call)
        };
        let router = axum::Router::new().fallback(serve);
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Running { url, calls, server }
    }
}

impl Running {
    /// The calls that reached the script.
    pub(crate) fn calls(&self) -> Vec<Received> {
        self.calls.lock().unwrap().clone()
    }

    pub(crate) fn builder(&self) -> ClientBuilder {
        Client::builder(&self.url)
            .retry(RetryPolicy::default().with_first_pause(Duration::from_millis(1)))
    }

    pub(crate) async fn client(&self) -> Client {
        self.builder().connect().await.unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.server.abort();
    }
}

pub(crate) fn skill(id: &str) -> Value {
    json!({"id": id, "name": id.replace('_', " "), "description": "A skill.", "tags": ["adcp"]})
}

pub(crate) fn card() -> Value {
    json!({
        "name": "Mock", "description": "A scripted agent.", "version": "1.0.0",
        "supportedInterfaces": [{"url": "{url}/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
        "capabilities": {"streaming": true, "extensions": [{"uri": PROFILE, "required": true}]},
        "defaultInputModes": ["application/json"], "defaultOutputModes": ["application/json"],
        "skills": (["get_adcp_capabilities", "get_products", "create_media_buy", "get_task_status"].map(skill)),
    })
}

pub(crate) fn capabilities() -> Value {
    json!({
        "status": "completed", "supported_protocols": ["media_buy"],
        "account": {"supported_billing": ["operator"]},
        "adcp": {
            "major_versions": [3], "supported_versions": ["3.2"],
            "idempotency": {"supported": true, "replay_ttl_seconds": 86400},
        },
    })
}

pub(crate) fn status(code: u16) -> Response {
    Response::builder()
        .status(code)
        .body(Body::empty())
        .unwrap()
}

pub(crate) fn result(result: Value) -> Response {
    axum::Json(json!({"jsonrpc": "2.0", "id": 1, "result": result})).into_response()
}

pub(crate) fn rpc_error(code: i64) -> Response {
    axum::Json(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": "Refused."}}))
        .into_response()
}

/// The A2A Task `a2a-1`, with `data` in its artifact.
pub(crate) fn task(state: &str, data: Value) -> Value {
    json!({
        "id": "a2a-1", "contextId": "context-1", "status": {"state": format!("TASK_STATE_{state}")},
        "artifacts": [{"artifactId": "result", "parts": [{"data": data}]}],
    })
}

/// The A2A Task `a2a-1`, with `data` in its status message.
pub(crate) fn unfinished(state: &str, data: Value) -> Value {
    let message = json!({"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "One moment."}, {"data": data}]});
    json!({"id": "a2a-1", "contextId": "context-1", "status": {"state": format!("TASK_STATE_{state}"), "message": message}})
}

pub(crate) fn completed(data: Value) -> Response {
    result(json!({"task": task("COMPLETED", data)}))
}

pub(crate) fn failed(error: Value) -> Response {
    result(json!({"task": task("FAILED", json!({"status": "failed", "adcp_error": error}))}))
}

/// A response whose connection breaks in the middle of the body.
pub(crate) fn cut_off() -> Response {
    let chunks = [Ok("{\"jsonrpc\""), Err(std::io::Error::other("gone"))];
    Body::from_stream(futures_util::stream::iter(chunks)).into_response()
}

/// An event stream, sent a byte at a time.
pub(crate) fn stream_text(text: String) -> Response {
    let bytes = text
        .into_bytes()
        .into_iter()
        .map(|byte| Ok::<_, std::io::Error>(vec![byte]));
    (
        [("content-type", "text/event-stream")],
        Body::from_stream(futures_util::stream::iter(bytes)),
    )
        .into_response()
}

pub(crate) fn event(result: &Value) -> String {
    format!(
        "data: {}\n\n",
        json!({"jsonrpc": "2.0", "id": 1, "result": result})
    )
}

pub(crate) fn stream(events: &[Value]) -> Response {
    stream_text(events.iter().map(event).collect())
}

/// A `get_task_status` response about the buy `op-7`.
pub(crate) fn poll(status: &str, more: Value) -> Value {
    let mut poll = json!({
        "task_id": "op-7", "task_type": "create_media_buy", "protocol": "media-buy", "status": status,
        "created_at": "2031-01-01T00:00:00Z", "updated_at": "2031-01-01T00:00:00Z",
    });
    poll.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    poll
}
