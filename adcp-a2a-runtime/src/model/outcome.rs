//! A response, before and after it is checked.

use std::fmt;

use adcp_types::validation::Document;
use adcp_types::{AdcpError, Payload, TaskStatus};
use bytes::Bytes;
use serde_json::Value;

use super::assembly::Assembly;
use super::memory::Hold;

/// A response before its envelope.
#[doc(hidden)]
#[derive(Debug)]
pub enum Body {
    Typed(Box<dyn Payload>),
    Assembled(Assembly),
    Json(Value),
}

impl Body {
    pub(crate) fn to_document(&self) -> Document<'_> {
        match self {
            Self::Typed(payload) => payload.to_document(),
            Self::Assembled(assembly) => assembly.to_document(),
            Self::Json(value) => Document::from_value(value),
        }
    }

    pub(crate) fn into_value(self) -> Value {
        match self {
            Self::Typed(payload) => payload.to_json(),
            Self::Assembled(assembly) => assembly.to_document().to_value(),
            Self::Json(value) => value,
        }
    }
}

/// The checked answer to a call, as a hook sees it.
pub struct Outcome {
    pub(crate) kind: OutcomeKind,
    /// The whole AdCP response.
    pub(crate) json: Bytes,
    pub(crate) is_replay: bool,
    /// Counts the response until it has been stored and handed to its transport.
    pub(crate) memory: Hold,
}

#[derive(Debug)]
pub(crate) enum OutcomeKind {
    Completed,
    Submitted { task_id: String },
    InputRequired,
    Failed(AdcpError),
}

impl Outcome {
    pub(crate) fn new(kind: OutcomeKind, json: Bytes) -> Self {
        Self {
            kind,
            json,
            is_replay: false,
            memory: Hold::default(),
        }
    }

    /// Whether nothing follows from it: neither submitted work nor a continuation.
    pub(crate) fn is_final(&self) -> bool {
        matches!(self.kind, OutcomeKind::Completed | OutcomeKind::Failed(_))
    }

    /// `completed`, `submitted`, `input-required` or `failed`.
    pub fn status(&self) -> &'static str {
        let status = match self.kind {
            OutcomeKind::Completed => TaskStatus::Completed,
            OutcomeKind::Submitted { .. } => TaskStatus::Submitted,
            OutcomeKind::InputRequired => TaskStatus::InputRequired,
            OutcomeKind::Failed(_) => TaskStatus::Failed,
        };
        status.as_str()
    }

    /// Whether this is the stored answer to an earlier call with the same idempotency key.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// The response as the caller gets it.
    pub fn json(&self) -> &[u8] {
        &self.json
    }
}

impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcome")
            .field("kind", &self.kind)
            .finish_non_exhaustive()
    }
}
