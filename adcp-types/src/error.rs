//! The error that a handler returns and a client receives.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use adcp_schemas::Release;
use adcp_types_validate::{Issues, Schema};
use serde_json::{Map, Value};

use crate::{ErrorCode, ErrorObject, ErrorObjectIssue, Payload, Recovery};

/// Clients discard an error whose JSON is longer.
const MAX_JSON_BYTES: usize = 4096;
const MAX_CODE_CHARACTERS: usize = 64;
/// Each text's share when an error has to be shortened. An escape can make a byte six.
const SHORT_TEXT_BYTES: usize = 180;

/// A failure in AdCP's terms: a code, a message for the caller, and how to recover.
///
/// ```
/// use adcp_types::{AdcpError, ErrorCode, Recovery};
///
/// let error = AdcpError::new(ErrorCode::BudgetTooLow, "the least is 5,000 USD")
///     .with_field("packages[0].budget");
/// assert_eq!(error.recovery(), Recovery::Correctable);
/// ```
#[derive(Clone)]
pub struct AdcpError(Box<Inner>);

#[derive(Clone)]
struct Inner {
    code: ErrorCode,
    wire: ErrorObject,
    cause: Option<Arc<dyn Error + Send + Sync>>,
}

impl AdcpError {
    /// An error with the recovery class that AdCP registers for `code`. The caller reads `message`.
    pub fn new(code: impl Into<ErrorCode>, message: impl Into<String>) -> Self {
        let code = code.into();
        let wire = ErrorObject::new(code.as_str(), message).with_recovery(code.recovery());
        Self(Box::new(Inner {
            code,
            wire,
            cause: None,
        }))
    }

    /// A fault of the agent's own. The caller gets a generic `SERVICE_UNAVAILABLE`; `cause` goes to
    /// the log alone.
    pub fn internal(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::new(
            ErrorCode::ServiceUnavailable,
            "The agent could not complete the request.",
        )
        .with_cause(cause)
    }

    /// `INVALID_REQUEST`, with the issues that validation found.
    pub fn invalid(issues: &Issues) -> Self {
        let Some(first) = issues.first() else {
            return Self::new(ErrorCode::InvalidRequest, "The request is invalid.");
        };
        let field = first.field();
        let subject = if field.is_empty() {
            "the request"
        } else {
            &field
        };
        let mut error = Self::new(
            ErrorCode::InvalidRequest,
            format!("{subject} {}", first.message()),
        );
        let listed = issues
            .iter()
            .map(|issue| ErrorObjectIssue::new(issue.pointer(), issue.message(), issue.keyword()));
        error.0.wire.issues = Some(listed.collect());
        error.0.wire.field = Some(field).filter(|field| !field.is_empty());
        error
    }

    /// Names the request's member at fault, such as `packages[0].budget`.
    #[must_use]
    pub fn with_field(mut self, field: impl Into<String>) -> Self {
        self.0.wire.field = Some(field.into());
        self
    }

    /// Says what the caller could do instead.
    #[must_use]
    pub fn with_suggestion(mut self, suggestion: impl Into<String>) -> Self {
        self.0.wire.suggestion = Some(suggestion.into());
        self
    }

    /// Says how long to wait before a retry. AdCP allows 1 to 3600 seconds; others are clamped.
    #[must_use]
    pub fn with_retry_after(mut self, seconds: u64) -> Self {
        self.0.wire.retry_after = Some(seconds.clamp(1, 3600) as f64);
        self
    }

    /// Adds data for programs, whose shape depends on the code.
    #[must_use]
    pub fn with_details(mut self, details: Map<String, Value>) -> Self {
        self.0.wire.details = Some(details);
        self
    }

    /// Overrides the code's recovery class.
    #[must_use]
    pub fn with_recovery(mut self, recovery: Recovery) -> Self {
        self.0.wire.recovery = Some(recovery);
        self
    }

    /// Adds what went wrong underneath. It is logged, and never sent.
    #[must_use]
    pub fn with_cause(mut self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        self.0.cause = Some(cause.into().into());
        self
    }

    /// The error's code.
    pub fn code(&self) -> &ErrorCode {
        &self.0.code
    }

    /// The message for the caller.
    pub fn message(&self) -> &str {
        &self.0.wire.message
    }

    /// How to recover: as the error says, or else as its code implies.
    pub fn recovery(&self) -> Recovery {
        self.0
            .wire
            .recovery
            .unwrap_or_else(|| self.0.code.recovery())
    }

    /// The seconds to wait before a retry, rounded up and within 1 to 3600.
    pub fn retry_after(&self) -> Option<u64> {
        self.0
            .wire
            .retry_after
            .map(|seconds| (seconds.ceil() as u64).clamp(1, 3600))
    }

