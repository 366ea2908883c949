//! A2A's own Task methods. An A2A Task is one invocation, and ends when its handler returns.

use adcp_a2a_wire::{self as wire, ListTasksRequest, ListTasksResponse, Method, TaskState};
use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::json;

use crate::a2a::channel::read;
use crate::a2a::exchange::same_task;
use crate::a2a::task::A2aTask;
use crate::card::Card;
use crate::client::Client;
use crate::error::ClientError;

/// Which A2A Tasks to list. The default is all of the caller's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct A2aTaskFilter(ListTasksRequest);

impl A2aTaskFilter {
    /// Only those of this context.
    pub fn with_context_id(mut self, context_id: impl Into<String>) -> Self {
        self.0.context_id = Some(context_id.into());
        self
    }

    /// Only those in this state.
    pub fn with_state(mut self, state: TaskState) -> Self {
        self.0.status = state;
        self
    }

    /// Only those whose status has changed at this time or later.
    pub fn with_updated_since(mut self, time: DateTime<Utc>) -> Self {
        self.0.status_timestamp_after = Some(time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
        self
    }

    /// At most this many on a page, from 1 to 100.
    pub fn with_page_size(mut self, size: u8) -> Self {
        self.0.page_size = Some(size.into());
        self
    }
}

/// A page of A2A Tasks, the newest first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct A2aTaskPage {
    /// The Tasks of this page.
    pub tasks: Vec<A2aTask>,
    /// The number of Tasks on all pages.
    pub total: usize,
    /// The filter that gets the next page, if there is one.
    pub next: Option<A2aTaskFilter>,
}

impl Client {
    /// Fetches an A2A Task. Submitted work is not one: see [`resume`](Self::resume).
    pub async fn a2a_task(&self, id: &str) -> Result<A2aTask, ClientError> {
        self.connection.a2a()?.task(id).await.map(A2aTask)
    }

    /// Lists the caller's A2A Tasks.
    pub async fn a2a_tasks(&self, filter: A2aTaskFilter) -> Result<A2aTaskPage, ClientError> {
        let page: ListTasksResponse = read(
            self.connection
                .a2a()?
                .fetch(Method::ListTasks, json!(filter.0))
                .await?,
        )?;
        let page_token = Some(page.next_page_token).filter(|token| !token.is_empty());
        Ok(A2aTaskPage {
            tasks: page.tasks.into_iter().map(A2aTask).collect(),
            total: page.total_size.try_into().unwrap_or_default(),
            next: page_token
                .is_some()
                .then_some(A2aTaskFilter(ListTasksRequest {
                    page_token,
                    ..filter.0
                })),
        })
    }

    /// Cancels a running or paused A2A Task. It never touches submitted work.
    pub async fn cancel_a2a_task(&self, id: &str) -> Result<A2aTask, ClientError> {
        let channel = &self.connection.a2a()?.channel;
        let task: wire::Task = read(channel.call(Method::CancelTask, json!({"id": id})).await?)?;
        same_task(id, &task.id)?;
        Ok(A2aTask(task))
    }

    /// Fetches the card that the agent shows to authenticated callers.
    pub async fn extended_card(&self) -> Result<Card, ClientError> {
        let card = self
            .connection
            .a2a()?
            .fetch(Method::GetExtendedAgentCard, json!({}))
            .await?;
        wire::profile::check_card(&card)
            .map_err(|violation| ClientError::Card(violation.to_string()))?;
        Ok(Card(card))
    }
}
