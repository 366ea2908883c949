//! A call that has yet to be awaited.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;

use serde_json::Value;

use crate::a2a::exchange::Thread;
use crate::a2a::task::A2aTask;
use crate::connection::Connection;
use crate::error::ClientError;
use crate::operation::Operation;
use crate::outcome::{InputRequest, Outcome};
use crate::progress::{ProgressReport, Watcher};
use crate::salvage::Salvaging;

pub(crate) enum Start {
    Send(Value),
    Follow(String),
}

/// A call to an agent. Await it for its [`Outcome`].
#[must_use = "a call is sent only when it is awaited"]
pub struct Call<'a, T> {
    pub(crate) connection: &'a Arc<Connection>,
    pub(crate) task: String,
    pub(crate) start: Start,
    thread: Thread,
    watcher: Option<Box<Watcher<'a>>>,
    operation: PhantomData<fn() -> T>,
}

impl<T> std::fmt::Debug for Call<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Call")
            .field("task", &self.task)
            .finish_non_exhaustive()
    }
}

impl<'a, T: Operation> Call<'a, T> {
    pub(crate) fn new(connection: &'a Arc<Connection>, task: &str, start: Start) -> Self {
        Self {
            connection,
            task: task.to_owned(),
            start,
            thread: Thread::default(),
            watcher: None,
            operation: PhantomData,
        }
    }

    /// Streams the call, and tells `on_progress` of each update while the handler runs. Over A2A the
    /// first has the Task's id, with which to cancel. An agent that can't stream is called plainly.
    pub fn on_progress(
        mut self,
        mut on_progress: impl FnMut(ProgressReport<T>) + Send + 'a,
    ) -> Self {
        self.watcher = Some(Box::new(move |news| on_progress(ProgressReport::new(news))));
        self
    }

    /// If the response breaks its schema, gives its usable part instead of an error, with its flaws
    /// and its whole JSON. From an agent with AdCP's A2A profile, such a response is still an
    /// error.
    pub fn salvaging(self) -> Call<'a, Salvaging<T>> {
        Call {
            connection: self.connection,
            task: self.task,
            start: self.start,
            thread: self.thread,
            watcher: self.watcher,
            operation: PhantomData,
        }
    }

    /// Puts the call in an A2A context, by which its Task can be listed.
    pub fn context_id(mut self, context_id: impl Into<String>) -> Self {
        self.thread.context_id = Some(context_id.into());
        self
    }

    /// Sends the request to a Task that is paused for input, as [`InputRequest::answer`] does, in a
    /// process that has only its id.
    pub fn continuing(self, task: &A2aTask) -> Self {
        self.in_task(task.id(), task.context_id())
    }

    fn in_task(mut self, id: &str, context_id: &str) -> Self {
        let given = |id: &str| (!id.is_empty()).then(|| id.to_owned());
        self.thread = Thread {
            context_id: given(context_id),
            task_id: given(id),
        };
        self
    }

    /// Returns as soon as the A2A Task exists, while the handler runs on.
    /// [`Client::follow`](crate::Client::follow) gets the outcome.
    pub async fn start(self) -> Result<A2aTask, ClientError> {
        let connection = self.connection;
        let task = match self.start {
            Start::Send(input) => {
                let contract = connection.terms.contract(&self.task, T::SALVAGES);
                let request = connection.prepare(contract, input)?;
                connection.start(&request, &self.thread).await?
            }
            Start::Follow(id) => connection.a2a()?.task(&id).await?,
        };
        Ok(A2aTask(task))
    }

    async fn run(mut self) -> Result<Outcome<T>, ClientError> {
        let connection = self.connection;
        let contract = connection.terms.contract(&self.task, T::SALVAGES);
        let watcher = self.watcher.as_deref_mut();
        match self.start {
            Start::Send(input) => {
                let request = connection.prepare(contract, input)?;
                let answer = connection.invoke(&request, self.thread, watcher).await?;
                Outcome::new(
                    connection,
                    request.contract,
                    request.input.get("account"),
                    answer,
                )
            }
            Start::Follow(id) => {
                let answer = connection.a2a()?.follow(&contract, id, watcher).await?;
                Outcome::new(connection, contract, None, answer)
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

impl<T: Operation> InputRequest<T> {
    /// Continues the paused Task with a whole request, not only what has changed.
    pub fn answer(&self, request: T::Request) -> Call<'_, T> {
        Call::new(
            &self.connection,
            &self.task,
            Start::Send(T::encode(request)),
        )
        .in_task(&self.pause.a2a_task_id, &self.pause.context_id)
    }
}
