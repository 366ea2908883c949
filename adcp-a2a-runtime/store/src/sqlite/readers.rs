//! The connections that read beside the writer.

use std::sync::{Mutex, MutexGuard};

use rusqlite::{Connection, InterruptHandle};

use super::whereabouts::Files;
use super::{file, locked, statement};
use crate::DatabaseError;
use crate::sql::{Output, SqlValue};

/// How often a read starts again for the sake of the log, before it fails.
const RESTARTS: usize = 3;

pub(super) struct Readers {
    pub(super) files: Files,
    idle: Mutex<Vec<Connection>>,
    interrupts: Mutex<Vec<InterruptHandle>>,
    gate: Mutex<()>,
}

impl Readers {
    pub(super) fn new(files: Files) -> Self {
        Self {
            files,
            idle: Mutex::default(),
            interrupts: Mutex::default(),
            gate: Mutex::default(),
        }
    }

    pub(super) fn read(&self, sql: &str, parameters: &[SqlValue]) -> Result<Output, DatabaseError> {
        let connection = locked(&self.idle).pop();
        let connection = connection.map_or_else(|| self.connect(), Ok)?;
        let mut output = statement::run(&connection, sql, parameters, true);
        for _ in 0..RESTARTS {
            if output.as_ref().is_err_and(DatabaseError::is_interrupted) {
                drop(self.hold_back());
                output = statement::run(&connection, sql, parameters, true);
            }
        }
        locked(&self.idle).push(connection);
        output
    }

    /// Stops the reads under way. Each starts again.
    pub(super) fn interrupt(&self) {
        locked(&self.interrupts)
            .iter()
            .for_each(InterruptHandle::interrupt);
    }

    /// Keeps interrupted reads from starting again, until the guard is dropped.
    pub(super) fn hold_back(&self) -> MutexGuard<'_, ()> {
        locked(&self.gate)
    }

    fn connect(&self) -> Result<Connection, DatabaseError> {
        // It would find another file than the writer's.
        self.files.check()?;
        let connection = file::open_reader(&self.files.database.path)?;
        locked(&self.interrupts).push(connection.get_interrupt_handle());
        Ok(connection)
    }
}
