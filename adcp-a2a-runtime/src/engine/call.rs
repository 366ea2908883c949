//! A call while it runs.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use adcp_types::Payload;
use bytes::Bytes;
use tokio_util::sync::CancellationToken;

use crate::contract::{SkillCall, seal_progress};
use crate::ledger::{Effects, JobRun};
use crate::model::log_cause;
use crate::outbox::Outbox;

/// Takes a handler's progress, on transports that can carry it.
pub(crate) trait ProgressSink: Send + Sync {
    fn add(&self, text: Option<String>, json: Option<Bytes>);
}

/// One call of one skill, with valid input.
#[doc(hidden)]
pub struct Call {
    pub(super) asked: Arc<SkillCall>,
    pub(super) effects: Arc<Effects>,
    /// A user's unit test has neither an agent here, nor an outbox.
    pub(super) agent: Option<Arc<dyn Any + Send + Sync>>,
    pub(super) outbox: Option<Outbox>,
    pub(super) progress: Option<Arc<dyn ProgressSink>>,
    pub(super) cancellation: CancellationToken,
}

impl Call {
    pub(super) fn for_test(asked: SkillCall) -> Self {
        Self {
            asked: Arc::new(asked),
            effects: Arc::new(Effects::for_test()),
            agent: None,
            outbox: None,
            progress: None,
            cancellation: CancellationToken::new(),
        }
    }

    pub(super) fn of_job(run: JobRun, agent: Arc<dyn Any + Send + Sync>) -> Self {
        Self {
            asked: run.call,
            effects: run.effects,
            agent: Some(agent),
            outbox: Some(run.outbox),
            progress: None,
            cancellation: run.cancellation,
        }
    }

    pub(super) fn report_progress(&self, task: &str, progress: &dyn Payload) {
        if task != self.skill.id {
            tracing::error!(
                "dropped the progress of {task}, reported by {}",
                self.skill.id
            );
        } else if let Some(job) = &self.effects.attempt {
            job.report(progress.to_json());
        } else if let Some(sink) = &self.progress {
            match seal_progress(self, progress) {
                Ok(json) => sink.add(None, Some(json)),
                Err(error) => log_cause(&error),
            }
        }
    }
}

impl Deref for Call {
    type Target = SkillCall;

    fn deref(&self) -> &SkillCall {
        &self.asked
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.asked.fmt(f)
    }
}
