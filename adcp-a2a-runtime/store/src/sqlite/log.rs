//! Keeping the write-ahead log short.
//!
//! SQLite starts the log over only at a moment when nobody reads from it, which overlapping reads
//! never give it. So past a size, the writer waits for such a moment.

use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;

use super::readers::Readers;
use super::whereabouts::Files;

/// Twice the size at which SQLite itself tries to start over.
const LONG: u64 = 32 * 1024 * 1024;

const TRIES: usize = 40;
const PAUSE: Duration = Duration::from_millis(5);

pub(super) struct Log {
    readers: Arc<Readers>,
    /// The size at which the last try failed, as another program was reading.
    stuck_at: u64,
}

impl Log {
    pub(super) fn new(readers: Arc<Readers>) -> Self {
        Self {
            readers,
            stuck_at: 0,
        }
    }

    pub(super) fn files(&self) -> &Files {
        &self.readers.files
    }

    /// Call this between transactions.
    pub(super) fn keep_short(&mut self, writer: &Connection) {
        let size = self.files().log.path.metadata().map_or(0, |log| log.len());
        self.stuck_at = self.stuck_at.min(size);
        if size < self.stuck_at + LONG {
            return;
        }
        if self.empty(writer) {
            self.stuck_at = 0;
        } else {
            tracing::warn!(
                size,
                "SQLite's log grows, as another program keeps reading it"
            );
            self.stuck_at = size;
        }
    }

    /// A deleted log holds confirmed commits, and is still open. This moves them into the database.
    pub(super) fn salvage(&self, writer: &Connection) {
        if self.files().database.is_in_place() && !self.files().log.is_in_place() {
            self.empty(writer);
        }
    }

    /// Waits for the reads under way. Those that take too long have to start again.
    fn empty(&self, writer: &Connection) -> bool {
        checkpoint(writer, || {}) || {
            let _held_back = self.readers.hold_back();
            checkpoint(writer, || self.readers.interrupt())
        }
    }
}

fn checkpoint(writer: &Connection, between_tries: impl Fn()) -> bool {
    for _ in 0..TRIES {
        let is_busy = writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        if is_busy == Ok(false) {
            return true;
        }
        between_tries();
        std::thread::sleep(PAUSE);
    }
    false
}
