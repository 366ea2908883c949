//! One look at submitted work.

use adcp_a2a_wire::TaskState;
use adcp_types::AdcpError;
use adcp_types::validation::Issue;
use serde_json::{Value, json};

use crate::a2a::exchange::Thread;
use crate::a2a::reading;
use crate::answer::{self, Answer, Handle, NO_REASON};
use crate::connection::Connection;
use crate::contract::{Checked, Contract, POLL, first_release};
use crate::error::{ClientError, excerpt};
use crate::progress::News;
use crate::request::PIN;
use crate::retry::Transient;

/// What a poll has found.
pub(crate) enum Finding {
    Open(News),
    /// An error here is final, whatever its class. One of the poll itself may pass.
    Ended(Result<Checked, ClientError>),
}

pub(crate) struct Poll<'a> {
    pub(crate) connection: &'a Connection,
    /// That of the submitted task.
    pub(crate) contract: &'a Contract,
    pub(crate) account: Option<&'a Value>,
}

impl Poll<'_> {
    pub(crate) async fn look(&self, handle: &Handle) -> Result<Finding, ClientError> {
        let (task_id, a2a_task_id) = match handle {
            Handle::A2a(id) => {
                return match self.by_a2a_task(id).await? {
                    Ok(finding) => Ok(finding),
                    Err(task_id) => self.by_skill(&task_id).await,
                };
            }
            // A handle that was resumed may be the id of an A2A Task.
            Handle::Adcp(task_id) => (task_id, task_id),
            Handle::Both {
                task_id,
                a2a_task_id,
            } => (task_id, a2a_task_id),
        };
        let refusal = match self.by_skill(task_id).await {
            Err(error) if !self.connection.is_profile() && is_refusal(&error) => error,
            found => return found,
        };
        match self.by_a2a_task(a2a_task_id).await {
            Ok(Ok(finding)) => Ok(finding),
            Ok(Err(other_id)) if other_id != *task_id => self.by_skill(&other_id).await,
            Err(error) if Transient::of(&error).is_some() => Err(error),
            _ => Err(refusal),
        }
    }

    /// The inner error is the AdCP `task_id` with which the Task has ended.
    async fn by_a2a_task(&self, id: &str) -> Result<Result<Finding, String>, ClientError> {
        let task = self.connection.a2a()?.task(id).await?;
        if !task.status.state.is_terminal() && task.status.state != TaskState::Unspecified {
            return Ok(Ok(Finding::Open(reading::news(self.contract, &task))));
        }
        Ok(Ok(Finding::Ended(
            match reading::answer(self.contract, task, false) {
                Ok(Answer::Submitted(handle, _)) => return Ok(Err(handle.id().to_owned())),
                Ok(Answer::Done(response)) => Ok(response),
                Ok(_) => Err(flaw(id, "is completed, but its result is not")),
                Err(error) => Err(error),
            },
        )))
    }

    async fn by_skill(&self, task_id: &str) -> Result<Finding, ClientError> {
        let Self {
            connection,
            contract,
            account,
        } = *self;
        let mut input = json!({"task_id": task_id, "include_result": true});
        // A poll of 3.0 names no account, and may have the result in its history alone.
        if !connection.is_profile() && Some(connection.terms.newest) == first_release() {
            input["include_history"] = json!(true);
        } else if let Some(account) = account {
            input["account"] = account.clone();
        }
        if contract.release != connection.terms.release {
            input[PIN] = json!(contract.release.as_str());
        }
        let of_poll = Contract {
            keeps_flaws: true,
            ..connection.terms.contract(POLL, false)
        };
        let request = connection.prepare(of_poll, input)?;
        let Answer::Done(mut poll) = connection.invoke(&request, Thread::default(), None).await?
        else {
            return Err(flaw(task_id, "did not answer with a status"));
        };
        if !contract.keeps_flaws && connection.is_profile() {
            poll = poll.flawless()?;
        }
        // The result is checked against its own task and release, which a poll of 3.0 can't be.
        poll.issues
            .retain(|issue| !issue.pointer().starts_with("/result"));
        if !contract.keeps_flaws {
            poll = poll.flawless()?;
        }
        self.read(task_id, poll)
    }

    fn read(&self, task_id: &str, poll: Checked) -> Result<Finding, ClientError> {
        let Checked {
            json: mut poll,
            issues,
            ..
        } = poll;
        let contract = self.contract;
        // A flawed poll may lack these, but none may name other work.
        if poll.get("task_id").is_some_and(|id| id != task_id) {
            return Err(flaw(
                task_id,
                &format!("reported on {}", excerpt(&poll["task_id"])),
            ));
        }
        if let Some(task) = poll
            .get("task_type")
            .filter(|task| **task != *contract.task)
        {
            let found = format!("found a {} task, not {}", excerpt(task), contract.task);
            return Err(flaw(task_id, &found));
        }
        let Some(status) = poll["status"].as_str().map(str::to_owned) else {
            return Err(flaw(task_id, "has no status"));
        };
        let result = take_result(&mut poll);
        let error = answer::adcp_error(&result)
            .or_else(|| answer::adcp_error(&poll))
            .or_else(|| AdcpError::from_json(&poll["error"]));
        let message = poll["message"].as_str().map(str::to_owned);
        let failure = || match error {
            Some(error) => ClientError::Adcp(error),
            None => ClientError::Failed(message.clone().unwrap_or_else(|| NO_REASON.into())),
        };
        let ended = match status.as_str() {
            "canceled" => Err(ClientError::Canceled),
            "failed" => Err(failure()),
            // Some tasks have a typed rejection, which is a response like any other.
            "rejected" if result["status"] != "rejected" => Err(failure()),
            "completed" if !result.is_object() && contract.keeps_flaws => {
                let issue = Issue::at(
                    "/result",
                    "required",
                    "is missing, though the work is completed",
                );
                Ok(Checked {
                    issues: vec![issue],
                    ..Checked::new(contract.clone(), poll)
                })
            }
            "completed" if !result.is_object() => {
                Err(flaw(task_id, "is completed, but has no result"))
            }
            "completed" | "rejected" => match answer::of_payload(contract, result) {
                Ok(Answer::Done(response)) => Ok(response),
                Ok(_) => Err(flaw(
                    task_id,
                    &format!("is {status}, but its result is not"),
                )),
                Err(_) if status == "rejected" => Err(failure()),
                Err(error) => Err(error),
            },
            _ => {
                return Ok(Finding::Open(News {
                    status,
                    a2a_task_id: None,
                    message,
                    data: poll["progress"].take(),
                }));
            }
        };
        Ok(Finding::Ended(ended.map(|response| Checked {
            poll_issues: issues,
            ..response
        })))
    }
}

fn take_result(poll: &mut Value) -> Value {
    if let Some(result) = poll.get_mut("result").filter(|result| !result.is_null()) {
        return result.take();
    }
    let history = poll.get_mut("history").and_then(Value::as_array_mut);
    let last = history.and_then(|entries| entries.iter_mut().rfind(|it| it["type"] == "response"));
    let result = last.and_then(|entry| entry.get_mut("data"));
    let result = result.filter(|data| data["status"] != "submitted");
    result.map(Value::take).unwrap_or_default()
}

/// Whether the agent has said that it has no such skill, or no such work.
fn is_refusal(error: &ClientError) -> bool {
    match error {
        _ if error.lacks_credentials() => false,
        ClientError::Adcp(_) => Transient::of(error).is_none(),
        error => matches!(error, ClientError::A2a(_) | ClientError::Failed(_)),
    }
}

fn flaw(task_id: &str, what: &str) -> ClientError {
    ClientError::Protocol(format!("a poll for {task_id} {what}"))
}
