//! One SQLite transaction that several of ours share, each as a savepoint, to share one sync to disk.
//!
//! Finished transactions are its members. At most one more is open. When that one is slow or fails,
//! the members are committed without it, and a [`Journal`] restores whatever was undone for that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::holder::Hold;
use super::journal::Journal;
use super::log::Log;
use super::statement::{OwnedStatement, failure};
use crate::sql::Output;
use crate::{DatabaseError, Turn};

/// How long a batch takes in further members.
const GATHERING: Duration = Duration::from_millis(20);

pub(super) type Committed = Result<(), DatabaseError>;

pub(super) struct Batch {
    connection: Connection,
    log: Log,
    /// Counts the batches that have ended.
    pub(super) number: u64,
    members: Vec<oneshot::Sender<Committed>>,
    first_finished: Instant,
    /// Of the members. `None` if one of them kept none.
    journal: Option<Journal>,
    open: Option<Open>,
}

struct Open {
    hold: Hold,
    turn: Turn,
    /// Always there while the batch has members.
    journal: Option<Journal>,
}

/// Tells the members how their commit went, when it is dropped.
pub(super) struct News(Vec<oneshot::Sender<Committed>>, Committed);

impl Drop for News {
    fn drop(&mut self) {
        for member in self.0.drain(..) {
            let _ = member.send(self.1.clone());
        }
    }
}

impl Batch {
    pub(super) fn new(connection: Connection, log: Log) -> Self {
        Self {
            connection,
            log,
            number: 0,
            members: Vec::new(),
            first_finished: Instant::now(),
            journal: Some(Journal::default()),
            open: None,
        }
    }

    /// Takes SQLite's lock, unless the batch has it already. Another process may hold it.
    pub(super) fn lock_file(&mut self) -> rusqlite::Result<()> {
        if self.connection.is_autocommit() {
            // Members that SQLite has undone must not pass for part of the new transaction.
            self.commit_members();
            self.control("BEGIN IMMEDIATE")?;
        }
        Ok(())
    }

    pub(super) fn open(&mut self, hold: Hold, turn: Turn) -> Result<(), DatabaseError> {
        if let Err(error) = self.control("SAVEPOINT member") {
            self.roll_back();
            return Err(failure(error));
        }
        let journal = Some(Journal::default());
        self.open = Some(Open {
            hold,
            turn,
            journal,
        });
        Ok(())
    }

    pub(super) fn run(
        &mut self,
        session: u64,
        statement: &Arc<OwnedStatement>,
    ) -> Result<Output, DatabaseError> {
        self.check_open(session)?;
        let output = statement.write(&self.connection)?;
        if let Some(open) = &mut self.open
            && let Some(journal) = &mut open.journal
        {
            journal.count(statement, &output);
            if journal.is_large() && self.members.is_empty() {
                open.journal = None;
            } else {
                journal.record(statement, &output);
            }
        }
        Ok(output)
    }

    /// A script is kept in no journal, so it runs alone.
    pub(super) fn script(&mut self, session: u64, sql: &str) -> Result<(), DatabaseError> {
        self.commit_members();
        self.check_open(session)?;
        if let Some(open) = &mut self.open {
            open.journal = None;
        }
        self.connection.execute_batch(sql).map_err(failure)
    }

    /// Makes the open transaction a member.
    pub(super) fn finish(
        &mut self,
        session: u64,
        member: oneshot::Sender<Committed>,
    ) -> Result<Option<Turn>, DatabaseError> {
        self.check_open(session)?;
        self.control("RELEASE member").map_err(failure)?;
        if self.members.is_empty() {
            self.first_finished = Instant::now();
        }
        self.members.push(member);
        Ok(self.open.take().map(|open| {
            match (&mut self.journal, open.journal) {
                (Some(journal), Some(own)) => journal.append(own),
                (journal, _) => *journal = None,
            }
            open.turn
        }))
    }

    /// Rolls back the open transaction, if that is still `session`.
    pub(super) fn abandon(&mut self, session: u64) -> Option<Turn> {
        let open = self.open.take_if(|open| open.hold.session == session)?;
        self.undo_open();
        Some(open.turn)
    }

    pub(super) fn members(&self) -> usize {
        self.members.len()
    }

    /// Whether another transaction may join before the commit.
    pub(super) fn has_room(&self) -> bool {
        !self.connection.is_autocommit()
            && self.first_finished.elapsed() < GATHERING
            && self
                .journal
                .as_ref()
                .is_some_and(|journal| !journal.is_large())
    }

    /// Commits the members and tells them. An open transaction goes on in a new batch.
    pub(super) fn commit_members(&mut self) {
        if self.members.is_empty() {
            return;
        }
        if self.open.is_some() {
            self.undo_open();
        }
        drop(self.end());
        if let Err(cause) = self.restore_open() {
            tracing::warn!(%cause, "a transaction made way for others, and could not go on");
            self.roll_back();
            self.open = None;
        }
    }

    /// Commits the members, when no transaction is open.
    pub(super) fn end(&mut self) -> News {
        let result = self.commit();
        if result.is_err() {
            self.roll_back();
            self.log.salvage(&self.connection);
        }
        self.number += 1;
        self.journal = Some(Journal::default());
        self.log.keep_short(&self.connection);
        News(std::mem::take(&mut self.members), result)
    }

    fn commit(&self) -> Committed {
        self.log.files().check()?;
        // SQLite undoes everything when a write is interrupted, and may when the disk is full.
        if self.connection.is_autocommit() {
            self.control("BEGIN IMMEDIATE").map_err(failure)?;
            self.replay(self.journal.as_ref())?;
        }
        self.control("COMMIT").map_err(failure)?;
        self.log.files().check()
    }

    fn restore_open(&self) -> Result<(), DatabaseError> {
        let Some(open) = &self.open else {
            return Ok(());
        };
        self.control("BEGIN IMMEDIATE").map_err(failure)?;
        self.control("SAVEPOINT member").map_err(failure)?;
        self.replay(open.journal.as_ref())
    }

    fn replay(&self, journal: Option<&Journal>) -> Result<(), DatabaseError> {
        let lost = || DatabaseError::unavailable("SQLite rolled the transaction back");
        journal.ok_or_else(lost)?.replay(&self.connection)
    }

    fn undo_open(&self) {
        let members_stand = !self.members.is_empty()
            && self.control("ROLLBACK TO member").is_ok()
            && self.control("RELEASE member").is_ok();
        if !members_stand {
            self.roll_back();
        }
    }

    fn roll_back(&self) {
        if !self.connection.is_autocommit()
            && let Err(error) = self.control("ROLLBACK")
        {
            tracing::error!(%error, "SQLite could not roll back");
        }
    }

    fn check_open(&self, session: u64) -> Result<(), DatabaseError> {
        let holder = self.open.as_ref().map(|open| open.hold.session);
        if holder == Some(session) && !self.connection.is_autocommit() {
            return Ok(());
        }
        Err(DatabaseError::unavailable(
            "the transaction was rolled back, as it kept others waiting for SQLite's lock: \
             do slow work before the first write",
        ))
    }

    fn control(&self, sql: &str) -> rusqlite::Result<()> {
        self.connection.prepare_cached(sql)?.raw_execute().map(drop)
    }
}
