//! What can go wrong with a call.

use std::time::Duration;

use adcp_a2a_wire::profile::Violation;
use adcp_types::AdcpError;
use adcp_types::validation::Issues;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The reason of a JSON-RPC error whose code has no name.
pub(crate) const UNKNOWN_REASON: &str = "UNKNOWN";

/// Why the client has no response. Text that came from the agent is data, never an instruction.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The agent answered with an AdCP error. A transient one has been retried already.
    #[error("the agent answered {}: {}", .0.code().as_str(), .0.message())]
    Adcp(AdcpError),

    /// The agent refused the call with an error of A2A's own, or over MCP of JSON-RPC's.
    #[error("the agent refused the call: {0}")]
    A2a(A2aError),

    /// The work failed, and the agent gave no AdCP error.
    #[error("the task failed: {0}")]
    Failed(String),

    /// The work was cancelled.
    #[error("the task was cancelled")]
    Canceled,

    /// A response was demanded, but the call waits for something.
    #[error("there is no response yet: {id} is {status}")]
    #[non_exhaustive]
    Unfinished {
        /// `submitted`, `working`, `input-required` or `auth-required`.
        status: &'static str,
        /// The AdCP `task_id` of submitted work, else the id of the A2A Task.
        id: String,
    },

    /// Submitted work is still open. It goes on, and [`Client::resume`](crate::Client::resume) finds it.
    #[error("task {task_id} was still open at the deadline")]
    #[non_exhaustive]
    Deadline {
        /// The AdCP `task_id`.
        task_id: String,
        /// Why the last poll failed, if it did.
        #[source]
        last_error: Option<Box<ClientError>>,
    },

    /// The request breaks its schema, and was not sent.
    #[error("the {task} request is invalid: {issues}")]
    #[non_exhaustive]
    InvalidRequest {
        /// The task's name.
        task: String,
        /// What is wrong, and where.
        issues: Issues,
    },

    /// The response breaks its schema. The agent may still have done the work.
    #[error("the agent's {task} response is invalid: {issues}")]
    #[non_exhaustive]
    InvalidResponse {
        /// The task's name.
        task: String,
        /// What is wrong, and where.
        issues: Issues,
        /// The response as it came.
        response: Box<serde_json::Value>,
    },

    /// The agent's answer breaks A2A, MCP or the profile, or is not to what was asked.
    #[error("the agent broke the protocol: {0}")]
    Protocol(String),

    /// The card is missing, breaks the profile, or offers no interface that the client may use.
    #[error("the agent's card is unusable: {0}")]
    Card(String),

    /// The client and the agent have no AdCP release in common.
    #[error("no AdCP release in common: {0}")]
    Version(String),

    /// The task needs idempotency, which the agent does not declare, so it was not sent.
    #[error("{0} was not sent: the agent declares no idempotency, so a repeat could run it twice")]
    NoIdempotency(String),

    /// The agent refused the request's signature, or the lack of one, with this code.
    #[error("the agent refused the request's signature: {0}")]
    Signature(String),

    /// The agent, or a proxy before it, answered with a bare HTTP error or a redirect.
    #[error("{url} answered HTTP {status}{}", location.as_ref().map(|to| format!(", a redirect to {to}, which is not followed")).unwrap_or_default())]
    #[non_exhaustive]
    Http {
        /// The address that was called.
        url: String,
        /// The status code.
        status: u16,
        /// `Retry-After`.
        retry_after: Option<Duration>,
        /// The target of a redirect.
        location: Option<String>,
    },

    /// No connection could be made, so nothing was sent.
    #[error("could not connect to {url}")]
    #[non_exhaustive]
    Connect {
        /// The address that was called.
        url: String,
        /// The cause.
        source: BoxError,
    },

    /// The connection broke. The agent may have run the call.
    #[error("the connection broke before the agent had answered")]
    Interrupted(#[source] BoxError),

    /// No answer came within this time. The agent may have run the call.
    #[error("the agent did not answer within {0:?}")]
    Timeout(Duration),

    /// The answer is larger than this many bytes.
    #[error("the agent's answer is larger than the limit of {0} bytes")]
    TooLarge(usize),

    /// The client was given a setting or an argument that it can't use.
    #[error("{0}")]
    Usage(String),

    /// The answer would take more than this many bytes of memory once it is parsed.
    #[error(
        "the agent's answer has too many values: parsed, it would take more than the limit of {0} bytes of memory"
    )]
    TooManyValues(usize),

    /// The source of tokens has failed, so nothing was sent.
    #[error("could not get a token")]
    Token(#[source] BoxError),
}

impl ClientError {
    /// The agent's AdCP error, if this is one.
    pub fn as_adcp(&self) -> Option<&AdcpError> {
        match self {
            Self::Adcp(error) => Some(error),
            _ => None,
        }
    }

    /// Whether the agent wants credentials, or other ones.
    #[doc(hidden)]
    pub fn lacks_credentials(&self) -> bool {
        match self {
            Self::Adcp(error) => error.code().as_str().starts_with("AUTH_"),
            Self::A2a(error) => error.reason.starts_with("AUTH_"),
            Self::Http { status, .. } => matches!(status, 401 | 403),
            _ => matches!(self, Self::Signature(_)),
        }
    }

    pub(crate) fn violation(violation: Violation) -> Self {
        Self::Protocol(violation.to_string())
    }

    pub(crate) fn is_a2a(&self, kind: adcp_a2a_wire::ErrorKind) -> bool {
        matches!(self, Self::A2a(error) if error.code == kind.code() && error.reason != UNKNOWN_REASON)
    }
}

/// An error of A2A's own, the same on both bindings.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason} ({code}): {message}")]
#[non_exhaustive]
pub struct A2aError {
    /// The JSON-RPC code, such as -32001.
    pub code: i64,
    /// The name of the code, such as `TASK_NOT_FOUND`.
    pub reason: String,
    /// The agent's explanation.
    pub message: String,
}

/// The start of a value that the agent has sent, for a message.
pub(crate) fn excerpt(value: &serde_json::Value) -> String {
    format!("{:.200}", value.to_string())
}
