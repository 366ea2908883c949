//! JSON-RPC with one MCP endpoint: the handshake, the session, and answers in JSON or as events.

use std::sync::atomic::{AtomicU64, Ordering};

use adcp_a2a_wire::ErrorKind;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use crate::error::{ClientError, UNKNOWN_REASON, excerpt};
use crate::progress::{News, Watcher};
use crate::web::frame;
use crate::web::reply::{EventStream, Reply};
use crate::web::transport::Transport;

/// The revisions that begin with `initialize`, the newest first. Their tools work alike.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The revision in which each request stands alone.
const STATELESS: &str = "2026-07-28";
const SESSION_HEADER: &str = "mcp-session-id";
/// JSON-RPC's own codes end here. Those above mean other things in A2A than in MCP.
const LAST_STANDARD_CODE: i64 = -32600;

#[derive(Debug)]
pub(super) struct Endpoint {
    pub(super) transport: Transport,
    pub(super) url: Url,
    next_id: AtomicU64,
    /// Locked while a session is renewed, so that concurrent calls share the new one.
    session: Mutex<Session>,
}

#[derive(Clone, Debug, Default)]
struct Session {
    revision: Option<&'static str>,
    id: Option<HeaderValue>,
}

impl Endpoint {
    /// Shakes hands, and gives the server's introduction in the shape of `initialize`'s result.
    pub(super) async fn open(transport: Transport, url: Url) -> Result<(Self, Value), ClientError> {
        let mut endpoint = Self {
            transport,
            url,
            next_id: AtomicU64::new(1),
            session: Mutex::default(),
        };
        let (session, introduction) = match endpoint.initialize().await {
            Err(error @ ClientError::A2a(_)) => endpoint.discover().await.or(Err(error))?,
            other => other?,
        };
        *endpoint.session.get_mut() = session;
        Ok((endpoint, introduction))
    }

    async fn initialize(&self) -> Result<(Session, Value), ClientError> {
        let params = json!({"protocolVersion": WITH_HANDSHAKE[0], "capabilities": {}, "clientInfo": client_info()});
        let mut session = Session::default();
        let (id, reply) = self.request(&session, "initialize", params).await?;
        session.id = reply.headers.get(SESSION_HEADER).cloned();
        session.id.iter_mut().for_each(|id| id.set_sensitive(true));
        let introduction = self.result(&session, id, reply, None).await?;
        let offered = &introduction["protocolVersion"];
        session.revision = WITH_HANDSHAKE.into_iter().find(|known| offered == known);
        if session.revision.is_none() {
            return Err(ClientError::Protocol(format!(
                "it speaks the MCP revision {}, which the client lacks",
                excerpt(offered)
            )));
        }
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        self.post(&session, &ready).await?;
        Ok((session, introduction))
    }

    /// A server that has only the stateless revision refuses `initialize`.
    async fn discover(&self) -> Result<(Session, Value), ClientError> {
        let session = Session {
            revision: Some(STATELESS),
            id: None,
        };
        let (id, reply) = self.request(&session, "server/discover", json!({})).await?;
        let found = self.result(&session, id, reply, None).await?;
        let server = &found["_meta"]["io.modelcontextprotocol/serverInfo"];
        let introduction = json!({"serverInfo": server, "instructions": found["instructions"]});
        Ok((session, introduction))
    }

