//! A2A's methods on one interface, whichever its binding.

use std::collections::VecDeque;

use adcp_a2a_wire::sse::EventReader;
use adcp_a2a_wire::{
    self as wire, A2A_JSON, A2A_VERSION, EXTENSIONS_HEADER, Method, PROFILE_URI, VERSION_HEADER,
    extract,
};
use adcp_types::AdcpError;
use http::header::{ACCEPT, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::card::Interface;
use crate::transport::{Reply, Transport};
use crate::{A2aError, Binding, ClientError, legacy};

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
        if self.interface.is_legacy {
            headers.insert(VERSION_HEADER, HeaderValue::from_static(legacy::VERSION));
        } else {
            headers.insert(VERSION_HEADER, HeaderValue::from_static(A2A_VERSION));
            headers.insert(EXTENSIONS_HEADER, HeaderValue::from_static(PROFILE_URI));
        }
        headers
    }

    /// Calls a method, and returns its result.
    pub(crate) async fn call(&self, method: Method, params: Value) -> Result<Value, ClientError> {
        let call = async {
            self.result(self.send(method, params, self.headers()).await?)
                .await
        };
        let result = self.transport.timed(call).await?;
        let wraps = self.interface.is_legacy && method == Method::SendMessage;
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
            reader: EventReader::new(reply.limit),
            ready: VecDeque::new(),
            kept_bytes: 0,
            reply,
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
            Binding::JsonRpc => {
                let name = match self.interface.is_legacy {
                    true => legacy::request(method, &mut params)?,
                    false => method.as_str(),
                };
                if let Some(tenant) = &self.interface.tenant {
                    params["tenant"] = json!(tenant);
                }
                let mut body = json!({"jsonrpc": "2.0", "id": 1, "method": name});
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
        const CONFIGS: &str = "pushNotificationConfigs";
        let mut take = |name| match params
            .as_object_mut()
            .and_then(|params| params.remove(name))
        {
            // A URL can't hold these as a segment: they would name another route.
            Some(Value::String(id)) if !matches!(id.as_str(), "" | "." | "..") => Ok(id),
            id => Err(ClientError::Usage(format!(
                "{} is not an id",
                id.unwrap_or_default()
            ))),
        };
        let under_tasks = |rest: &[&str]| {
            ["tasks"]
                .iter()
                .chain(rest)
                .map(|it| it.to_string())
                .collect()
        };
        let (verb, segments): (_, Vec<String>) = match method {
            Method::SendMessage => (http::Method::POST, vec!["message:send".into()]),
            Method::SendStreamingMessage => (http::Method::POST, vec!["message:stream".into()]),
            Method::GetExtendedAgentCard => (http::Method::GET, vec!["extendedAgentCard".into()]),
            Method::ListTasks => (http::Method::GET, under_tasks(&[])),
            Method::GetTask => (http::Method::GET, under_tasks(&[&take("id")?])),
            Method::CancelTask => (
                http::Method::POST,
                under_tasks(&[&(take("id")? + ":cancel")]),
            ),
            Method::SubscribeToTask => (
                http::Method::POST,
                under_tasks(&[&(take("id")? + ":subscribe")]),
            ),
            Method::CreatePushConfig => (
                http::Method::POST,
                under_tasks(&[&take("taskId")?, CONFIGS]),
            ),
            Method::ListPushConfigs => {
                (http::Method::GET, under_tasks(&[&take("taskId")?, CONFIGS]))
            }
            Method::GetPushConfig => (
                http::Method::GET,
                under_tasks(&[&take("taskId")?, CONFIGS, &take("id")?]),
            ),
            Method::DeletePushConfig => (
                http::Method::DELETE,
                under_tasks(&[&take("taskId")?, CONFIGS, &take("id")?]),
            ),
        };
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
        if let Some(code) = signature_refusal(&reply) {
            return Err(ClientError::Signature(code));
        }
        if reply.status == StatusCode::NO_CONTENT {
            return Ok(json!({}));
        }
        match reply.json().await? {
            Ok(body) => self.unframe(body, &reply),
            Err(_) if !reply.status.is_success() => Err(reply.http_error()),
            Err(error) => Err(ClientError::Protocol(format!(
                "its answer is not JSON: {error}"
            ))),
        }
    }

    fn unframe(&self, mut body: Value, reply: &Reply) -> Result<Value, ClientError> {
        if body["error"].is_object() || !reply.status.is_success() {
            return Err(refusal(&body, reply));
        }
        match self.interface.binding {
            Binding::HttpJson => Ok(body),
            Binding::JsonRpc => body.get_mut("result").map(Value::take).ok_or_else(|| {
                ClientError::Protocol("its JSON-RPC response has neither result nor error".into())
            }),
        }
    }
}

