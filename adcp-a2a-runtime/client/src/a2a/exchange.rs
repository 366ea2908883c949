//! Runs one try of an invocation, until its A2A Task has ended or paused.

use std::time::Duration;

use adcp_a2a_wire::{
    Artifact, ErrorKind, Message, Method, StreamResponse, Task, TaskState, profile,
};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::channel::{Channel, read};
use super::reading;
use crate::answer::Answer;
use crate::contract::Contract;
use crate::error::{ClientError, excerpt};
use crate::interface::Protocol;
use crate::progress::Watcher;
use crate::request::Prepared;
use crate::retry::{RetryPolicy, Transient, poll_pauses};

/// The conversation, and the paused Task, that a message belongs to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    pub(crate) context_id: Option<String>,
    pub(crate) task_id: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Exchange {
    pub(crate) channel: Channel,
    pub(crate) streams: bool,
    pub(crate) retry: RetryPolicy,
    /// After this time in the state `submitted`, a Task is taken to await a person.
    pub(crate) patience: Option<Duration>,
}

/// A Task while it is followed.
struct Run<'a, 'w> {
    contract: &'a Contract,
    task: Task,
    watcher: Option<&'a mut Watcher<'w>>,
    /// The agent has answered a `GetTask` about it.
    was_fetched: bool,
}

impl<'a, 'w> Run<'a, 'w> {
    fn new(contract: &'a Contract, id: String, watcher: Option<&'a mut Watcher<'w>>) -> Self {
        Self {
            contract,
            task: Task {
                id,
                ..Task::default()
            },
            watcher,
            was_fetched: false,
        }
    }

    fn is_settled(&self) -> bool {
        self.task.status.state.is_terminal() || self.task.status.state.is_interrupted()
    }

    fn is_queued(&self) -> bool {
        self.task.status.state == TaskState::Submitted && !self.task.id.is_empty()
    }

    fn report(&mut self) {
        if let Some(watcher) = &mut self.watcher {
            watcher(reading::news(self.contract, &self.task));
        }
    }
}