    /// The request's member at fault.
    pub fn field(&self) -> Option<&str> {
        self.0.wire.field.as_deref()
    }

    /// What the caller could do instead.
    pub fn suggestion(&self) -> Option<&str> {
        self.0.wire.suggestion.as_deref()
    }

    /// The ways in which the request breaks its schema.
    pub fn issues(&self) -> &[ErrorObjectIssue] {
        self.0.wire.issues.as_deref().unwrap_or_default()
    }

    /// Data for programs, whose shape depends on the code.
    pub fn details(&self) -> Option<&Map<String, Value>> {
        self.0.wire.details.as_ref()
    }

    /// What went wrong underneath.
    pub fn cause(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        self.0.cause.as_deref()
    }

    /// The error as it is sent: valid, and shortened to the 4096 bytes that clients read.
    pub fn to_json(&self) -> Value {
        ErrorObject::from(self.clone()).to_json()
    }

    /// Reads another agent's error as leniently as AdCP tells clients to. Only one without a usable
    /// code, or over 4096 bytes, is discarded.
    pub fn from_json(json: &Value) -> Option<Self> {
        let code = json.get("code")?.as_str()?;
        if !(1..=MAX_CODE_CHARACTERS).contains(&code.chars().count())
            || json.to_string().len() > MAX_JSON_BYTES
        {
            return None;
        }
        let mut readable = ErrorObject::new(code, "").to_json();
        for (name, member) in json.as_object()? {
            let mut alone = ErrorObject::new(code, "").to_json();
            alone[name] = member.clone();
            if ErrorObject::from_json(&alone).is_ok() {
                readable[name] = member.clone();
            } else if name == "recovery" && !member.is_null() {
                // A class from a later release may forbid a retry, so none is made.
                readable[name] = Recovery::Terminal.as_str().into();
            }
        }
        ErrorObject::from_json(&readable).ok().map(Self::from)
    }
}

impl From<ErrorObject> for AdcpError {
    fn from(wire: ErrorObject) -> Self {
        Self(Box::new(Inner {
            code: wire.code.as_str().into(),
            wire,
            cause: None,
        }))
    }
}

/// For a response's `errors`, which hold warnings and partial failures.
impl From<AdcpError> for ErrorObject {
    fn from(error: AdcpError) -> Self {
        let (recovery, retry_after) = (error.recovery(), error.retry_after());
        let mut wire = error.0.wire.with_recovery(recovery);
        wire.retry_after = retry_after.map(|seconds| seconds as f64);
        wire.code = match wire.code.as_str() {
            "" => ErrorCode::ServiceUnavailable.to_string(),
            code => code.chars().take(MAX_CODE_CHARACTERS).collect(),
        };
        let schema = Schema::file(Release::LATEST, "core/error.json");
        if schema.is_some_and(|schema| schema.check(&wire.to_document()).is_err()) {
            wire.buyer_reason = None;
        }
        shorten(&mut wire);
        wire
    }
}

/// Gives up the least useful parts first.
fn shorten(wire: &mut ErrorObject) {
    let length = |payload: &dyn Payload| {
        let mut json = Vec::new();
        payload.to_document().write(&mut json);
        json.len()
    };
    let mut excess = length(wire).saturating_sub(MAX_JSON_BYTES - 1);
    while excess > 0
        && let Some(issues) = wire.issues.as_mut().filter(|issues| issues.len() > 1)
    {
        excess = excess.saturating_sub(issues.pop().map_or(0, |issue| length(&issue) + 1));
    }
    let steps: [fn(&mut ErrorObject); 5] = [
        |wire| cut(&mut wire.message, MAX_JSON_BYTES / 4),
        |wire| wire.details = None,
        |wire| wire.issues = None,
        |wire| {
            let texts = [
                Some(&mut wire.message),
                wire.field.as_mut(),
                wire.suggestion.as_mut(),
            ];
            texts
                .into_iter()
                .flatten()
                .for_each(|text| cut(text, SHORT_TEXT_BYTES));
        },
        |wire| {
            (wire.buyer_reason, wire.sdk_id) = (None, None);
            wire.extra.clear();
        },
    ];
    for step in steps {
        if length(wire) < MAX_JSON_BYTES {
            return;
        }
        step(wire);
    }
}

fn cut(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
}

impl PartialEq for AdcpError {
    fn eq(&self, other: &Self) -> bool {
        self.0.wire == other.0.wire
    }
}

impl fmt::Display for AdcpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl fmt::Debug for AdcpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("AdcpError");
        tuple.field(&self.0.wire);
        if let Some(cause) = &self.0.cause {
            tuple.field(cause);
        }
        tuple.finish()
    }
}

impl Error for AdcpError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause().map(|cause| cause as _)
    }
}