    /// Calls a method. If the server has forgotten the session, and so has not run the call, it is
    /// sent again in a new one.
    pub(super) async fn call(
        &self,
        method: &str,
        params: Value,
        watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Value, ClientError> {
        let mut session = self.session.lock().await.clone();
        let (mut id, mut reply) = self.request(&session, method, params.clone()).await?;
        // The specification says 404, and the TypeScript SDK's examples answer 400.
        let is_unknown = matches!(
            reply.status,
            StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST
        );
        if is_unknown && session.id.is_some() {
            let mut shared = self.session.lock().await;
            if shared.id == session.id {
                *shared = self.initialize().await?.0;
            }
            session = shared.clone();
            drop(shared);
            (id, reply) = self.request(&session, method, params).await?;
        }
        self.result(&session, id, reply, watcher).await
    }

    /// Tells the server that it may forget the session. It is free to refuse.
    pub(super) async fn close(&self) {
        let session = self.session.lock().await.clone();
        if session.id.is_some() {
            let (url, headers) = (self.url.clone(), session.headers());
            let sent = self
                .transport
                .send(Method::DELETE, url, headers, Vec::new());
            drop(self.transport.timed(sent).await);
        }
    }

    async fn request(
        &self,
        session: &Session,
        method: &str,
        mut params: Value,
    ) -> Result<(u64, Reply), ClientError> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        if session.revision == Some(STATELESS) {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = json!(STATELESS);
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
        message["params"] = params;
        Ok((id, self.post(session, &message).await?))
    }

    async fn post(&self, session: &Session, message: &Value) -> Result<Reply, ClientError> {
        let mut headers = session.headers();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let accept = HeaderValue::from_static("application/json, text/event-stream");
        headers.insert(ACCEPT, accept);
        if session.revision == Some(STATELESS) {
            let repeated = [
                ("mcp-method", &message["method"]),
                ("mcp-name", &message["params"]["name"]),
            ];
            for (header, text) in repeated {
                if let Some(value) = text.as_str().and_then(|text| text.parse().ok()) {
                    headers.insert(header, value);
                }
            }
        }
        let body = message.to_string().into_bytes();
        let url = self.url.clone();
        self.transport.send(Method::POST, url, headers, body).await
    }

    async fn result(
        &self,
        session: &Session,
        id: u64,
        mut reply: Reply,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Value, ClientError> {
        if !reply.is_event_stream() {
            let body = reply.answer().await?;
            return unframe(body, id, &reply);
        }
        let mut stream = EventStream::new(reply);
        while let Some(event) = stream.next().await? {
            let message = event.json;
            match (message["method"].as_str(), message.get("id")) {
                (None, _) => return unframe(message, id, &stream.reply),
                (Some(method), Some(id)) => drop(self.post(session, &answer_to(method, id)).await?),
                (Some("notifications/progress"), None) => {
                    if let Some(watcher) = &mut watcher {
                        watcher(news(&message["params"]));
                    }
                }
                (Some(_), None) => {}
            }
        }
        Err(match stream.reply.status.is_success() {
            true => ClientError::Interrupted("the stream closed before the answer".into()),
            false => stream.reply.http_error(),
        })
    }
}

impl Session {
    fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some(revision) = self.revision {
            headers.insert("mcp-protocol-version", HeaderValue::from_static(revision));
        }
        if let Some(id) = &self.id {
            headers.insert(SESSION_HEADER, id.clone());
        }
        headers
    }
}

fn client_info() -> Value {
    json!({"name": "adcp-a2a", "version": env!("CARGO_PKG_VERSION")})
}

fn unframe(body: Value, id: u64, reply: &Reply) -> Result<Value, ClientError> {
    frame::rpc_result(body, id, reply).map_err(|mut error| {
        if !error.lacks_credentials()
            && let ClientError::A2a(refusal) = &mut error
            && refusal.code > LAST_STANDARD_CODE
        {
            refusal.reason = UNKNOWN_REASON.to_owned();
        }
        error
    })
}

/// A server waits for the answer to its request. The client offers it nothing but `ping`.
fn answer_to(method: &str, id: &Value) -> Value {
    if method == "ping" {
        return json!({"jsonrpc": "2.0", "id": id, "result": {}});
    }
    let error = json!({"code": ErrorKind::MethodNotFound.code(), "message": "the client has no such method"});
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

fn news(progress: &Value) -> News {
    let share = progress["progress"]
        .as_f64()
        .zip(progress["total"].as_f64());
    let percentage = share.map(|(done, total)| done / total * 100.0);
    News {
        status: "working".to_owned(),
        a2a_task_id: None,
        message: progress["message"].as_str().map(str::to_owned),
        data: percentage
            .filter(|percentage| (0.0..=100.0).contains(percentage))
            .map(|percentage| json!({"percentage": percentage}))
            .unwrap_or_default(),
    }
}
