//! A2A's methods on one interface, whichever its binding.

use adcp_a2a_wire::{
    A2A_JSON, A2A_VERSION, EXTENSIONS_HEADER, Method, PROFILE_URI, VERSION_HEADER, rest,
};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::legacy;
use crate::error::ClientError;
use crate::interface::{Binding, Interface, Protocol};
use crate::web::frame;
use crate::web::reply::{EventStream, Reply};
use crate::web::transport::Transport;

/// Each call has an HTTP exchange of its own, so one JSON-RPC id serves all.
const CALL_ID: u64 = 1;

/// An interface, and the means to reach it.
#[derive(Clone, Debug)]
pub struct Channel {
    /// Carries the requests.
    pub transport: Transport,
    /// Where they go, and how they are framed.
    pub interface: Interface,
}

impl Channel {
    /// The headers that name the A2A version and activate the profile.
    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let version = match self.interface.protocol {
            Protocol::A2a0_3 => legacy::VERSION,
            _ => A2A_VERSION,
        };
        headers.insert(VERSION_HEADER, HeaderValue::from_static(version));
        if self.is_profile() {
            headers.insert(EXTENSIONS_HEADER, HeaderValue::from_static(PROFILE_URI));
        }
        headers
    }

    pub(crate) fn is_profile(&self) -> bool {
        self.interface.protocol == Protocol::Profile
    }

    /// Calls a method, and returns its result.
    pub(crate) async fn call(&self, method: Method, params: Value) -> Result<Value, ClientError> {
        let call = async {
            self.result(self.send(method, params, self.headers()).await?)
                .await
        };
        let result = self.transport.timed(call).await?;
        let wraps = !self.is_profile() && method == Method::SendMessage;
        Ok(if wraps { legacy::wrap(result) } else { result })
    }

    /// Calls a streaming method.
    pub async fn stream(&self, method: Method, params: Value) -> Result<Events<'_>, ClientError> {
        let reply = self.send(method, params, self.headers()).await?;
        if !(reply.status.is_success() && reply.is_event_stream()) {
            self.result(reply).await?;
            let message = format!(
                "{} was not answered with text/event-stream",
                method.as_str()
            );
            return Err(ClientError::Protocol(message));
        }
        Ok(Events {
            channel: self,
            stream: EventStream::new(reply),
            kept_bytes: 0,
            kept_memory: 0,
        })
    }

    /// Frames a call and sends it.
    pub async fn send(
        &self,
        method: Method,
        mut params: Value,
        mut headers: HeaderMap,
    ) -> Result<Reply, ClientError> {
        let (verb, url, body, media_type) = match self.interface.binding {
            Binding::JsonRpc | Binding::Mcp => {
                let name = match self.interface.protocol {
                    Protocol::A2a0_3 => legacy::request(method, &mut params)?,
                    _ => method.as_str(),
                };
                if let Some(tenant) = &self.interface.tenant {
                    params["tenant"] = json!(tenant);
                }
                let mut body = json!({"jsonrpc": "2.0", "id": CALL_ID, "method": name});
                body["params"] = params;
                (
                    http::Method::POST,
                    self.interface.url.clone(),
                    Some(body),
                    "application/json",
                )
            }
            Binding::HttpJson => {
                let (verb, url) = self.route(method, &mut params)?;
                let body = (verb == http::Method::POST).then_some(params);
                (verb, url, body, A2A_JSON)
            }
        };
        let accept = match method {
            Method::SendStreamingMessage | Method::SubscribeToTask => {
                "text/event-stream, application/json"
            }
            _ => "application/json, application/a2a+json",
        };
        headers.insert(ACCEPT, HeaderValue::from_static(accept));
        if body.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        let body = body
            .map(|body| body.to_string().into_bytes())
            .unwrap_or_default();
        self.transport.send(verb, url, headers, body).await
    }

    /// The HTTP+JSON route of a call. The parameters that the route holds leave `params`.
    fn route(
        &self,
        method: Method,
        params: &mut Value,
    ) -> Result<(http::Method, Url), ClientError> {
        let (verb, segments) = rest::route(method, |name| {
            match params.as_object_mut().and_then(|it| it.remove(name)) {
                // A URL can't hold these as a segment: they would name another route.
                Some(Value::String(id)) if !matches!(id.as_str(), "" | "." | "..") => Ok(id),
                id => Err(ClientError::Usage(format!(
                    "{} is not an id",
                    id.unwrap_or_default()
                ))),
            }
        })?;
        let verb = verb.parse().unwrap_or(http::Method::POST);
        let mut url = self.interface.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty()
                .extend(&self.interface.tenant)
                .extend(segments);
        }
        let query = params.as_object().filter(|_| verb != http::Method::POST);
        for (key, value) in query.into_iter().flatten() {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            url.query_pairs_mut().append_pair(key, &text);
        }
        Ok((verb, url))
    }

    /// Reads an answer that is not a stream.
    pub async fn result(&self, mut reply: Reply) -> Result<Value, ClientError> {
        if reply.status == StatusCode::NO_CONTENT {
            return Ok(json!({}));
        }
        let body = reply.answer().await?;
        self.unframe(body, &reply)
    }

    fn unframe(&self, body: Value, reply: &Reply) -> Result<Value, ClientError> {
        let mut result = match self.interface.binding {
            Binding::HttpJson => frame::rest_result(body, reply)?,
            _ => frame::rpc_result(body, CALL_ID, reply)?,
        };
        if !self.is_profile() {
            legacy::mend(&mut result);
        }
        Ok(result)
    }
}

/// Reads a result as one of A2A's types.
pub(crate) fn read<T: DeserializeOwned>(mut result: Value) -> Result<T, ClientError> {
    legacy::respell(&mut result);
    T::deserialize(result)
        .map_err(|error| ClientError::Protocol(format!("its answer is malformed: {error}")))
}

/// An open stream.
#[derive(Debug)]
pub struct Events<'a> {
    channel: &'a Channel,
    stream: EventStream,
    /// The size of the events that add to a Task. A status replaces the one before it.
    kept_bytes: usize,
    kept_memory: usize,
}

impl Events<'_> {
    /// The next event in the shape of A2A 1.0, or nothing when the agent has closed the stream.
    pub async fn next(&mut self) -> Result<Option<Value>, ClientError> {
        let Some(event) = self.stream.next().await? else {
            return Ok(None);
        };
        let reply = &self.stream.reply;
        let mut result = self.channel.unframe(event.json, reply)?;
        if !self.channel.is_profile() {
            result = legacy::wrap(result);
        }
        if self.kept_memory + event.memory > reply.limits.memory {
            return Err(ClientError::TooManyValues(reply.limits.memory));
        }
        if result.get("statusUpdate").is_none() {
            self.kept_bytes += event.bytes;
            self.kept_memory += event.memory;
        }
        if self.kept_bytes > reply.limits.bytes {
            return Err(ClientError::TooLarge(reply.limits.bytes));
        }
        Ok(Some(result))
    }
}
