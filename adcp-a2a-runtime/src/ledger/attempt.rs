//! One attempt at a leased job.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{LeasedJob, Store, TaskKey};
use adcp_a2a_wire::Backoff;
use adcp_types::{AdcpError, Recovery, TaskStatus};
use tokio::sync::watch;
use tokio::time::sleep;
use tracing::Instrument;

use super::effects::{Attempt, Effects};
use super::finish::{Ending, Unfinished};
use super::job::{JobKind, JobRun};
use super::state::Ledger;
use crate::model::{Body, guarded, log_cause, trace};

/// The least time between two writes of a job's progress.
const PROGRESS_PAUSE: Duration = Duration::from_millis(100);

const BACKOFF: Backoff = Backoff::around(Duration::from_secs(1), Duration::from_secs(600));

pub(super) async fn attempt(ledger: Arc<Ledger>, store: Store, kind: JobKind, job: LeasedJob) {
    let key = &job.task.key;
    let span = tracing::info_span!(
        "adcp_job",
        tenant = ledger.tenant.named(),
        job = kind.name,
        task_id = key.task_id,
        caller = key.principal,
        attempt = job.attempt,
    );
    trace::adopt(&span, job.task.traceparent.as_deref());
    run_and_record(ledger, store, kind, job)
        .instrument(span)
        .await;
}

async fn run_and_record(ledger: Arc<Ledger>, store: Store, kind: JobKind, job: LeasedJob) {
    let (key, lease, number) = (job.task.key.clone(), job.lease, job.attempt);
    let outcome = match run_and_commit(&ledger, &store, &kind, job).await {
        Ok(Some(status)) => status.as_str(),
        Ok(None) => {
            tracing::warn!("the job lost its lease, or its task was finished elsewhere");
            "lost"
        }
        Err(error) => {
            log_cause(&error);
            let asked = Duration::from_secs(error.retry_after().unwrap_or_default());
            let pause = BACKOFF.pause(number, rand::random()).max(asked);
            tracing::warn!(
                code = error.code().as_str(),
                ?pause,
                "the job will be tried again"
            );
            // Should this fail too, the job is due when its lease runs out.
            if let Err(cause) = store.retry_job(&key, lease, pause).await {
                tracing::warn!(%cause, "could not give back the job's lease");
            }
            "retried"
        }
    };
    let labels = ledger
        .tenant
        .labels(&[("job", kind.name), ("outcome", outcome)]);
    metrics::counter!("adcp_jobs_total", labels).increment(1);
}

/// The status that the task got, `None` if the lease was lost, or the reason for another attempt.
async fn run_and_commit(
    ledger: &Arc<Ledger>,
    store: &Store,
    kind: &JobKind,
    job: LeasedJob,
) -> Result<Option<TaskStatus>, AdcpError> {
    let LeasedJob {
        task,
        data,
        attempt: number,
        lease,
    } = job;
    let (progress, reports) = watch::channel(String::new());
    let attempt = Attempt {
        task_id: task.key.task_id.clone(),
        number,
        progress,
    };
    let task = Unfinished::restore(task, Arc::clone(&ledger.settings.served))
        .map_err(AdcpError::internal)?;
    let effects = Arc::new(Effects::new(Some(store.clone()), Some(attempt)));

    let returned = if number > kind.max_attempts {
        Err(AdcpError::internal("the job's last attempt was cut short"))
    } else {
        let _open = effects.open();
        let run = JobRun {
            call: Arc::clone(&task.call),
            effects: Arc::clone(&effects),
            outbox: ledger.outbox.clone(),
            cancellation: ledger.background.stop.child_token(),
        };
        let work = (kind.run)(run, data);
        tokio::select! {
            returned = guarded("the job", kind.time_limit, work) => returned.flatten(),
            () = keep_lease(ledger, store, &task.key, lease, reports) => {
                effects.roll_back().await;
                return Ok(None);
            }
        }
    };
    let may_retry = number < kind.max_attempts;
    let finished = match ending(ledger, &task, returned, may_retry) {
        Ok(ending) if ending.is_error() => {
            effects.roll_back().await;
            task.finish(store, &store.database().transaction(), Some(lease), ending)
                .await?
        }
        Ok(ending) => {
            let transaction = effects.transaction();
            task.finish(store, transaction, Some(lease), ending).await?
        }
        Err(error) => {
            effects.roll_back().await;
            return Err(error);
        }
    };
    Ok(finished)
}

/// How the task ends, or the error after which it is tried again.
fn ending(
    ledger: &Ledger,
    task: &Unfinished,
    returned: Result<Body, AdcpError>,
    may_retry: bool,
) -> Result<Ending, AdcpError> {
    let answered = match returned {
        Err(error) if may_retry && error.recovery() == Recovery::Transient => return Err(error),
        returned => returned.and_then(|body| {
            let count = |error: &AdcpError| ledger.count_invalid_response(&task.call, error);
            task.answered(body).inspect_err(count)
        }),
    };
    Ok(answered.unwrap_or_else(|error| {
        log_cause(&error);
        task.refused(TaskStatus::Failed, &error)
    }))
}

/// Renews the lease and stores progress. Ends only when the lease turns out to be lost.
async fn keep_lease(
    ledger: &Ledger,
    store: &Store,
    key: &TaskKey,
    lease: i64,
    mut reports: watch::Receiver<String>,
) {
    let duration = ledger.settings.job_lease;
    let renew = async {
        loop {
            sleep(duration / 3).await;
            match store.renew_lease(key, lease, duration).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(cause) => tracing::warn!(%cause, "could not renew the job's lease"),
            }
        }
    };
    let report = async {
        while reports.changed().await.is_ok() {
            let progress = reports.borrow_and_update().clone();
            match store.report_progress(key, Some(lease), &progress).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(_) => reports.mark_changed(),
            }
            sleep(PROGRESS_PAUSE).await;
        }
    };
    tokio::select! {
        () = renew => {}
        () = report => {}
    }
}
