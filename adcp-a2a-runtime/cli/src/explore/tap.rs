//! Sees each HTTP request of the client, and records it or holds it back.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use adcp_a2a_client::__private::{Listener, Wiretap};
use adcp_a2a_client::ClientError;
use axum::body::Body;
use futures_util::TryStreamExt;
use http::header::SET_COOKIE;
use http::{HeaderMap, Method, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::secrets::{HIDDEN, Secrets};
use super::{curl, verbatim};

/// Of a longer answer, the raw exchange shows the start.
const MAX_SHOWN_BYTES: usize = 1 << 20;

tokio::task_local! {
    static PURPOSE: Purpose;
}

/// Why the client is at work. `typed` is the request as the user wrote it.
pub(super) enum Purpose {
    /// It connects, or takes its leave.
    Session,
    /// It prepares a call, which is written as a `curl` command and not sent.
    Rehearsal {
        typed: String,
        curl: UnboundedSender<String>,
    },
    /// It makes a call, whose exchanges the page is told.
    Call {
        typed: String,
        events: UnboundedSender<Value>,
    },
}

impl Purpose {
    pub(super) async fn during<T>(self, work: impl Future<Output = T>) -> T {
        PURPOSE.scope(self, work).await
    }
}

pub(super) struct Tap(pub(super) Arc<Secrets>);

impl std::fmt::Debug for Tap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tap").finish_non_exhaustive()
    }
}

impl Wiretap for Tap {
    fn rewrite(&self, body: Vec<u8>) -> Vec<u8> {
        let rewritten = PURPOSE.try_with(|purpose| match purpose {
            Purpose::Session => None,
            Purpose::Rehearsal { typed, .. } | Purpose::Call { typed, .. } => {
                verbatim::body(str::from_utf8(&body).ok()?, typed)
            }
        });
        rewritten.ok().flatten().map_or(body, String::into_bytes)
    }

    fn sending(
        &self,
        method: &Method,
        url: &str,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Listener, ClientError> {
        self.0.learn(headers);
        let body = String::from_utf8_lossy(body);
        let listener = PURPOSE.try_with(|purpose| -> Option<Listener> {
            match purpose {
                Purpose::Session => Some(Box::new(|response| response)),
                Purpose::Rehearsal { curl, .. } => {
                    drop(curl.send(curl::command(url, headers, &body)));
                    None
                }
                Purpose::Call { events, .. } => {
                    let recording = Recording {
                        events: events.clone(),
                        began: Instant::now(),
                        request_head: head(format!("{method} {url}"), headers),
                        request_body: body.into_owned(),
                        response_head: None,
                        response_body: Vec::new(),
                        is_cut: false,
                    };
                    Some(Box::new(|response| recording.listen(response)))
                }
            }
        });
        // A request without a purpose is held back too, so a rehearsal can never reach the agent.
        let held_back = || ClientError::Usage("the request was not sent".into());
        listener.ok().flatten().ok_or_else(held_back)
    }
}

fn head(mut text: String, headers: &HeaderMap) -> String {
    for (name, value) in headers {
        let is_secret = value.is_sensitive() || name == SET_COOKIE || name == "signature";
        let value = String::from_utf8_lossy(value.as_bytes());
        let _ = write!(
            text,
            "\n{name}: {}",
            if is_secret { HIDDEN } else { &value }
        );
    }
    text
}

/// One exchange. It is told when it is dropped, as the client may leave a stream before its end.
struct Recording {
    events: UnboundedSender<Value>,
    began: Instant,
    request_head: String,
    request_body: String,
    response_head: Option<String>,
    response_body: Vec<u8>,
    is_cut: bool,
}

impl Recording {
    fn listen(mut self, response: Response<Body>) -> Response<Body> {
        self.response_head = Some(head(response.status().to_string(), response.headers()));
        response.map(|body| {
            Body::from_stream(
                body.into_data_stream()
                    .inspect_ok(move |chunk| self.keep(chunk)),
            )
        })
    }

    fn keep(&mut self, chunk: &[u8]) {
        let room = MAX_SHOWN_BYTES - self.response_body.len();
        self.is_cut |= chunk.len() > room;
        self.response_body.extend(&chunk[..chunk.len().min(room)]);
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let body = String::from_utf8_lossy(&self.response_body);
        // Half of a credential would not be recognised, so the cut goes back to the last string.
        let body = body.trim_end_matches(|letter| self.is_cut && letter != '"');
        drop(self.events.send(json!({
            "event": "exchange",
            "milliseconds": self.began.elapsed().as_secs_f64() * 1000.0,
            "request_head": self.request_head,
            "request_body": self.request_body,
            "response_head": self.response_head,
            "response_body": body,
            "is_cut": self.is_cut,
        })));
    }
}
