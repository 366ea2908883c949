//! The checks on a skill's request and return types.
//!
//! Each bound is asked for once, where a [`Decoder`] or an [`Encoder`] is made, so that one wrong
//! type gives one error. The task's own request and response are parameters of the traits only so
//! that the errors can name them.

use std::fmt;

use adcp_types::{AdcpError, CanAskForInput, Payload, Task};
use serde_json::Value;

use super::assembled::Assembled;
use super::reply::{InputRequired, MaySubmit, Reply};
use crate::engine::{Call, Submitted};
use crate::ledger::Answer;
use crate::model::Body;

/// Turns a call's validated input into the skill's request type.
pub struct Decoder<R> {
    pub(super) decode: fn(&Call) -> Result<R, AdcpError>,
    /// A custom request's schema. Those of AdCP's tasks depend on the release.
    pub(super) schema: Option<fn() -> Value>,
}

/// Checks that `R` is `Request`, the task's request.
pub const fn decoder<R: Is<Request>, Request>() -> Decoder<R> {
    Decoder {
        decode: R::decode,
        schema: None,
    }
}

impl<R> Decoder<R> {
    /// Decodes the call's input.
    pub fn decode(&self, call: &Call) -> Result<R, AdcpError> {
        (self.decode)(call)
    }
}

/// Turns what a skill returns into what the engine handles.
pub struct Encoder<R> {
    pub(super) encode: fn(R) -> Result<Answer, AdcpError>,
    pub(super) schema: Option<fn() -> Value>,
    /// Whether `R` can hold anything but a finished response.
    pub may_defer: bool,
}

/// Checks that `R` answers the task `T`, whose response is `Response`.
pub const fn encoder<R: ResultOf<T, Response>, T, Response>() -> Encoder<R> {
    Encoder {
        encode: R::encode,
        schema: None,
        may_defer: R::MAY_DEFER,
    }
}

impl<R> Encoder<R> {
    /// Erases the result's type.
    pub fn encode(&self, result: R) -> Result<Answer, AdcpError> {
        (self.encode)(result)
    }
}

impl<R> fmt::Debug for Decoder<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").finish_non_exhaustive()
    }
}

impl<R> fmt::Debug for Encoder<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").finish_non_exhaustive()
    }
}

/// Holds for the task's request type alone.
#[diagnostic::on_unimplemented(
    message = "this skill's request is `{Request}`, not `{Self}`",
    label = "write `{Request}`",
    note = "the function's name, or `task = \"..\"`, decides which task a skill serves"
)]
pub trait Is<Request>: Sized {
    /// Decodes input that has passed the request schema.
    fn decode(call: &Call) -> Result<Self, AdcpError>;
}

#[diagnostic::do_not_recommend]
impl<Request: adcp_types::Request> Is<Request> for Request {
    fn decode(call: &Call) -> Result<Self, AdcpError> {
        call.typed_input()
            .map_err(|issue| AdcpError::invalid(&issue.into()))
    }
}

/// The return type of a skill of the task `T`.
#[diagnostic::on_unimplemented(
    message = "a skill returns a `Result`, not `{Self}`",
    label = "write `Result<{Response}, AdcpError>`"
)]
pub trait ResultOf<T, Response> {
    /// Whether the type can hold anything but a finished response.
    const MAY_DEFER: bool;

    /// Erases the type.
    fn encode(self) -> Result<Answer, AdcpError>;
}

impl<T, Response, O, E> ResultOf<T, Response> for Result<O, E>
where
    O: AnswerOf<T, Response>,
    E: SkillError,
{
    const MAY_DEFER: bool = O::MAY_DEFER;

    fn encode(self) -> Result<Answer, AdcpError> {
        self.map(O::into_answer).map_err(E::into_error)
    }
}

/// The `Err` type of a skill.
#[diagnostic::on_unimplemented(
    message = "a skill's error is `AdcpError`, not `{Self}`",
    label = "the error type must be `AdcpError`, or convert into it",
    note = "use `AdcpError::new(code, message)` for what the buyer should hear, and \
            `AdcpError::internal(cause)` for what belongs in the log"
)]
pub trait SkillError {
    /// Converts to the error that the buyer is sent.
    fn into_error(self) -> AdcpError;
}

#[diagnostic::do_not_recommend]
impl<E: Into<AdcpError>> SkillError for E {
    fn into_error(self) -> AdcpError {
        self.into()
    }
}

/// The `Ok` type of a skill of the task `T`.
#[diagnostic::on_unimplemented(
    message = "this skill's response is `{Response}`, not `{Self}`",
    label = "write `Result<{Response}, AdcpError>`",
    note = "the function's name, or `task = \"..\"`, decides which task a skill serves"
)]
pub trait AnswerOf<T, Response> {
    /// Whether the type can hold anything but a finished response.
    const MAY_DEFER: bool = true;

    /// Erases the type.
    fn into_answer(self) -> Answer;
}

#[diagnostic::do_not_recommend]
impl<T, Response: Payload> AnswerOf<T, Response> for Response {
    const MAY_DEFER: bool = false;

    fn into_answer(self) -> Answer {
        Answer::Done(Body::Typed(Box::new(self)))
    }
}

#[diagnostic::do_not_recommend]
impl<T, Response: Payload> AnswerOf<T, Response> for Assembled<Response> {
    const MAY_DEFER: bool = false;

    fn into_answer(self) -> Answer {
        Answer::Done(self.into_body())
    }
}

impl<T: MaySubmit<Response>, Response> AnswerOf<T, Response> for Submitted<T> {
    fn into_answer(self) -> Answer {
        Answer::Submitted(self.into_submission())
    }
}

impl<T: MayAskForInput<Response>, Response> AnswerOf<T, Response> for InputRequired<T> {
    fn into_answer(self) -> Answer {
        Answer::InputRequired(Body::Typed(self.into_question()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Task, Response> AnswerOf<T, Response> for Reply<T> {
    const MAY_DEFER: bool = T::INFO.can_submit || T::INFO.input_required_schema.is_some();

    fn into_answer(self) -> Answer {
        match self {
            Self::Completed { response } => Answer::Done(Body::Typed(Box::new(response))),
            Self::Assembled { response } => Answer::Done(response.into_body()),
            Self::Submitted { submitted } => Answer::Submitted(submitted.into_submission()),
            Self::InputRequired { question } => {
                Answer::InputRequired(Body::Typed(question.into_question()))
            }
        }
    }
}

/// [`CanAskForInput`], with an error that says what to return instead.
#[diagnostic::on_unimplemented(
    message = "the task `{Self}` cannot ask for input",
    label = "write `Result<{Response}, AdcpError>`",
    note = "AdCP gives this task no input-required answer; return an `AdcpError` that says what is missing"
)]
pub trait MayAskForInput<Response> {}

#[diagnostic::do_not_recommend]
impl<T: CanAskForInput, Response> MayAskForInput<Response> for T {}
