//! An A2A Task, as users see it.

use adcp_a2a_wire::{self as wire, TaskState};
use chrono::{DateTime, Utc};

/// One invocation, as the agent keeps it. [`Client::follow`](crate::Client::follow) gets its typed outcome.
#[derive(Clone, Debug)]
pub struct A2aTask(pub(crate) wire::Task);

impl A2aTask {
    /// The Task's id, which has nothing to do with an AdCP `task_id`.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The conversation that it belongs to.
    pub fn context_id(&self) -> &str {
        &self.0.context_id
    }

    /// Its state when it was fetched.
    pub fn state(&self) -> TaskState {
        self.0.status.state
    }

    /// When its status last changed.
    pub fn updated_at(&self) -> Option<DateTime<Utc>> {
        self.0.status.timestamp.as_ref()?.parse().ok()
    }
}