impl Exchange {
    /// Sends a request once. If its Task ends in an error, `thread` forgets the Task, so that a
    /// retry starts another.
    pub(crate) async fn attempt(
        &self,
        request: &Prepared,
        thread: &mut Thread,
        watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Answer, ClientError> {
        let mut run = Run::new(&request.contract, String::new(), watcher);
        let sent = self.send_and_poll(request, thread, &mut run);
        let is_profile = self.channel.is_profile();
        match self.channel.transport.timed(sent).await {
            Ok(()) => {}
            // The agent has the order, and to send it again could place another.
            Err(ClientError::Interrupted(_) | ClientError::Timeout(_))
                if !is_profile && run.is_queued() => {}
            Err(ClientError::Timeout(_)) if run.was_fetched && !is_profile => {}
            Err(ClientError::Timeout(_)) if run.was_fetched => {
                return Err(ClientError::Unfinished {
                    status: run.task.status.state.short_name(),
                    id: run.task.id,
                });
            }
            Err(error) => return Err(error),
        }
        reading::answer(&request.contract, run.task, is_profile)
            .inspect_err(|_| thread.task_id = None)
    }

    /// Starts an invocation, and returns as soon as its Task exists.
    pub(crate) async fn start(
        &self,
        request: &Prepared,
        thread: &Thread,
    ) -> Result<Task, ClientError> {
        let mut params = self.message(request, thread);
        params["configuration"] = json!({"returnImmediately": true});
        self.send(params, thread).await
    }

    /// Follows a Task that was started earlier.
    pub(crate) async fn follow(
        &self,
        contract: &Contract,
        id: String,
        watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Answer, ClientError> {
        let mut run = Run::new(contract, id, watcher);
        let follow = async {
            if self.streams && self.channel.interface.protocol != Protocol::A2a0_3 {
                let params = json!({"id": run.task.id});
                let thread = Thread::default();
                match self
                    .fold(Method::SubscribeToTask, params, &thread, &mut run)
                    .await
                {
                    // It has ended, and can only be fetched.
                    Err(error) if error.is_a2a(ErrorKind::UnsupportedOperation) => {}
                    Err(error) if Transient::of(&error).is_none() => return Err(error),
                    _ => {}
                }
            }
            self.poll(&mut run).await
        };
        self.channel.transport.timed(follow).await?;
        reading::answer(contract, run.task, self.channel.is_profile())
    }

    /// Calls a method that can be repeated without harm.
    pub(crate) async fn fetch(&self, method: Method, params: Value) -> Result<Value, ClientError> {
        let call = || self.channel.call(method, params.clone());
        self.retry.read(call).await
    }

    pub(crate) async fn task(&self, id: &str) -> Result<Task, ClientError> {
        let task: Task = read(self.fetch(Method::GetTask, json!({"id": id})).await?)?;
        same_task(id, &task.id)?;
        Ok(task)
    }

    async fn send_and_poll(
        &self,
        request: &Prepared,
        thread: &Thread,
        run: &mut Run<'_, '_>,
    ) -> Result<(), ClientError> {
        let params = self.message(request, thread);
        let mut cut_short = None;
        if run.watcher.is_some() && self.streams {
            match self
                .fold(Method::SendStreamingMessage, params, thread, run)
                .await
            {
                // The Task runs on without its stream.
                Err(error @ ClientError::Interrupted(_)) if !run.task.id.is_empty() => {
                    cut_short = Some(error)
                }
                other => other?,
            }
        } else {
            run.task = self.send(params, thread).await?;
        }
        match self.poll(run).await {
            // The agent has the call, so no failure from here on shows that it did not run.
            Err(error)
                if Transient::of(&error).is_some() || matches!(error, ClientError::A2a(_)) =>
            {
                Err(cut_short.unwrap_or(ClientError::Interrupted(error.into())))
            }
            other => other,
        }
    }

    async fn send(&self, params: Value, thread: &Thread) -> Result<Task, ClientError> {
        let mut result = self.channel.call(Method::SendMessage, params).await?;
        let task = if !self.channel.is_profile()
            && result["task"].is_null()
            && result["message"].is_object()
        {
            task_of(read(result["message"].take())?)
        } else {
            profile::response_task(&result).map_err(ClientError::violation)?;
            read(result["task"].take())?
        };
        in_thread(thread, &task)?;
        Ok(task)
    }

    /// Folds a stream's events into the Task, until it has ended or paused.
    async fn fold(
        &self,
        method: Method,
        params: Value,
        thread: &Thread,
        run: &mut Run<'_, '_>,
    ) -> Result<(), ClientError> {
        // The stream of a continuation may open with the Task as it was paused.
        let mut may_be_stale = thread.task_id.is_some();
        let mut events = self.channel.stream(method, params).await?;
        while let Some(event) = events.next().await? {
            let event = match read(event)? {
                StreamResponse::Message(message)
                    if !self.channel.is_profile() && run.task.id.is_empty() =>
                {
                    StreamResponse::Task(task_of(message))
                }
                event => event,
            };
            let (id, is_snapshot, has_status) = match &event {
                StreamResponse::Task(task) => (&task.id, true, true),
                StreamResponse::StatusUpdate(update) => (&update.task_id, false, true),
                StreamResponse::ArtifactUpdate(update) => (&update.task_id, false, false),
                StreamResponse::Message(_) => (&run.task.id, false, false),
            };
            if !run.task.id.is_empty() {
                same_task(&run.task.id, id)?;
            }
            run.task.apply(event);
            in_thread(thread, &run.task)?;
            if std::mem::take(&mut may_be_stale)
                && is_snapshot
                && run.task.status.state.is_interrupted()
            {
                run.task.status = Default::default();
            } else if run.is_settled() {
                return Ok(());
            } else if has_status {
                run.report();
            }
        }
        Err(ClientError::Interrupted(
            "the stream closed before the Task had ended".into(),
        ))
    }

    /// Fetches an A2A Task until its handler has returned. Submitted AdCP work is never polled so.
    async fn poll(&self, run: &mut Run<'_, '_>) -> Result<(), ClientError> {
        let began = Instant::now();
        for pause in [Duration::ZERO].into_iter().chain(poll_pauses()) {
            // An agent that leaves a Submitted answer in the A2A state of that name never moves on.
            let is_promise = !run.task.artifacts.is_empty()
                || self
                    .patience
                    .is_some_and(|patience| began.elapsed() > patience);
            if run.is_settled() || run.task.id.is_empty() || run.is_queued() && is_promise {
                break;
            }
            tokio::time::sleep(pause).await;
            let latest = self.task(&run.task.id).await?;
            let has_changed = latest.status != run.task.status;
            run.task = latest;
            run.was_fetched = true;
            if run.task.status.state == TaskState::Unspecified {
                break;
            }
            if has_changed && !run.is_settled() {
                run.report();
            }
        }
        Ok(())
    }

    fn message(&self, request: &Prepared, thread: &Thread) -> Value {
        let input = if self.channel.is_profile() {
            "input"
        } else {
            "parameters"
        };
        let mut params = json!({"message": {
            "messageId": uuid::Uuid::new_v4().to_string(),
            "role": "ROLE_USER",
            "parts": [{"data": {"skill": request.skill, input: request.input}}],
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

/// Without the profile, an agent may answer with a message in place of a Task.
fn task_of(message: Message) -> Task {
    let mut task = Task {
        id: message.task_id.unwrap_or_default(),
        context_id: message.context_id.unwrap_or_default(),
        artifacts: vec![Artifact::new(message.message_id, message.parts)],
        ..Task::default()
    };
    task.status.state = TaskState::Completed;
    task
}

/// Refuses news of another Task than the one that was asked about.
pub(crate) fn same_task(asked: &str, answered: &str) -> Result<(), ClientError> {
    same_id("Task", asked, answered)
}

fn in_thread(thread: &Thread, task: &Task) -> Result<(), ClientError> {
    let mut asked = thread.task_id.iter();
    asked.try_for_each(|asked| same_task(asked, &task.id))?;
    let mut asked = thread.context_id.iter();
    asked.try_for_each(|asked| same_id("context", asked, &task.context_id))
}

fn same_id(kind: &str, asked: &str, answered: &str) -> Result<(), ClientError> {
    if answered.is_empty() || answered == asked {
        return Ok(());
    }
    Err(ClientError::Protocol(format!(
        "it answered about the {kind} {}, and was asked about {}",
        excerpt(&json!(answered)),
        excerpt(&json!(asked)),
    )))
}
