//! Leases due jobs and runs them.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{LeasedJob, Store, TaskKey, fencing_token, now};
use adcp_types::{AdcpError, Recovery};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::Instrument;

use super::finish::{Ending, Unfinished};
use super::job::{Attempt, Registered};
use super::{CallState, DatabaseError};
use crate::pipeline::{self, Body};
use crate::service::Core;

/// How soon a job that another process stored is noticed.
const POLL: Duration = Duration::from_millis(500);

/// The least time between two writes of a job's progress.
const PROGRESS_PAUSE: Duration = Duration::from_millis(100);

const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

pub(super) async fn run(core: Arc<Core>, store: Store) {
    let mut kinds = core.durable.settings.jobs.clone();
    let mut running = JoinSet::new();
    while !core.shutdown.is_cancelled() {
        while running.try_join_next().is_some() {}
        // Each kind is first in turn, so that a backlog of one doesn't starve the others.
        kinds.rotate_left(1);
        let mut pause = POLL;
        for kind in &kinds {
            match start_due(&core, &store, *kind, &mut running).await {
                Ok(next) => pause = pause.min(next),
                Err(cause) => tracing::warn!(%cause, "could not look for due jobs"),
            }
        }
        let is_full = running.len() >= core.durable.settings.job_concurrency;
        tokio::select! {
            () = core.shutdown.cancelled() => {}
            () = sleep(pause) => {}
            () = store.jobs_changed(), if !is_full => {}
            Some(_) = running.join_next(), if is_full => {}
        }
    }
    while running.join_next().await.is_some() {}
}

/// Starts the due jobs of one kind that there is room for. Returns when to look again.
async fn start_due(
    core: &Arc<Core>,
    store: &Store,
    kind: Registered,
    running: &mut JoinSet<()>,
) -> Result<Duration, DatabaseError> {
    let settings = &core.durable.settings;
    let room = settings.job_concurrency.saturating_sub(running.len());
    if room == 0 {
        return Ok(POLL);
    }
    let Some(due) = store.next_job_due(kind.name).await? else {
        return Ok(POLL);
    };
    if let Ok(wait @ 1..) = u64::try_from(due - now()) {
        return Ok(Duration::from_millis(wait));
    }
    let jobs = store
        .lease_jobs(kind.name, room.min(1000), settings.job_lease)
        .await?;
    // What is due and wasn't to be had is in another replica's hands.
    let pause = if jobs.is_empty() {
        POLL / 10
    } else {
        Duration::ZERO
    };
    for job in jobs {
        let key = &job.task.key;
        let span = tracing::info_span!(
            "adcp_job",
            job = kind.name,
            task_id = key.task_id,
            caller = key.principal,
            attempt = job.attempt,
        );
        running.spawn(attempt(Arc::clone(core), store.clone(), kind, job).instrument(span));
    }
    Ok(pause)
}

async fn attempt(core: Arc<Core>, store: Store, kind: Registered, job: LeasedJob) {
    let (key, lease, number) = (job.task.key.clone(), job.lease, job.attempt);
    let outcome = match run_and_commit(&core, &store, kind, job).await {
        Ok(Some(status)) => status,
        Ok(None) => {
            tracing::warn!("the job lost its lease, or its task was finished elsewhere");
            "lost"
        }
        Err(error) => {
            pipeline::log_cause(&error);
            let pause = backoff(number, &error);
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
    metrics::counter!("adcp_jobs_total", "job" => kind.name, "outcome" => outcome).increment(1);
}

/// The status that the task got, `None` if the lease was lost, or the reason for another attempt.
async fn run_and_commit(
    core: &Arc<Core>,
    store: &Store,
    kind: Registered,
    job: LeasedJob,
) -> Result<Option<&'static str>, AdcpError> {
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
    let task = Unfinished::restore(task, |call| {
        call.core = Some(Arc::clone(core));
        call.cancellation = core.shutdown.child_token();
        call.durable = CallState::of_job(attempt);
    })
    .map_err(AdcpError::internal)?;
    let call = &task.call;

    let returned = if number > kind.max_attempts {
        Err(AdcpError::internal("the job's last attempt was cut short"))
    } else {
        let _open = call.durable.open();
        let work = (kind.run)(Arc::clone(call), data);
        tokio::select! {
            returned = pipeline::guarded("the job", kind.time_limit, work) => returned.flatten(),
            () = keep_lease(core, store, &task.key, lease, reports) => {
                call.durable.roll_back().await;
                return Ok(None);
            }
        }
    };
    let may_retry = number < kind.max_attempts;
    let finished = match ending(&task, returned, may_retry) {
        Ok(ending) if ending.is_error() => {
            call.durable.roll_back().await;
            task.finish(store, &store.database().transaction(), Some(lease), ending)
                .await?
        }
        Ok(ending) => {
            let transaction = call.durable.transaction_in(store.database());
            task.finish(store, transaction, Some(lease), ending).await?
        }
        Err(error) => {
            call.durable.roll_back().await;
            return Err(error);
        }
    };
    Ok(finished)
}

/// How the task ends, or the error after which it is tried again.
fn ending(
    task: &Unfinished,
    returned: Result<Body, AdcpError>,
    may_retry: bool,
) -> Result<Ending, AdcpError> {
    let answered = match returned {
        Err(error) if may_retry && error.recovery() == Recovery::Transient => return Err(error),
        returned => returned.and_then(|body| task.answered(body)),
    };
    Ok(answered.unwrap_or_else(|error| {
        pipeline::log_cause(&error);
        task.refused("failed", &error)
    }))
}

/// Renews the lease and stores progress. Ends only when the lease turns out to be lost.
async fn keep_lease(
    core: &Core,
    store: &Store,
    key: &TaskKey,
    lease: i64,
    mut reports: watch::Receiver<String>,
) {
    let duration = core.durable.settings.job_lease;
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

/// Doubles with each attempt, within a quarter either way, and is never less than the error asks.
fn backoff(attempt: u32, error: &AdcpError) -> Duration {
    let doubled = Duration::from_secs(1 << attempt.saturating_sub(1).min(20)).min(LONGEST_BACKOFF);
    let jitter = 0.75 + fencing_token().rem_euclid(500) as f64 / 1000.0;
    doubled
        .mul_f64(jitter)
        .max(Duration::from_secs(error.retry_after().unwrap_or_default()))
}
