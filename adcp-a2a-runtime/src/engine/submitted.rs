//! The answer of a handler whose work goes on.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use adcp_types::CanSubmit;

use super::job::{Job, queued};
use crate::ledger::Submission;

/// Answers that the task `T` was accepted and will be finished later.
///
/// The caller gets a `task_id` to poll with `get_task_status`. The task is stored in the same
/// commit as this answer and the handler's transaction, so it survives restarts.
#[must_use = "nothing is submitted unless the handler returns this"]
pub struct Submitted<T> {
    submission: Submission,
    task: PhantomData<fn() -> T>,
}

impl<T: CanSubmit> Submitted<T> {
    /// Work that a background [`Job`] finishes. Register its type with
    /// [`Server::job`](crate::Server::job).
    pub fn job(job: impl Job<Task = T>) -> Self {
        Self {
            submission: Submission::new(Some(queued(&job))),
            task: PhantomData,
        }
    }
}

impl<T> Submitted<T> {
    /// Work that is finished from outside with [`OpenTask`](crate::OpenTask), as when a person
    /// approves an order.
    pub fn external() -> Self {
        Self {
            submission: Submission::new(None),
            task: PhantomData,
        }
    }

    /// Starts the job no sooner than `delay` after the answer.
    pub fn after(mut self, delay: Duration) -> Self {
        self.submission.delay = delay;
        self
    }

    /// Tells the caller what the task is waiting for, in at most 2,000 characters.
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.submission.message = Some(message.into());
        self
    }

    /// The id that the caller will get, for your own records.
    pub fn task_id(&self) -> &str {
        &self.submission.task_id
    }

    pub(crate) fn into_submission(self) -> Submission {
        self.submission
    }
}

impl<T> fmt::Debug for Submitted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Submitted")
            .field("task_id", &self.submission.task_id)
            .field("message", &self.submission.message)
            .field("job", &self.submission.job)
            .finish()
    }
}
