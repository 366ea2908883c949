//! An agent's Tasks, wherever each is kept.

use std::sync::Arc;

use adcp_a2a_store::Store;

use super::cell::{Cell, Shelf, not_found};
use super::memory::Memory;
use super::record::Task;
use crate::engine::Engine;
use crate::model::{Limits, Refusal, Stage};

pub(crate) struct Tasks {
    pub(crate) engine: Arc<Engine>,
    pub(super) limits: Arc<Limits>,
    pub(super) memory: Memory,
    pub(super) shelf: Shelf,
    pub(super) calls: Stage,
}

impl Tasks {
    pub(crate) fn new(engine: Arc<Engine>, calls: Stage) -> Self {
        let (store, kept) = (engine.ledger.store.clone(), engine.limits.task_time);
        Self {
            limits: Arc::clone(&engine.limits),
            engine,
            memory: Memory::default(),
            shelf: Shelf { store, kept },
            calls,
        }
    }

    /// Whether other replicas may be asked about this one's Tasks.
    pub(super) fn are_shared(&self) -> bool {
        self.shelf.store.as_ref().is_some_and(Store::is_shared)
    }

    /// Finds one of a caller's Tasks, up to date.
    pub(super) async fn find(&self, principal: Arc<str>, id: &str) -> Result<Arc<Cell>, Refusal> {
        if let Some(cell) = self.memory.get(&principal, id, &self.limits) {
            cell.refresh(&self.shelf).await?;
            return Ok(cell);
        }
        // No Task has any other kind of id, and PostgreSQL can't even compare some text.
        let store = self
            .shelf
            .store
            .as_ref()
            .filter(|_| uuid::Uuid::try_parse(id).is_ok());
        let row = store
            .ok_or_else(not_found)?
            .a2a_task(&principal, id)
            .await?;
        let cell = Cell::new(principal, Task::from_row(&row.ok_or_else(not_found)?)?);
        cell.fail_if_abandoned(&self.shelf).await?;
        Ok(cell)
    }
}
