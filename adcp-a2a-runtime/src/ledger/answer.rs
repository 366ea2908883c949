//! What a handler returns, without its types.

use std::fmt;
use std::time::Duration;

use adcp_types::AdcpError;
use uuid::Uuid;

use super::job::Queued;
use crate::model::Body;

/// A handler's `Ok`, without its types.
#[doc(hidden)]
pub enum Answer {
    Done(Body),
    Submitted(Submission),
    InputRequired(Body),
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").finish_non_exhaustive()
    }
}

/// A handler that gave no answer.
#[derive(Debug)]
pub(crate) enum Fault {
    /// It returned this error.
    Refused(AdcpError),
    /// It panicked or ran out of time, so nobody knows what it did.
    Unknown(AdcpError),
}

/// A [`Submitted`](crate::Submitted) without its task's type.
#[doc(hidden)]
#[derive(Debug)]
pub struct Submission {
    pub(crate) task_id: String,
    pub(crate) message: Option<String>,
    pub(crate) job: Option<Queued>,
    pub(crate) delay: Duration,
    /// Whether the caller's older task of this id gives way.
    pub(crate) replaces: bool,
}

impl Submission {
    pub(crate) fn new(job: Option<Queued>) -> Self {
        // Ids that grow with time keep new tasks together in the index, however large it is.
        let task_id = format!("task_{}", Uuid::now_v7().simple());
        Self {
            task_id,
            message: None,
            job,
            delay: Duration::ZERO,
            replaces: false,
        }
    }
}

pub(super) type Returned = Result<Answer, Fault>;
