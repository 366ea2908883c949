//! What transactions have done so far, so that it can be done again after a rollback.

use std::sync::Arc;

use rusqlite::Connection;

use super::statement::OwnedStatement;
use crate::DatabaseError;
use crate::sql::{Output, SqlValue};

/// A journal past this size isn't worth its memory.
const LARGE: usize = 1024 * 1024;

/// Statements, each with what it gave.
#[derive(Default)]
pub(super) struct Journal {
    steps: Vec<(Arc<OwnedStatement>, Output)>,
    bytes: usize,
}

impl Journal {
    /// Counts a step, which [`Self::record`] may then add.
    pub(super) fn count(&mut self, statement: &OwnedStatement, output: &Output) {
        let results = output.rows.iter().flat_map(|row| &row.0);
        let sizes = statement.parameters.iter().chain(results).map(|value| {
            size_of::<SqlValue>()
                + match value {
                    SqlValue::Text(text) => text.len(),
                    SqlValue::Bytes(bytes) => bytes.len(),
                    _ => 0,
                }
        });
        self.bytes += statement.sql.len() + sizes.sum::<usize>();
    }

    pub(super) fn record(&mut self, statement: &Arc<OwnedStatement>, output: &Output) {
        self.steps.push((Arc::clone(statement), output.clone()));
    }

    pub(super) fn append(&mut self, later: Self) {
        self.steps.extend(later.steps);
        self.bytes += later.bytes;
    }

    pub(super) fn is_large(&self) -> bool {
        self.bytes > LARGE
    }

    /// Runs the statements again. Their transactions have acted on the first results, so any other
    /// result is an error.
    pub(super) fn replay(&self, connection: &Connection) -> Result<(), DatabaseError> {
        for (statement, first) in &self.steps {
            if statement.write(connection)? != *first {
                return Err(DatabaseError::unavailable(
                    "the transaction had to be run again, and a statement gave another result",
                ));
            }
        }
        Ok(())
    }
}
