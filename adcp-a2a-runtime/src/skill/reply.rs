//! The answers that a handler can give besides its task's response.

use std::fmt;
use std::marker::PhantomData;

use adcp_types::{CanAskForInput, CanSubmit, Payload, Task};

use crate::Submitted;

/// Pauses a call of the task `T` until the buyer sends a new request.
///
/// The A2A Task enters `TASK_STATE_INPUT_REQUIRED`. The buyer continues it with a whole request,
/// and the handler runs again from the start. Only tasks for which AdCP defines such an answer can
/// give one; for any other the handler doesn't compile.
#[must_use]
pub struct InputRequired<T> {
    question: Box<dyn Payload>,
    task: PhantomData<fn() -> T>,
}

impl<T: CanAskForInput> InputRequired<T> {
    /// Asks for input, with the task's own account of what is needed.
    pub fn new(question: T::InputRequired) -> Self {
        Self {
            question: Box::new(question),
            task: PhantomData,
        }
    }
}

impl<T> InputRequired<T> {
    /// What the buyer will be sent, for a unit test to look at.
    pub fn to_json(&self) -> serde_json::Value {
        self.question.to_json()
    }

    pub(crate) fn into_question(self) -> Box<dyn Payload> {
        self.question
    }
}

impl<T> fmt::Debug for InputRequired<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("InputRequired")
            .field(&self.question)
            .finish()
    }
}

/// Whichever answer a handler of the task `T` decides on. Make one with `.into()`.
///
/// A [`Submitted`] or an [`InputRequired`] converts only if the task has that answer.
#[non_exhaustive]
#[must_use]
pub enum Reply<T: Task> {
    /// The work is done, and this is its response.
    #[non_exhaustive]
    Completed {
        /// The task's response.
        response: T::Response,
    },
    /// The work goes on after the call.
    #[non_exhaustive]
    Submitted {
        /// The work's handle.
        submitted: Submitted<T>,
    },
    /// The buyer must send more.
    #[non_exhaustive]
    InputRequired {
        /// What is needed.
        question: InputRequired<T>,
    },
}

impl<T: Task> Reply<T> {
    /// The task's response, if the work is done.
    pub fn into_response(self) -> Option<T::Response> {
        match self {
            Self::Completed { response } => Some(response),
            Self::Submitted { .. } | Self::InputRequired { .. } => None,
        }
    }
}

impl<T: Task<Response = R>, R: Payload> From<R> for Reply<T> {
    fn from(response: R) -> Self {
        Self::Completed { response }
    }
}

impl<T: CanSubmit> From<Submitted<T>> for Reply<T> {
    fn from(submitted: Submitted<T>) -> Self {
        Self::Submitted { submitted }
    }
}

impl<T: CanAskForInput> From<InputRequired<T>> for Reply<T> {
    fn from(question: InputRequired<T>) -> Self {
        Self::InputRequired { question }
    }
}

impl<T: Task> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Completed { response } => response.fmt(f),
            Self::Submitted { submitted } => submitted.fmt(f),
            Self::InputRequired { question } => question.fmt(f),
        }
    }
}
