//! What a handler's return means, and what is committed with its answer.

use std::time::Duration;

use adcp_a2a_store::{
    DatabaseError, NewClaim, NewJob, NewTask, Store, TaskDetail, TaskKey, Transaction,
};
use adcp_types::{AdcpError, Recovery};
use bytes::Bytes;
use serde_json::json;

use super::answer::{Answer, Fault, Returned, Submission};
use super::effects::Effects;
use super::list;
use super::state::Ledger;
use crate::contract::{SkillCall, seal, seal_input_required, seal_submitted};
use crate::model::{Outcome, trace};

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
    pub(super) replay: Option<ReplayRecord>,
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

pub(super) struct ReplayRecord {
    pub(super) claim: NewClaim,
    pub(super) is_stored: bool,
    pub(super) response: Bytes,
    pub(super) keep: Duration,
}

impl Conclusion {
    pub(super) fn of(
        ledger: &Ledger,
        call: &SkillCall,
        effects: &Effects,
        returned: Returned,
    ) -> Self {
        match Self::as_returned(ledger, call, effects, returned) {
            Self::NothingDone(answer) if effects.has_outside_effect() => {
                if call.skill.transactional {
                    tracing::error!(
                        "a `transactional` skill began an outside effect, which a retry will repeat"
                    );
                }
                Self::Unknown(match answer {
                    Err(error) if error.recovery() == Recovery::Transient => error,
                    // The caller would take any other answer to mean that nothing happened.
                    Err(error) => AdcpError::internal(error),
                    Ok(_) => {
                        AdcpError::internal("the handler asked for input after an outside effect")
                    }
                })
            }
            conclusion => conclusion,
        }
    }

    fn as_returned(
        ledger: &Ledger,
        call: &SkillCall,
        effects: &Effects,
        returned: Returned,
    ) -> Self {
        let count = |error: &AdcpError| ledger.count_invalid_response(call, error);
        let success = match returned {
            Ok(Answer::Done(body)) => seal(call, body)
                .inspect_err(count)
                .map(|outcome| (outcome, Record::default())),
            Ok(Answer::Submitted(submission)) => match ledger.outbox.register_webhook(call) {
                Ok(webhook) => submit(ledger, call, submission, webhook).inspect_err(count),
                Err(refusal) => return Self::NothingDone(Err(refusal)),
            },
            Ok(Answer::InputRequired(body)) => {
                return Self::NothingDone(seal_input_required(call, body).inspect_err(count));
            }
            Err(Fault::Refused(error)) if !leaves_doubt(effects, &error) => {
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
fn leaves_doubt(effects: &Effects, error: &AdcpError) -> bool {
    effects.is_in_doubt()
        || error
            .cause()
            .is_some_and(|cause| cause.is::<DatabaseError>())
}

fn submit(
    ledger: &Ledger,
    call: &SkillCall,
    submission: Submission,
    webhook: Option<String>,
) -> Result<(Outcome, Record), AdcpError> {
    if let Some(job) = &submission.job {
        job.check(&ledger.settings.jobs)?;
    }
    let task = call.skill.task;
    let task = task.ok_or_else(|| AdcpError::internal("a custom skill can't answer Submitted"))?;
    let outcome = seal_submitted(call, &submission.task_id, submission.message.as_deref())?;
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
        retention: ledger.settings.task_retention.max(ledger.replay_time()),
        search: list::searchable_text(&call.input, call.context.as_ref()),
        detail: TaskDetail {
            webhook,
            caller: json!({"account_is_resolved": call.account.get().is_some()}).to_string(),
            context: call
                .context
                .as_ref()
                .map(|echo| echo.raw().get().to_owned()),
            submitted: String::from_utf8_lossy(&outcome.json).into_owned(),
            request: call.input_text(),
        },
    };
    let task = Some(Box::new(task));
    Ok((outcome, Record { task, replay: None }))
}

impl Record {
    /// Returns `false`, with everything rolled back, if the claim is no longer ours.
    pub(super) async fn commit(
        &self,
        store: &Store,
        transaction: &Transaction,
    ) -> Result<bool, DatabaseError> {
        if let Some(replay) = &self.replay {
            let (claim, response) = (&replay.claim, Some(&*replay.response));
            let finishing =
                store.finish_claim(transaction, claim, replay.is_stored, response, replay.keep);
            if !finishing.await? {
                Store::roll_back(transaction).await;
                return Ok(false);
            }
        }
        if let Some(task) = &self.task {
            task.insert(store, transaction).await?;
        }
        Store::commit(transaction).await.map(|()| true)
    }
}

impl SubmittedTask {
    async fn insert(&self, store: &Store, transaction: &Transaction) -> Result<(), DatabaseError> {
        if self.submission.replaces {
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
        let store = store.traced(trace::current().as_deref());
        store.insert_task(transaction, &task).await
    }
}

/// Commits or rolls back for a call that has no claim.
pub(super) async fn conclude_unkeyed(
    ledger: &Ledger,
    call: &SkillCall,
    effects: &Effects,
    returned: Returned,
) -> Result<Outcome, AdcpError> {
    let answer = match Conclusion::of(ledger, call, effects, returned) {
        Conclusion::Success(outcome, record) => {
            let none = || AdcpError::internal("this agent has no database");
            let store = ledger.store.as_ref().ok_or_else(none)?;
            record.commit(store, effects.transaction()).await?;
            return Ok(outcome);
        }
        Conclusion::NothingDone(answer) => answer,
        Conclusion::Unknown(error) => Err(error),
    };
    effects.roll_back().await;
    answer
}
