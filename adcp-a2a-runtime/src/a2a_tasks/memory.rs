//! The Tasks that this replica holds: those it is running, and a bounded cache of finished reads.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use adcp_a2a_store::now;

use super::cell::Cell;
use crate::model::{Limits, lock};

#[derive(Default)]
pub(crate) struct Memory(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    by_id: HashMap<String, Entry>,
    /// The cached Tasks by ticket, which is oldest first.
    cached: BTreeMap<u64, Cached>,
    cached_bytes: usize,
    last_ticket: u64,
}

struct Entry {
    cell: Arc<Cell>,
    /// A running Task has none, and is never evicted.
    ticket: Option<u64>,
}

struct Cached {
    cell: Arc<Cell>,
    size: usize,
    expires_at: i64,
}

impl Tables {
    fn remove(&mut self, id: &str) {
        let ticket = self.by_id.remove(id).and_then(|entry| entry.ticket);
        self.cached_bytes -= ticket
            .and_then(|ticket| self.cached.remove(&ticket))
            .map_or(0, |cached| cached.size);
    }

    fn evict(&mut self, limits: &Limits) {
        let now = now();
        while let Some(oldest) = self.cached.first_entry()
            && (self.cached_bytes > limits.task_cache_bytes || oldest.get().expires_at <= now)
        {
            let oldest = oldest.remove();
            self.cached_bytes -= oldest.size;
            self.by_id.remove(&oldest.cell.current().id);
        }
    }
}

impl Memory {
    pub(super) fn add_running(&self, cell: &Arc<Cell>) {
        if cell.is_retrievable() {
            let id = cell.current().id.clone();
            let mut tables = lock(&self.0);
            tables.remove(&id);
            let cell = Arc::clone(cell);
            tables.by_id.insert(id, Entry { cell, ticket: None });
        }
    }

    /// Leaves a Task that has stopped running to the store, or caches it if the store lacks it.
    pub(super) fn settle(&self, cell: &Arc<Cell>, limits: &Limits) {
        let mut tables = lock(&self.0);
        // The Task is read under the lock, because a new message may have set it running again.
        let task = cell.current();
        if task.is_running() || !cell.is_retrievable() {
            return;
        }
        tables.remove(&task.id);
        let size = task.size();
        if !cell.is_stored() && size <= limits.task_cache_bytes {
            tables.last_ticket += 1;
            let ticket = tables.last_ticket;
            let expires_at = task.expires_at(limits.task_time);
            let cached = Cached {
                cell: Arc::clone(cell),
                size,
                expires_at,
            };
            tables.cached.insert(ticket, cached);
            let (cell, ticket) = (Arc::clone(cell), Some(ticket));
            tables.by_id.insert(task.id.clone(), Entry { cell, ticket });
            tables.cached_bytes += size;
            tables.evict(limits);
        }
    }

    pub(super) fn get(&self, principal: &str, id: &str, limits: &Limits) -> Option<Arc<Cell>> {
        let cell = Arc::clone(&lock(&self.0).by_id.get(id)?.cell);
        Some(cell).filter(|cell| is_visible(cell, principal, limits, now()))
    }

    pub(super) fn all_of(&self, principal: &str, limits: &Limits) -> Vec<Arc<Cell>> {
        let now = now();
        let tables = lock(&self.0);
        let cells = tables.by_id.values().map(|entry| &entry.cell);
        cells
            .filter(|cell| is_visible(cell, principal, limits, now))
            .cloned()
            .collect()
    }
}

fn is_visible(cell: &Cell, principal: &str, limits: &Limits, now: i64) -> bool {
    *cell.principal == *principal && {
        let task = cell.current();
        task.is_running() || task.expires_at(limits.task_time) > now
    }
}
