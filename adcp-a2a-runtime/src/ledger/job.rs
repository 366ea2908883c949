//! Background jobs, without their types.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use adcp_types::AdcpError;
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::effects::Effects;
use crate::contract::SkillCall;
use crate::model::Body;
use crate::outbox::Outbox;

/// Starts an attempt, given the job's stored JSON.
type Run = dyn Fn(JobRun, String) -> BoxFuture<'static, Result<Body, AdcpError>> + Send + Sync;

/// A type of job that the server runs.
#[derive(Clone)]
pub(crate) struct JobKind {
    pub(crate) name: &'static str,
    pub(crate) max_attempts: u32,
    pub(crate) time_limit: Duration,
    pub(crate) id: TypeId,
    pub(crate) run: Arc<Run>,
}

/// What an attempt works with.
pub(crate) struct JobRun {
    pub(crate) call: Arc<SkillCall>,
    pub(crate) effects: Arc<Effects>,
    pub(crate) outbox: Outbox,
    pub(crate) cancellation: CancellationToken,
}

/// A job on its way to the database.
pub(crate) struct Queued {
    pub(crate) name: &'static str,
    pub(crate) data: serde_json::Result<String>,
    pub(crate) id: TypeId,
    pub(crate) type_name: &'static str,
}

impl fmt::Debug for Queued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Queued {
    /// Refuses a job that would never run.
    pub(super) fn check(&self, registered: &[JobKind]) -> Result<(), AdcpError> {
        let name = self.type_name;
        let problem = match &self.data {
            Err(cause) => format!("the job `{name}` doesn't survive a trip through JSON: {cause}"),
            Ok(_) if registered.iter().any(|job| job.id == self.id) => return Ok(()),
            Ok(_) => {
                format!("the job `{name}` is not registered: add `.job::<{name}>()` to the server")
            }
        };
        Err(AdcpError::internal(problem))
    }
}
