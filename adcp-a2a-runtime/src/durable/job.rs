//! Background jobs: the trait, and its type-erased forms.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use adcp_types::{AdcpError, CanSubmit, Task};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::watch;

use super::poll;
use crate::Context;
use crate::call::Call;
use crate::pipeline::Body;

/// Work that finishes a [`Submitted`](crate::Submitted) task in the background, on any replica.
///
/// The value is stored as JSON until it runs, so a new release of your program must still be able
/// to read the jobs of the last one.
///
/// A job runs at least once and commits at most once: what it writes in `cx.transaction()` is
/// committed with its result. Make what it does elsewhere safe to repeat, with `cx.task_id()` as
/// the key.
pub trait Job: Serialize + DeserializeOwned + Send + 'static {
    /// The agent whose state it sees.
    type Agent: Send + Sync + 'static;

    /// The task that it finishes, such as `tasks::CreateMediaBuy`.
    type Task: CanSubmit;

    /// The name under which it is stored. Keep it when you rename the type.
    const NAME: &'static str;

    /// How often it is started before its task fails. The pause between attempts doubles from
    /// 1 second to 10 minutes, so the default of 25 rides out a fault of about 2.5 hours.
    const MAX_ATTEMPTS: u32 = 25;

    /// How long one attempt may take. Default: 1 hour.
    const TIME_LIMIT: Duration = Duration::from_secs(3600);

    /// Does the work. `cx` has the caller, account and input of the call that submitted it.
    ///
    /// A transient error or a panic leads to another attempt. Any other error fails the task.
    fn run(
        self,
        cx: Context<Self::Agent>,
    ) -> impl Future<Output = Result<<Self::Task as Task>::Response, AdcpError>> + Send;
}

type Run = fn(Arc<Call>, String) -> BoxFuture<'static, Result<Body, AdcpError>>;

/// A type of job that the server runs.
#[derive(Clone, Copy)]
pub(super) struct Registered {
    pub(super) name: &'static str,
    pub(super) max_attempts: u32,
    pub(super) time_limit: Duration,
    pub(super) run: Run,
    id: TypeId,
}

impl Registered {
    pub(super) fn of<J: Job>() -> Self {
        Self {
            name: J::NAME,
            max_attempts: J::MAX_ATTEMPTS.max(1),
            time_limit: J::TIME_LIMIT,
            run: |call, data| {
                Box::pin(async move {
                    let job: J = serde_json::from_str(&data).map_err(AdcpError::internal)?;
                    let response = job.run(Context::from_call(call)).await?;
                    Ok(Body::Typed(Box::new(response)))
                })
            },
            id: TypeId::of::<J>(),
        }
    }
}

/// A job on its way to the database.
pub(super) struct Queued {
    pub(super) name: &'static str,
    pub(super) data: serde_json::Result<String>,
    id: TypeId,
    type_name: &'static str,
}

impl Queued {
    pub(super) fn of<J: Job>(job: &J) -> Self {
        // A job that can't be read back, such as one with a NaN, must fail now and not in a day.
        let data = serde_json::to_string(job);
        let data = data.and_then(|data| serde_json::from_str::<J>(&data).map(|_| data));
        Self {
            name: J::NAME,
            data,
            id: TypeId::of::<J>(),
            type_name: type_name::<J>(),
        }
    }

    /// Refuses a job that would never run.
    pub(super) fn check(&self, registered: &[Registered]) -> Result<(), AdcpError> {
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

impl fmt::Debug for Queued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// One run of a job, as its context sees it.
pub(crate) struct Attempt {
    pub(super) task_id: String,
    pub(super) number: u32,
    pub(super) progress: watch::Sender<String>,
}

impl Attempt {
    /// Hands progress to the worker, which stores the latest without holding up the job.
    pub(crate) fn report(&self, progress: Value) {
        match poll::checked_progress(progress) {
            Ok(progress) => drop(self.progress.send_replace(progress)),
            Err(issues) => tracing::error!(%issues, "dropped a job's invalid progress"),
        }
    }
}
