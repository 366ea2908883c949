//! What a handler's return means, and what is committed with its answer.

use std::time::Duration;

use adcp_a2a_store::{NewClaim, NewJob, NewTask, Store, TaskDetail, TaskKey};
use adcp_types::AdcpError;
use bytes::Bytes;
use serde_json::json;

use super::{DatabaseError, Submission, Transaction, list};
use crate::call::Call;
use crate::pipeline::{self, Answer, Fault, Outcome};
use crate::security;
use crate::service::Core;

pub(super) enum Conclusion {
    /// To be answered once the record is committed.
    Success(Outcome, Record),
    /// A refusal or a request for input, by which the handler says that it changed nothing.
    NothingDone(Result<Outcome, AdcpError>),
    /// The handler may have had effects outside its transaction.
    Unknown(AdcpError),
}

/// The framework's rows in a call's transaction.
#[derive(Default)]
pub(super) struct Record {
    task: Option<Box<SubmittedTask>>,
    replay: Option<ReplayRecord>,
}

struct SubmittedTask {
    key: TaskKey,
    submission: Submission,
    account: Option<String>,
    task_type: &'static str,
    protocol: &'static str,
    release: &'static str,
    retention: Duration,
    search: String,
    detail: TaskDetail,
}

struct ReplayRecord {
    claim: NewClaim,
    is_stored: bool,
    response: Bytes,
    keep: Duration,
}

impl Conclusion {
    pub(super) fn of(core: &Core, call: &Call, returned: Result<Answer, Fault>) -> Self {
        let success = match returned {
            Ok(Answer::Done(body)) => {
                pipeline::seal(call, body).map(|outcome| (outcome, Record::default()))
            }
            Ok(Answer::Submitted(submission)) => match security::register_webhook(core, call) {
                Ok(webhook) => submit(core, call, submission, webhook),
                Err(refusal) => return Self::NothingDone(Err(refusal)),
            },
            Ok(Answer::InputRequired(body)) => {
                return Self::NothingDone(pipeline::seal_input_required(call, body));
            }
            Err(Fault::Refused(error)) if !leaves_doubt(call, &error) => {
                return Self::NothingDone(Err(error));
            }
            Err(Fault::Refused(error) | Fault::Unknown(error)) => Err(error),
        };
        success.map_or_else(Self::Unknown, |(outcome, record)| {
            Self::Success(outcome, record)
        })
    }
}

/// A database error passed up with `?` is no decision of the handler's: it may well have come
/// after the ad server said yes.
fn leaves_doubt(call: &Call, error: &AdcpError) -> bool {
    call.durable.is_in_doubt()
        || error
            .cause()
            .is_some_and(|cause| cause.is::<DatabaseError>())
}

fn submit(
    core: &Core,
    call: &Call,
    submission: Submission,
    webhook: Option<String>,
) -> Result<(Outcome, Record), AdcpError> {
    let durable = &core.durable;
    if let Some(job) = &submission.job {
        job.check(&durable.settings.jobs)?;
    }
    let task = call.skill.task;
    let task = task.ok_or_else(|| AdcpError::internal("a custom skill can't answer Submitted"))?;
    let outcome =
        pipeline::seal_submitted(call, &submission.task_id, submission.message.as_deref())?;
    let task = SubmittedTask {
        key: TaskKey {
            task_id: submission.task_id.clone(),
            principal: call.principal().to_owned(),
        },
        submission,
        account: call.account_scope().map(str::to_owned),
        task_type: task.name,
        protocol: task.protocol,
        release: call.release.as_str(),
        retention: durable.settings.task_retention.max(durable.replay_time()),
        search: list::searchable_text(&call.input),
        detail: TaskDetail {
            webhook,
            caller: json!({"account_is_resolved": call.account.get().is_some()}).to_string(),
            context: call.context.as_ref().map(|echo| echo.as_str().to_owned()),
            submitted: String::from_utf8_lossy(&outcome.json).into_owned(),
            request: call.input.to_string(),
        },
    };
    Ok((
        outcome,
        Record {
            task: Some(Box::new(task)),
            replay: None,
        },
    ))
}

impl Record {
    pub(super) fn with_replay(
        self,
        claim: NewClaim,
        is_stored: bool,
        response: Bytes,
        keep: Duration,
    ) -> Self {
        Self {
            replay: Some(ReplayRecord {
                claim,
                is_stored,
                response,
                keep,
            }),
            ..self
        }
    }

    /// Returns `false`, with everything rolled back, if the claim is no longer ours.
    pub(super) async fn commit(
        &self,
        store: &Store,
        transaction: &Transaction,
    ) -> Result<bool, DatabaseError> {
        if let Some(ReplayRecord {
            claim,
            is_stored,
            response,
            keep,
        }) = &self.replay
            && !store
                .finish_claim(transaction, claim, *is_stored, Some(response), *keep)
                .await?
        {
            transaction.roll_back_shared().await;
            return Ok(false);
        }
        if let Some(task) = &self.task {
            task.insert(store, transaction).await?;
        }
        transaction.commit_shared().await.map(|()| true)
    }
}

impl SubmittedTask {
    async fn insert(&self, store: &Store, transaction: &Transaction) -> Result<(), DatabaseError> {
        if self.submission.is_forced {
            store.delete_task(transaction, &self.key).await?;
        }
        let job = self.submission.job.as_ref().map(|job| NewJob {
            name: job.name,
            data: job.data.as_deref().unwrap_or_default(),
            delay: self.submission.delay,
        });
        let task = NewTask {
            key: &self.key,
            account: self.account.as_deref(),
            task_type: self.task_type,
            protocol: self.protocol,
            release: self.release,
            retention: self.retention,
            search: &self.search,
            detail: &self.detail,
            job,
        };
        store.insert_task(transaction, &task).await
    }
}

/// Commits or rolls back for a call that has no claim.
pub(super) async fn conclude_unkeyed(
    core: &Core,
    call: &Call,
    returned: Result<Answer, Fault>,
) -> Result<Outcome, AdcpError> {
    let answer = match Conclusion::of(core, call, returned) {
        Conclusion::Success(outcome, record) => {
            let store = core.durable.require_store()?;
            record
                .commit(store, call.durable.transaction_in(store.database()))
                .await?;
            return Ok(outcome);
        }
        Conclusion::NothingDone(answer) => answer,
        Conclusion::Unknown(error) => Err(error),
    };
    call.durable.roll_back().await;
    answer
}
