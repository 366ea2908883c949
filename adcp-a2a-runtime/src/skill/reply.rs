//! The answers that a handler can give besides its task's response.

use std::fmt;
use std::marker::PhantomData;

use adcp_types::tasks::FinalArm;
use adcp_types::{CanAskForInput, CanSubmit, Payload, Task};

use super::assembled::Assembled;
use crate::engine::Submitted;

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

impl<T> InputRequired<T> {
    /// Asks for input, with the task's own account of what is needed.
    pub fn new<Question: Payload>(question: Question) -> Self
    where
        T: CanAskForInput<InputRequired = Question>,
    {
        Self {
            question: Box::new(question),
            task: PhantomData,
        }
    }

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
    /// The work is done, and its response holds values that were checked beforehand.
    #[non_exhaustive]
    Assembled {
        /// The task's response.
        response: Assembled<T::Response>,
    },
}

impl<T: Task> Reply<T> {
    /// The task's response, if the work is done.
    pub fn into_response(self) -> Option<T::Response> {
        match self {
            Self::Completed { response } => Some(response),
            Self::Assembled { response } => response.into_plain().ok(),
            Self::Submitted { .. } | Self::InputRequired { .. } => None,
        }
    }
}

/// Converts the task's response or an arm of it, a [`Submitted`] or an [`InputRequired`]. The
/// response's own Submitted arm doesn't convert, since no work would stand behind its `task_id`.
impl<T: Task, A: Arm<Sorted: ArmOf<T, T::Response>>> From<A> for Reply<T> {
    fn from(answer: A) -> Self {
        answer.sorted().into_reply()
    }
}

/// Keeps the conversion apart from that of a `Reply` into itself. There is one conversion and not
/// three so that the compiler shows why it fails, where it would otherwise list the alternatives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an answer to a task",
    label = "expected the task's response, a `Submitted` or an `InputRequired`"
)]
pub trait Arm {
    /// The answer as a type that only one impl of [`ArmOf`] can be for.
    type Sorted;

    /// Wraps a payload, and leaves any other answer as it is.
    fn sorted(self) -> Self::Sorted;
}

/// A payload that should end the call.
#[derive(Debug)]
pub struct Final<R>(R);

#[diagnostic::do_not_recommend]
impl<R: Payload> Arm for R {
    type Sorted = Final<R>;

    fn sorted(self) -> Final<R> {
        Final(self)
    }
}

#[diagnostic::do_not_recommend]
impl<R> Arm for Assembled<R> {
    type Sorted = Self;

    fn sorted(self) -> Self {
        self
    }
}

impl<T> Arm for Submitted<T> {
    type Sorted = Self;

    fn sorted(self) -> Self {
        self
    }
}

impl<T> Arm for InputRequired<T> {
    type Sorted = Self;

    fn sorted(self) -> Self {
        self
    }
}

/// An answer to the task `T`, whose response is `Response`.
pub trait ArmOf<T: Task, Response> {
    /// Wraps the answer.
    fn into_reply(self) -> Reply<T>;
}

impl<T: Task<Response = Response>, Response, R: ResponseOrArm<Response>> ArmOf<T, Response>
    for Final<R>
{
    fn into_reply(self) -> Reply<T> {
        let response = self.0.into();
        Reply::Completed { response }
    }
}

impl<T: Task<Response = Response>, Response> ArmOf<T, Response> for Assembled<Response> {
    fn into_reply(self) -> Reply<T> {
        Reply::Assembled { response: self }
    }
}

impl<T: Task + MaySubmit<Response>, Response> ArmOf<T, Response> for Submitted<T> {
    fn into_reply(self) -> Reply<T> {
        Reply::Submitted { submitted: self }
    }
}

// Only a task that can ask for input can make one.
impl<T: Task, Response> ArmOf<T, Response> for InputRequired<T> {
    fn into_reply(self) -> Reply<T> {
        Reply::InputRequired { question: self }
    }
}

impl<T: Task> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Completed { response } => response.fmt(f),
            Self::Assembled { response } => response.fmt(f),
            Self::Submitted { submitted } => submitted.fmt(f),
            Self::InputRequired { question } => question.fmt(f),
        }
    }
}

/// [`CanSubmit`], with an error that says what to return instead.
#[diagnostic::on_unimplemented(
    message = "the task `{Self}` cannot answer Submitted",
    label = "answer with a `{Response}` instead",
    note = "AdCP gives this task no Submitted answer, so its skill must finish within the call"
)]
pub trait MaySubmit<Response> {}

#[diagnostic::do_not_recommend]
impl<T: CanSubmit, Response> MaySubmit<Response> for T {}

/// [`FinalArm`], with an error that doesn't list the arms of every other task.
pub trait ResponseOrArm<Response>: Into<Response> {}

#[diagnostic::do_not_recommend]
impl<R: FinalArm<Response>, Response> ResponseOrArm<Response> for R {}
