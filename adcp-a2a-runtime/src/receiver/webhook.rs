//! The extractors that give a handler its event.

use std::fmt;
use std::sync::Arc;

use adcp_a2a_security::hmac::secrets_match;
use adcp_a2a_wire::extract;
use adcp_types::validation::{Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Payload, Release, Task, TaskStatus};
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use crate::contract::release_named;

/// Any verified event: an AdCP webhook or an A2A push. An axum extractor for routes behind a
/// [`WebhookReceiver`](super::WebhookReceiver).
#[derive(Clone)]
pub struct Notification(Arc<Verified>);

struct Verified {
    sender: String,
    token: Option<String>,
    payload: Value,
}

/// A verified webhook about submitted work of the task `T`. An axum extractor for routes behind a
/// [`WebhookReceiver`](super::WebhookReceiver); it answers 400 to any other event.
#[derive(Debug)]
#[non_exhaustive]
pub struct Webhook<T: Task> {
    /// The `operation_id` of the registration, or the `task_id` if it had none.
    pub operation_id: String,
    /// The `task_id` of the Submitted answer.
    pub task_id: String,
    /// What has happened.
    pub event: WebhookEvent<T>,
    /// The sender, the token and the whole body.
    pub notification: Notification,
}

/// What has happened to submitted work. Events may arrive in any order; all but `Open` are final.
#[derive(Debug)]
#[non_exhaustive]
pub enum WebhookEvent<T: Task> {
    /// It has succeeded, with this response, which is valid against the task's schema.
    Completed(T::Response),
    /// It has succeeded, but the sender left the response out: poll for it.
    CompletedWithoutResult,
    /// It has failed.
    Failed(AdcpError),
    /// It was declined. [`Notification::data`] may say why.
    Rejected,
    /// It was canceled.
    Canceled,
    /// It goes on. [`Notification::data`] has its progress or its question.
    Open {
        /// Such as `working` or `input-required`.
        status: String,
    },
}

/// Why an extractor refused a request.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct WebhookRejection {
    status: StatusCode,
    problem: String,
}

impl Notification {
    pub(super) fn new(sender: String, token: Option<String>, payload: Value) -> Self {
        Self(Arc::new(Verified {
            sender,
            token,
            payload,
        }))
    }

    /// The name of the [`WebhookSender`](super::WebhookSender) that it came from. Check that the
    /// operation is one that you started with this sender.
    pub fn sender(&self) -> &str {
        &self.0.sender
    }

    /// The whole body.
    pub fn payload(&self) -> &Value {
        &self.0.payload
    }

    /// The AdCP data in it: a result, an error, progress or a question.
    pub fn data(&self) -> Option<&Value> {
        Self::data_of(self.payload())
    }

    /// The AdCP data in a body that you have verified yourself, or stored earlier.
    pub fn data_of(payload: &Value) -> Option<&Value> {
        if is_a2a(payload) {
            extract::data(payload).ok().flatten()
        } else {
            payload.get("result").filter(|result| !result.is_null())
        }
    }

    /// Whether it carries this registration's `token`, compared in constant time.
    pub fn has_token(&self, token: &str) -> bool {
        self.0
            .token
            .as_ref()
            .is_some_and(|given| secrets_match(token, given))
    }

    /// Reads it as a webhook of the task `T`: for a route that receives several tasks' webhooks.
    pub fn to_webhook<T: Task>(&self) -> Result<Webhook<T>, WebhookRejection> {
        let text = |member: &str| {
            let text = self.payload()[member].as_str().map(str::to_owned);
            text.ok_or_else(|| {
                WebhookRejection::invalid(format!("a task's webhook needs a string `{member}`"))
            })
        };
        if text("task_type")? != T::INFO.name {
            return Err(WebhookRejection::invalid(format!(
                "this route takes webhooks of {}",
                T::INFO.name
            )));
        }
        text("timestamp")?;
        let status = text("status")?;
        let event = match (status.parse(), self.data()) {
            (Ok(TaskStatus::Completed), Some(result)) => {
                WebhookEvent::Completed(decode::<T>(result.clone())?)
            }
            (Ok(TaskStatus::Completed), None) => WebhookEvent::CompletedWithoutResult,
            (Ok(TaskStatus::Rejected), _) => WebhookEvent::Rejected,
            (Ok(TaskStatus::Failed), result) => WebhookEvent::Failed(failure(result)),
            (Ok(TaskStatus::Canceled), _) => WebhookEvent::Canceled,
            _ => WebhookEvent::Open { status },
        };
        Ok(Webhook {
            operation_id: text("operation_id").or_else(|_| text("task_id"))?,
            task_id: text("task_id")?,
            event,
            notification: self.clone(),
        })
    }
}

/// Tells an A2A Task or event, bare or wrapped, from AdCP's own envelope.
pub(super) fn is_a2a(payload: &Value) -> bool {
    let is_wrapped = ["task", "message", "statusUpdate", "artifactUpdate"]
        .iter()
        .any(|key| payload[key].is_object());
    payload.get("idempotency_key").is_none() && (is_wrapped || payload["status"].is_object())
}

fn decode<T: Task>(mut result: Value) -> Result<T::Response, WebhookRejection> {
    let named = result["adcp_version"].as_str().and_then(release_named);
    let schema = Schema::of(
        named.unwrap_or(Release::LATEST),
        T::INFO.name,
        Kind::Response,
    )
    .ok_or_else(|| {
        WebhookRejection::invalid(format!("the result's AdCP release has no {}", T::INFO.name))
    })?;
    // Senders often state the status in the envelope alone.
    let completed = Value::from("completed");
    if let Some(members) = result
        .as_object_mut()
        .filter(|_| schema.admits("status", &completed))
    {
        members.entry("status").or_insert(completed);
    }
    let invalid = |problem: &dyn fmt::Display| {
        WebhookRejection::invalid(format!("the result is not valid: {problem}"))
    };
    schema
        .validate(&result)
        .map_err(|issues| invalid(&issues))?;
    T::Response::from_json(&result).map_err(|issue| invalid(&issue))
}

fn failure(result: Option<&Value>) -> AdcpError {
    let error = result
        .and_then(extract::error)
        .as_ref()
        .and_then(AdcpError::from_json);
    error.unwrap_or_else(|| {
        AdcpError::new(
            ErrorCode::from("UNKNOWN"),
            "the task failed, and the webhook doesn't say why",
        )
        .with_recovery(adcp_types::Recovery::Terminal)
    })
}

impl<S: Sync> FromRequestParts<S> for Notification {
    type Rejection = WebhookRejection;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, WebhookRejection> {
        head.extensions
            .get()
            .cloned()
            .ok_or_else(|| WebhookRejection {
                status: StatusCode::INTERNAL_SERVER_ERROR,
                problem: "this route is not behind WebhookReceiver::protect".to_owned(),
            })
    }
}

impl<S: Sync, T: Task> FromRequestParts<S> for Webhook<T> {
    type Rejection = WebhookRejection;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, WebhookRejection> {
        Notification::from_request_parts(head, state)
            .await?
            .to_webhook()
    }
}

impl WebhookRejection {
    pub(super) fn invalid(problem: String) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            problem,
        }
    }
}

impl IntoResponse for WebhookRejection {
    fn into_response(self) -> Response {
        tracing::warn!(problem = ?self.problem, "could not read a webhook");
        (self.status, self.problem).into_response()
    }
}

impl fmt::Debug for Notification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The body holds the token.
        f.debug_struct("Notification")
            .field("sender", &self.sender())
            .finish_non_exhaustive()
    }
}
