//! What is heard of work before it ends.

use std::marker::PhantomData;

use adcp_types::{Payload, ReportsProgress};
use serde_json::Value;

use crate::aside;

/// Hears of each change to a running call.
pub(crate) type Watcher<'a> = dyn FnMut(News) + Send + 'a;

#[derive(Debug)]
pub(crate) struct News {
    pub(crate) status: String,
    pub(crate) a2a_task_id: Option<String>,
    pub(crate) message: Option<String>,
    pub(crate) data: Value,
}

/// News of work that has not finished.
#[derive(Debug)]
pub struct ProgressReport<T> {
    news: News,
    operation: PhantomData<fn() -> T>,
}

impl<T> ProgressReport<T> {
    pub(crate) fn new(mut news: News) -> Self {
        aside::trim(&mut news.data);
        Self {
            news,
            operation: PhantomData,
        }
    }

    /// The status in AdCP's words: `submitted`, `working`, `input-required` and so on.
    pub fn status(&self) -> &str {
        &self.news.status
    }

    /// The id of the running A2A Task. Submitted work has none.
    pub fn a2a_task_id(&self) -> Option<&str> {
        self.news.a2a_task_id.as_deref()
    }

    /// How much is done, from 0 to 100.
    pub fn percentage(&self) -> Option<f64> {
        self.news.data["percentage"].as_f64()
    }

    /// What the agent is doing.
    pub fn current_step(&self) -> Option<&str> {
        self.news.data["current_step"].as_str()
    }

    /// The agent's words, for display.
    pub fn message(&self) -> Option<&str> {
        self.news.message.as_deref()
    }

    /// The whole report, as JSON.
    pub fn data(&self) -> Option<&Value> {
        Some(&self.news.data).filter(|data| data.is_object())
    }
}

impl<T: ReportsProgress> ProgressReport<T> {
    /// The whole report.
    pub fn details(&self) -> Option<T::Progress> {
        Payload::from_json(self.data()?).ok()
    }
}
