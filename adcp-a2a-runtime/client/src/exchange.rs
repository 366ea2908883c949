//! Runs an invocation until its A2A Task has ended or paused, retrying what may be retried.

use adcp_a2a_wire::{ErrorKind, Method, StreamResponse, Task, TaskState, profile};
use serde_json::{Value, json};

use crate::ClientError;
use crate::answer::{self, Answer};
use crate::channel::read;
use crate::client::Connection;
use crate::request::{Contract, POLL, Prepared};
use crate::retry::{Transient, poll_pauses};

/// Hears of each change to a running Task.
pub(crate) type Watcher<'a> = dyn FnMut(&Task) + Send + 'a;

/// The conversation, and the paused Task, that a message belongs to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    pub(crate) context_id: Option<String>,
    pub(crate) task_id: Option<String>,
}

impl Connection {
    pub(crate) async fn invoke(
        &self,
        request: &Prepared,
        mut thread: Thread,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<(Task, Answer), ClientError> {
        let mut tries = self
            .retry
            .within(self.terms.replay_ttl)
            .begin(request.repeatable);
        let mut is_retry = false;
        loop {
            let attempt = self.attempt(request, &thread, watcher.as_deref_mut());
            let error = match self.channel.transport.timed(attempt).await {
                Ok(task) => match self.answer(&request.contract, &task) {
                    Ok(answer) => return Ok((task, answer)),
                    Err(error) => {
                        // That Task has ended, so a retry starts another.
                        thread.task_id = None;
                        error
                    }
                },
                // An earlier try has used up the pause. Its answer is found under the same key.
                Err(error)
                    if is_retry
                        && request.repeatable
                        && error.is_a2a(ErrorKind::UnsupportedOperation)
                        && thread.task_id.take().is_some() =>
                {
                    continue;
                }
                Err(error) => error,
            };
            tries.pause_after(error).await?;
            is_retry = true;
        }
    }

    /// Starts an invocation, and returns as soon as its Task exists.
    pub(crate) async fn start(
        &self,
        request: &Prepared,
        thread: &Thread,
    ) -> Result<Task, ClientError> {
        let mut tries = self
            .retry
            .within(self.terms.replay_ttl)
            .begin(request.repeatable);
        loop {
            let mut params = self.message(request, thread);
            params["configuration"] = json!({"returnImmediately": true});
            match self.send(params).await {
                Ok(task) => return Ok(task),
                Err(error) => tries.pause_after(error).await?,
            }
        }
    }

    /// Follows a Task that was started earlier.
    pub(crate) async fn follow(
        &self,
        contract: &Contract,
        id: String,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<(Task, Answer), ClientError> {
        let mut task = Task {
            id,
            ..Task::default()
        };
        let follow = async {
            if self.card.streams() && !self.channel.interface.is_legacy {
                let params = json!({"id": task.id});
                match self
                    .fold(
                        Method::SubscribeToTask,
                        params,
                        &mut task,
                        watcher.as_deref_mut(),
                    )
                    .await
                {
                    // It has ended, and can only be fetched.
                    Err(error) if error.is_a2a(ErrorKind::UnsupportedOperation) => {}
                    Err(error) if Transient::of(&error).is_none() => return Err(error),
                    _ => {}
                }
            }
            self.poll(&mut task, watcher).await
        };
        self.channel.transport.timed(follow).await?;
        let answer = self.answer(contract, &task)?;
        Ok((task, answer))
    }

    /// Calls a method that can be repeated without harm.
    pub(crate) async fn fetch(&self, method: Method, params: Value) -> Result<Value, ClientError> {
        let mut tries = self.retry.begin(true);
        loop {
            match self.channel.call(method, params.clone()).await {
                Ok(result) => return Ok(result),
                Err(error) => tries.pause_after(error).await?,
            }
        }
    }

    fn answer(&self, contract: &Contract, task: &Task) -> Result<Answer, ClientError> {
        answer::of_task(contract, task, !self.channel.interface.is_legacy)
    }

    async fn attempt(
        &self,
        request: &Prepared,
        thread: &Thread,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Task, ClientError> {
        let params = self.message(request, thread);
        let mut task = Task::default();
        let mut cut_short = None;
        if watcher.is_some() && self.card.streams() {
            let method = Method::SendStreamingMessage;
            match self
                .fold(method, params, &mut task, watcher.as_deref_mut())
                .await
            {
                // The Task runs on without its stream.
                Err(error @ ClientError::Interrupted(_)) if !task.id.is_empty() => {
                    cut_short = Some(error)
                }
                other => other?,
            }
        } else {
            task = self.send(params).await?;
        }
        match self.poll(&mut task, watcher).await {
            Ok(()) => Ok(task),
            // The agent has the call, so no failure from here on shows that it did not run.
            Err(error)
                if Transient::of(&error).is_some() || error.is_a2a(ErrorKind::TaskNotFound) =>
            {
                Err(cut_short.unwrap_or(ClientError::Interrupted(error.into())))
            }
            Err(error) => Err(error),
        }
    }

    async fn send(&self, params: Value) -> Result<Task, ClientError> {
        let mut result = self.channel.call(Method::SendMessage, params).await?;
        profile::response_task(&result).map_err(ClientError::violation)?;
        read(result["task"].take())
    }

    /// Folds a stream's events into `task`, until it has ended or paused.
    async fn fold(
        &self,
        method: Method,
        params: Value,
        task: &mut Task,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<(), ClientError> {
        // The stream of a continuation may open with the Task as it was paused.
        let mut may_be_stale = params["message"].get("taskId").is_some();
        let mut events = self.channel.stream(method, params).await?;
        while let Some(event) = events.next().await? {
            let event: StreamResponse = read(event)?;
            let is_snapshot = matches!(event, StreamResponse::Task(_));
            let has_status = is_snapshot || matches!(event, StreamResponse::StatusUpdate(_));
            task.apply(event);
            if std::mem::take(&mut may_be_stale)
                && is_snapshot
                && task.status.state.is_interrupted()
            {
                task.status = Default::default();
            } else if is_settled(task) {
                return Ok(());
            } else if let Some(watcher) = watcher.as_deref_mut().filter(|_| has_status) {
                watcher(task);
            }
        }
        Err(ClientError::Interrupted(
            "the stream closed before the Task had ended".into(),
        ))
    }

    /// Fetches an A2A Task until its handler has returned. Submitted AdCP work is never polled so.
    async fn poll(
        &self,
        task: &mut Task,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<(), ClientError> {
        for pause in [std::time::Duration::ZERO].into_iter().chain(poll_pauses()) {
            // An agent that leaves a Submitted answer in the A2A state of that name never moves on.
            if is_settled(task) || task.id.is_empty() || holds_submitted_work(task) {
                break;
            }
            tokio::time::sleep(pause).await;
            let latest: Task = read(self.fetch(Method::GetTask, json!({"id": task.id})).await?)?;
            let has_changed = latest.status != task.status;
            *task = latest;
            if task.status.state == TaskState::Unspecified {
                break;
            }
            if let Some(watcher) = watcher
                .as_deref_mut()
                .filter(|_| has_changed && !is_settled(task))
            {
                watcher(task);
            }
        }
        Ok(())
    }

    fn message(&self, request: &Prepared, thread: &Thread) -> Value {
        let mut skill = request.contract.task.as_str();
        if skill == POLL && self.channel.interface.is_legacy && !self.card.has_skill(POLL) {
            skill = if self.card.has_skill("tasks_get") {
                "tasks_get"
            } else {
                "tasks/get"
            };
        }
        let mut params = json!({"message": {
            "messageId": uuid::Uuid::new_v4().to_string(),
            "role": "ROLE_USER",
            "parts": [{"data": {"skill": skill, "input": request.input}}],
        }});
        for (member, id) in [
            ("contextId", &thread.context_id),
            ("taskId", &thread.task_id),
        ] {
            if let Some(id) = id {
                params["message"][member] = json!(id);
            }
        }
        params
    }
}

fn is_settled(task: &Task) -> bool {
    task.status.state.is_terminal() || task.status.state.is_interrupted()
}

fn holds_submitted_work(task: &Task) -> bool {
    task.status.state == TaskState::Submitted && !task.artifacts.is_empty()
}
