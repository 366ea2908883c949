use crate::{Payload, TaskInfo};

pub(crate) mod sealed {
    #[allow(unreachable_pub)]
    pub trait Task {}
}

/// An AdCP task, as a type that pairs its request with its response. All are in [`tasks`](crate::tasks).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an AdCP task",
    note = "the task markers are in `types::tasks`, such as `tasks::CreateMediaBuy`"
)]
pub trait Task: sealed::Task + Send + Sync + 'static {
    /// What AdCP's manifest says about the task.
    const INFO: &'static TaskInfo;
    /// What the buyer sends.
    type Request: Request<Task = Self>;
    /// What the agent answers.
    type Response: Payload + Clone;
}

/// A task's request, whose type decides the task and so the response.
#[diagnostic::on_unimplemented(message = "`{Self}` is not the request of an AdCP task")]
pub trait Request: Payload + Clone {
    /// The task that this requests.
    type Task: Task;

    /// The request's `context`, so that the runtime can parse it once, straight into its place.
    #[doc(hidden)]
    fn context_mut(&mut self) -> Option<&mut crate::codec::prelude::Map> {
        None
    }
}

/// A task that may answer Submitted, and finish later.
#[diagnostic::on_unimplemented(
    message = "the task `{Self}` cannot answer Submitted",
    label = "AdCP gives this task no Submitted arm"
)]
pub trait CanSubmit: Task {}

/// A task that may ask its caller for more input.
#[diagnostic::on_unimplemented(
    message = "the task `{Self}` cannot ask for input",
    label = "AdCP gives this task no input-required arm"
)]
pub trait CanAskForInput: Task {
    /// What the agent says about the input that it needs.
    type InputRequired: Payload + Clone;
}

/// A task that has a payload for progress reports.
#[diagnostic::on_unimplemented(message = "the task `{Self}` has no progress reports")]
pub trait ReportsProgress: Task {
    /// What the agent says about how far it is.
    type Progress: Payload + Clone;
}

/// A task's progress report, such as `GetProductsWorking`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a progress report",
    note = "progress reports are named after their task, such as `GetProductsWorking`"
)]
pub trait Progress: Payload {
    /// The task that this reports on.
    type Task: ReportsProgress;
}

/// A task's response, or an arm of it that ends the call, which the Submitted arm doesn't.
#[doc(hidden)]
pub trait FinalArm<Response>: Into<Response> {}

impl<Response: Payload> FinalArm<Response> for Response {}
