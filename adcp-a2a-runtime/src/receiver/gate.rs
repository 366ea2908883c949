//! The middleware in front of a webhook's handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use adcp_a2a_security::{Message, Profile, Reason, SignatureError, Verifier, sha256};
use adcp_a2a_store::{DatabaseError, Receipt, Store, after, now};
use adcp_a2a_wire::A2A_JSON;
use adcp_types::TaskStatus;
use axum::Json;
use axum::body::Body;
use axum::extract::{OriginalUri, Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::Value;
use tokio::time::timeout;

use super::challenge::{Challenge, Judge, is_challenge};
use super::sender::{WebhookSender, identify};
use super::webhook::{Notification, is_a2a};
use crate::outbox::{PUSH_TOKEN_HEADER, RETRY_HORIZONS};

const JSON: &str = "application/json";
const BODY_TIME: Duration = Duration::from_secs(30);
/// A handler is stopped after this long, so that it never runs beside its own retry.
const HANDLER_TIME: Duration = Duration::from_secs(120);
/// After this, an event whose replica died may be handled again.
const LEASE: Duration = HANDLER_TIME.saturating_add(Duration::from_secs(30));
const PURGE_INTERVAL: Duration = Duration::from_secs(60);
const PURGE_BATCH: usize = 1000;

pub(super) struct Gate {
    pub(super) public_url: String,
    pub(super) store: Store,
    pub(super) senders: Vec<WebhookSender>,
    pub(super) judge: Option<Judge>,
    pub(super) verifier: Verifier,
    pub(super) body_bytes: usize,
    pub(super) next_purge: AtomicI64,
}

enum Verified {
    Event(Notification),
    Challenge(Challenge),
}

/// Why a request doesn't reach the handler.
enum Stop {
    Status(StatusCode, &'static str),
    Signature(SignatureError),
    /// Any sender retries after a 503, but none after a refused signature.
    TryAgain(&'static str),
}

pub(super) async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let body = match gate.read(body).await {
        Ok(body) => body,
        Err(stop) => return stop.into_response(),
    };
    // Spawned, so that a sender that hangs up can't leave an event claimed or half handled.
    let handling = tokio::spawn(async move { gate.handle(head, body, next).await.into_response() });
    handling
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

impl Gate {
    async fn read(&self, body: Body) -> Result<Bytes, Stop> {
        match timeout(BODY_TIME, Limited::new(body, self.body_bytes).collect()).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Stop::Status(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the body is too large (limit body_bytes)",
            )),
            Ok(Err(_)) => Err(Stop::Status(
                StatusCode::BAD_REQUEST,
                "the body was cut short",
            )),
            Err(_) => Err(Stop::Status(
                StatusCode::REQUEST_TIMEOUT,
                "the body took too long to arrive",
            )),
        }
    }

    async fn handle(&self, mut head: Parts, body: Bytes, next: Next) -> Result<Response, Stop> {
        let verified = self.verify(&head, &body).await?;
        self.purge_now_and_then();
        let notification = match verified {
            Verified::Event(notification) => notification,
            Verified::Challenge(challenge) => return self.answer(challenge).await,
        };

        let (sender, key, hash) = identity(&notification)?;
        // The longest horizon that any sender may declare.
        match self
            .store
            .claim_receipt(&sender, &key, &hash, LEASE, *RETRY_HORIZONS.end())
            .await?
        {
            Receipt::Claimed => {}
            Receipt::Finished => return Ok(StatusCode::OK.into_response()),
            Receipt::InProgress => return Err(Stop::TryAgain("this event is being handled")),
            Receipt::Changed => {
                return Err(Stop::Status(
                    StatusCode::CONFLICT,
                    "this idempotency_key came with another body",
                ));
            }
        }

        head.extensions.insert(notification);
        // A task of its own turns a panic into an error, after which the claim is released.
        let handler = tokio::spawn(timeout(
            HANDLER_TIME,
            next.run(Request::from_parts(head, body.into())),
        ));
        let response = match handler.await {
            Ok(Ok(response)) => response,
            _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        };
        if !response.status().is_success() {
            self.store.release_receipt(&sender, &key).await?;
        } else if let Err(error) = self.store.finish_receipt(&sender, &key).await {
            // The 2xx ends delivery; a 503 here would have the event handled twice.
            tracing::error!(%error, "could not record that a webhook was handled");
        }
        Ok(response)
    }

    async fn answer(&self, challenge: Challenge) -> Result<Response, Stop> {
        let echo = challenge.echo();
        if let Some(Judge(is_expected)) = &self.judge
            && timeout(HANDLER_TIME, is_expected(challenge)).await == Ok(true)
        {
            return Ok(Json(echo).into_response());
        }
        let problem = "no such registration is pending here";
        Err(Stop::Status(StatusCode::FORBIDDEN, problem))
    }

    async fn verify(&self, head: &Parts, body: &[u8]) -> Result<Verified, Stop> {
        let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
        let media_type = header(CONTENT_TYPE.as_str()).and_then(|value| value.split(';').next());
        let is_media_type = |wanted| {
            media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case(wanted))
        };
        let wrong_media_type = Stop::Status(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the Content-Type must be application/json",
        );
        if !is_media_type(JSON) && !is_media_type(A2A_JSON) {
            return Err(wrong_media_type);
        }

        let uri = head
            .extensions
            .get::<OriginalUri>()
            .map_or(&head.uri, |original| &original.0);
        let url = format!(
            "{}{}",
            self.public_url,
            uri.path_and_query().map_or("/", |rest| rest.as_str())
        );
        let message = Message {
            method: head.method.as_str(),
            url: &url,
            headers: &head.headers,
            body,
        };
        let sender = identify(&self.senders, &self.verifier, &message).await?;

        let payload = serde_json::from_slice(body).ok().filter(Value::is_object);
        let payload = payload.ok_or(Stop::Status(
            StatusCode::BAD_REQUEST,
            "the body must be a JSON object",
        ))?;
        if is_challenge(&payload) {
            if !message.is_signed() {
                return Err(SignatureError::new(Profile::Webhook, Reason::ModeMismatch).into());
            }
            let invalid = Stop::Status(StatusCode::BAD_REQUEST, "the challenge breaks its schema");
            let challenge = Challenge::new(sender.name.clone(), url, payload);
            return challenge.map(Verified::Challenge).ok_or(invalid);
        }
        let payload = without_task(payload);
        let token = match is_a2a(&payload) {
            true => header(PUSH_TOKEN_HEADER),
            false if is_media_type(JSON) => payload["token"].as_str(),
            false => return Err(wrong_media_type),
        };
        let notification =
            Notification::new(sender.name.clone(), token.map(str::to_owned), payload);
        if sender
            .token
            .as_ref()
            .is_some_and(|expected| !notification.has_token(expected))
        {
            return Err(Stop::Status(
                StatusCode::FORBIDDEN,
                "the token is not the one registered",
            ));
        }
        Ok(Verified::Event(notification))
    }

    /// A buyer runs no server that would remove expired nonces and receipts.
    fn purge_now_and_then(&self) {
        let reschedule = |due: i64| (due <= now()).then(|| after(PURGE_INTERVAL));
        if self
            .next_purge
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, reschedule)
            .is_ok()
        {
            let store = self.store.clone();
            tokio::spawn(async move {
                while store
                    .purge(now(), PURGE_BATCH)
                    .await
                    .is_ok_and(|purged| purged > 0)
                {}
            });
        }
    }
}

