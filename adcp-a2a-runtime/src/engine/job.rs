//! Background jobs, as the user writes them.

use std::any::{Any, TypeId, type_name};

use std::sync::Arc;
use std::time::Duration;

use adcp_types::{AdcpError, CanSubmit, Task};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::Call;
use super::context::Context;
use crate::ledger::{JobKind, Queued};
use crate::model::Body;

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

/// Erases the type of a job that sees `agent`.
pub(crate) fn job_kind<J: Job>(agent: Arc<dyn Any + Send + Sync>) -> JobKind {
    JobKind {
        name: J::NAME,
        max_attempts: J::MAX_ATTEMPTS.max(1),
        time_limit: J::TIME_LIMIT,
        id: TypeId::of::<J>(),
        run: Arc::new(move |run, data| {
            let call = Arc::new(Call::of_job(run, Arc::clone(&agent)));
            Box::pin(async move {
                let job: J = serde_json::from_str(&data).map_err(AdcpError::internal)?;
                let response = job.run(Context::from_call(call)).await?;
                Ok(Body::Typed(Box::new(response)))
            })
        }),
    }
}

pub(super) fn queued<J: Job>(job: &J) -> Queued {
    // A job that can't be read back, such as one with a NaN, must fail now and not in a day.
    let data = serde_json::to_string(job);
    Queued {
        name: J::NAME,
        data: data.and_then(|data| serde_json::from_str::<J>(&data).map(|_| data)),
        id: TypeId::of::<J>(),
        type_name: type_name::<J>(),
    }
}
