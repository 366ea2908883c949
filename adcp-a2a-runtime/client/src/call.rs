//! A call that has yet to be awaited.

use std::pin::Pin;

use adcp_a2a_wire::Task;
use serde_json::Value;

use crate::exchange::{Thread, Watcher};
use crate::{A2aTask, Client, ClientError, Operation, Outcome, ProgressReport, request};

type OnProgress<'a, T> = Box<dyn FnMut(ProgressReport<T>) + Send + 'a>;

pub(crate) enum Start {
    Send(Value),
    Follow(String),
}

/// A call to an agent. Await it for its [`Outcome`].
#[must_use = "a call is sent only when it is awaited"]
pub struct Call<'a, T> {
    client: &'a Client,
    task: String,
    start: Start,
    thread: Thread,
    on_progress: Option<OnProgress<'a, T>>,
}

impl<T> std::fmt::Debug for Call<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Call")
            .field("task", &self.task)
            .finish_non_exhaustive()
    }
}

impl<'a, T: Operation> Call<'a, T> {
    pub(crate) fn new(client: &'a Client, task: &str, start: Start) -> Self {
        Self {
            client,
            task: task.to_owned(),
            start,
            thread: Thread::default(),
            on_progress: None,
        }
    }

    /// Streams the call, and tells `on_progress` of each update while the handler runs. The first
    /// has the A2A Task's id, with which to cancel. An agent that can't stream is called plainly.
    pub fn on_progress(mut self, on_progress: impl FnMut(ProgressReport<T>) + Send + 'a) -> Self {
        self.on_progress = Some(Box::new(on_progress));
        self
    }

    /// Puts the call in an A2A context, by which its Task can be listed.
    pub fn context_id(mut self, context_id: impl Into<String>) -> Self {
        self.thread.context_id = Some(context_id.into());
        self
    }

    /// Sends the request to a Task that is paused for input, as
    /// [`InputRequest::answer`](crate::InputRequest::answer) does, in a process that has only its id.
    pub fn continuing(self, task: &A2aTask) -> Self {
        self.in_task(task.id(), task.context_id())
    }

    pub(crate) fn in_task(mut self, id: &str, context_id: &str) -> Self {
        self.thread = Thread {
            context_id: (!context_id.is_empty()).then(|| context_id.to_owned()),
            task_id: Some(id.to_owned()),
        };
        self
    }

    /// Returns as soon as the A2A Task exists, while the handler runs on.
    /// [`Client::follow`] gets the outcome.
    pub async fn start(self) -> Result<A2aTask, ClientError> {
        let connection = &self.client.0;
        match self.start {
            Start::Send(input) => {
                let request = request::prepare(connection, &self.task, input)?;
                connection.start(&request, &self.thread).await.map(A2aTask)
            }
            Start::Follow(id) => self.client.a2a_task(&id).await,
        }
    }

    async fn run(self) -> Result<Outcome<T>, ClientError> {
        let Self {
            client,
            task,
            start,
            thread,
            on_progress,
        } = self;
        let contract = client.contract(&task);
        let mut watcher = on_progress.map(|mut on_progress| {
            let contract = contract.clone();
            move |task: &Task| on_progress(ProgressReport::of_task(&contract, task))
        });
        let watcher = watcher.as_mut().map(|watcher| watcher as &mut Watcher<'_>);
        match start {
            Start::Send(input) => {
                let request = request::prepare(&client.0, &task, input)?;
                let (task, answer) = client.0.invoke(&request, thread, watcher).await?;
                Outcome::new(
                    client,
                    request.contract,
                    request.input.get("account"),
                    task,
                    answer,
                )
            }
            Start::Follow(id) => {
                let (task, answer) = client.0.follow(&contract, id, watcher).await?;
                Outcome::new(client, contract, None, task, answer)
            }
        }
    }
}

impl<'a, T: Operation> IntoFuture for Call<'a, T> {
    type Output = Result<Outcome<T>, ClientError>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