/// AdCP's payload, where an agent has wrapped it in a Task for a caller on A2A 0.3.
fn without_task(mut body: Value) -> Value {
    let is_task = body["kind"] == "task";
    match body.pointer_mut("/artifacts/0/parts/0/data") {
        Some(data)
            if is_task && data["task_type"].is_string() && data["idempotency_key"].is_string() =>
        {
            data.take()
        }
        _ => body,
    }
}

/// The sender, key and hash under which an event is remembered. Spellings of one body hash alike.
fn identity(notification: &Notification) -> Result<(String, String, Vec<u8>), Stop> {
    let malformed = |problem| Stop::Status(StatusCode::BAD_REQUEST, problem);
    let payload = notification.payload();
    let hash = sha256(
        &serde_json_canonicalizer::to_vec(payload)
            .map_err(|_| malformed("the body has no canonical form"))?,
    );
    let key = match payload["idempotency_key"].as_str() {
        Some(key) if !key.is_empty() => key.to_owned(),
        // An A2A push has no key, but a retry repeats its body.
        _ if is_a2a(payload) => STANDARD.encode(&hash),
        _ => return Err(malformed("the body needs an idempotency_key")),
    };
    let has_status = payload["status"]
        .as_str()
        .is_some_and(|text| text.parse::<TaskStatus>().is_ok());
    if payload.get("task_type").is_some() && !has_status {
        return Err(malformed(
            "the status must be one of a task's, such as completed",
        ));
    }
    Ok((notification.sender().to_owned(), key, hash))
}

impl From<SignatureError> for Stop {
    fn from(error: SignatureError) -> Self {
        tracing::warn!(%error, "did not accept a webhook");
        if error.reason().is_undecided() {
            Self::TryAgain("the signature can't be checked just now")
        } else {
            Self::Signature(error)
        }
    }
}

impl From<DatabaseError> for Stop {
    fn from(error: DatabaseError) -> Self {
        tracing::error!(%error, "could not record a webhook");
        Self::TryAgain("the receiver's storage is unavailable")
    }
}

impl IntoResponse for Stop {
    fn into_response(self) -> Response {
        match self {
            Self::Status(status, problem) => (status, problem).into_response(),
            Self::Signature(error) => (
                StatusCode::UNAUTHORIZED,
                [(WWW_AUTHENTICATE, error.challenge())],
                error.to_string(),
            )
                .into_response(),
            Self::TryAgain(problem) => (
                StatusCode::SERVICE_UNAVAILABLE,
                [(RETRY_AFTER, "1")],
                problem,
            )
                .into_response(),
        }
    }
}
