//! Group commit: transactions take turns on one connection, and share one sync to disk.
//!
//! Each is a savepoint within one SQLite transaction, the batch. The first to finish puts the
//! batch's commit at the back of the queue for the connection, so that all who are already waiting
//! join the batch. Nobody is told of success before that commit is on disk.
//!
//! Statements work on cached pages and run on the caller's thread, as a change of thread would cost
//! more than they do. The commit, which waits for the disk, runs on a blocking thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};
use tokio::time::{Instant, sleep, timeout_at};

use super::{failure, is_busy, run};
use crate::sql::{Output, Statement};
use crate::{DatabaseError, LOCK_WAIT};

/// How often to try for a lock that another process holds.
const LOCK_POLL: Duration = Duration::from_millis(2);

/// The wait for a lock that the last caller didn't get, so that refusals don't pile up.
const SHORT_WAIT: Duration = Duration::from_millis(500);

pub(super) struct Writer {
    batch: Arc<Mutex<Batch>>,
    is_stuck: AtomicBool,
}

struct Batch {
    connection: Connection,
    /// The finished transactions, which wait for the commit.
    members: Vec<oneshot::Sender<Result<(), DatabaseError>>>,
}

/// One transaction's turn on the connection.
pub(crate) struct Session {
    batch: OwnedMutexGuard<Batch>,
    finished: bool,
}

impl Writer {
    pub(super) fn new(connection: Connection) -> Self {
        let members = Vec::new();
        Self {
            batch: Arc::new(Mutex::new(Batch {
                connection,
                members,
            })),
            is_stuck: AtomicBool::new(false),
        }
    }

    pub(super) async fn begin(&self) -> Result<Session, DatabaseError> {
        let was_stuck = self.is_stuck.load(Ordering::Relaxed);
        let session = self
            .begin_within(if was_stuck { SHORT_WAIT } else { LOCK_WAIT })
            .await;
        self.is_stuck.store(session.is_err(), Ordering::Relaxed);
        session
    }

    async fn begin_within(&self, wait: Duration) -> Result<Session, DatabaseError> {
        let deadline = Instant::now() + wait;
        let Ok(mut batch) = timeout_at(deadline, Arc::clone(&self.batch).lock_owned()).await else {
            return Err(DatabaseError::unavailable(format_args!(
                "the database is locked: another transaction did not end within {wait:?}"
            )));
        };
        while batch.connection.is_autocommit() {
            match batch.control("BEGIN IMMEDIATE") {
                Err(error) if is_busy(&error) && Instant::now() < deadline => {}
                result => {
                    result.map_err(failure)?;
                    break;
                }
            }
            sleep(LOCK_POLL).await;
        }
        let mut session = Session {
            batch,
            finished: false,
        };
        session.batch.control("SAVEPOINT member").map_err(failure)?;
        Ok(session)
    }
}

impl Batch {
    fn control(&mut self, sql: &str) -> rusqlite::Result<()> {
        self.connection.prepare_cached(sql)?.raw_execute().map(drop)
    }

    fn commit(&mut self) {
        // The batch that this commit was queued for may have been lost since.
        if !self.members.is_empty() {
            let result = self.control("COMMIT").map_err(failure);
            self.end(&result);
        }
    }

    fn end(&mut self, result: &Result<(), DatabaseError>) {
        if !self.connection.is_autocommit()
            && let Err(error) = self.control("ROLLBACK")
        {
            tracing::error!(%error, "SQLite could not roll back");
        }
        for member in self.members.drain(..) {
            let _ = member.send(result.clone());
        }
    }
}

impl Session {
    pub(crate) fn run(&mut self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        run(&self.batch.connection, statement, false)
    }

    pub(crate) fn script(&mut self, sql: &str) -> Result<(), DatabaseError> {
        self.batch.connection.execute_batch(sql).map_err(failure)
    }

    pub(crate) async fn commit(mut self) -> Result<(), DatabaseError> {
        self.batch.control("RELEASE member").map_err(failure)?;
        self.finished = true;
        let (member, committed) = oneshot::channel();
        self.batch.members.push(member);
        if self.batch.members.len() == 1 {
            let queue = Arc::clone(OwnedMutexGuard::mutex(&self.batch));
            tokio::spawn(async move {
                let mut batch = queue.lock_owned().await;
                tokio::task::spawn_blocking(move || batch.commit());
            });
        }
        drop(self);
        committed.await.map_err(DatabaseError::unavailable)?
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.finished {
            return;
        }
        let batch = &mut *self.batch;
        // After a full disk or an I/O error SQLite may have undone the whole batch by itself. Then
        // the savepoint is gone too, and the other members have to hear of it.
        let others_stand = !batch.members.is_empty()
            && batch.control("ROLLBACK TO member").is_ok()
            && batch.control("RELEASE member").is_ok();
        if !others_stand {
            batch.end(&Err(DatabaseError::unavailable(
                "SQLite rolled back after an error in another transaction",
            )));
        }
    }
}