/// The code in `WWW-Authenticate: Signature error="request_..."`.
fn signature_refusal(reply: &Reply) -> Option<String> {
    let challenges = reply.headers.get_all(WWW_AUTHENTICATE).iter();
    let challenge = challenges
        .filter(|_| reply.status == StatusCode::UNAUTHORIZED)
        .find_map(|challenge| challenge.to_str().ok()?.strip_prefix("Signature "))?;
    let (_, rest) = challenge.split_once("error=\"")?;
    Some(rest.split_once('"')?.0.to_owned())
}

fn refusal(body: &Value, reply: &Reply) -> ClientError {
    let error = &body["error"];
    let message = error["message"].as_str().unwrap_or_default();
    let native = wire::A2aError::from_json(error);
    let in_error_info = native.as_ref().and_then(|native| {
        let retry_after = native.metadata.get("retry_after").and_then(|it| it.parse::<f64>().ok());
        Some(json!({"code": native.adcp_code.as_ref()?, "message": message, "retry_after": retry_after}))
    });
    if let Some(mut adcp) = extract::error(body).or(in_error_info) {
        if adcp["retry_after"].is_null() {
            adcp["retry_after"] = json!(reply.retry_after().map(|wait| wait.as_secs_f64()));
        }
        if let Some(adcp) = AdcpError::from_json(&adcp) {
            return ClientError::Adcp(adcp);
        }
    }
    // Such a status says more than a code that only repeats it.
    let only_repeats_status = |it: &wire::A2aError| it.kind.http_status() == reply.status;
    if matches!(reply.status.as_u16(), 401 | 403 | 429 | 502..=504)
        && native.as_ref().is_none_or(only_repeats_status)
    {
        return reply.http_error();
    }
    let (code, reason) = match (&native, error["code"].as_i64()) {
        (Some(native), _) => (native.kind.code(), native.kind.reason()),
        (None, Some(code)) if code < 0 || reply.status.is_success() => (code, "UNKNOWN"),
        _ => return reply.http_error(),
    };
    ClientError::A2a(A2aError {
        code,
        reason: reason.to_owned(),
        message: message.to_owned(),
    })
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
    reply: Reply,
    reader: EventReader,
    ready: VecDeque<Vec<u8>>,
    /// The size of the events that add to a Task. A status replaces the one before it.
    kept_bytes: usize,
}

impl Events<'_> {
    /// The next event in the shape of A2A 1.0, or nothing when the agent has closed the stream.
    pub async fn next(&mut self) -> Result<Option<Value>, ClientError> {
        let too_large = ClientError::TooLarge(self.reply.limit);
        let data = loop {
            match self.ready.pop_front() {
                Some(data) if data.is_empty() => continue,
                Some(data) => break data,
                None => {}
            }
            let Some(chunk) = self.reply.chunk().await? else {
                return Ok(None);
            };
            let Ok(events) = self.reader.push(&chunk) else {
                return Err(too_large);
            };
            self.ready.extend(events);
        };
        let body = wire::parse_json(&data)
            .map_err(|error| ClientError::Protocol(format!("an event is not JSON: {error}")))?;
        let mut event = self.channel.unframe(body, &self.reply)?;
        if self.channel.interface.is_legacy {
            event = legacy::wrap(event);
        }
        if event.get("statusUpdate").is_none() {
            self.kept_bytes += data.len();
        }
        if self.kept_bytes > self.reply.limit {
            return Err(too_large);
        }
        Ok(Some(event))
    }
}
