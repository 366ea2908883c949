//! Transactions take turns on the one connection that writes, and are committed in a [`Batch`].
//!
//! Nobody is told of success before the commit is on disk. The commit and users' statements run on
//! blocking threads. The framework's own statements are brief, and cost less than a change of thread.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::{Connection, InterruptHandle};
use tokio::runtime::Handle;
use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::batch::Batch;
use super::holder::{Hold, Holders};
use super::log::Log;
use super::statement::{OwnedStatement, failure, is_busy};
use super::{blocking, locked};
use crate::sql::{Output, Statement};
use crate::{DatabaseError, LOCK_WAIT, Owner, Turn, Turns};

/// How often to try for a lock that another process holds, or to interrupt a statement.
const LOCK_POLL: Duration = Duration::from_millis(2);

/// How often one who waits looks at the holder's time limit.
const HOLDER_POLL: Duration = Duration::from_millis(50);

/// The wait while another process keeps the lock, so that refusals don't pile up.
const SHORT_WAIT: Duration = Duration::from_millis(500);

/// The longest that a finished transaction waits for an open one.
const PATIENCE: Duration = Duration::from_millis(100);

pub(super) struct Writer {
    batch: Arc<tokio::sync::Mutex<Batch>>,
    turns: Turns,
    holders: Arc<Mutex<Holders>>,
    interrupt: InterruptHandle,
    running: Mutex<Option<Running>>,
    is_stuck: AtomicBool,
}

/// A statement on a blocking thread.
#[derive(Clone, Copy)]
struct Running {
    session: u64,
    batch: u64,
}

/// One transaction's turn on the connection. Dropping it rolls back.
pub(crate) struct Session {
    writer: Arc<Writer>,
    id: u64,
    runtime: Handle,
    is_finished: bool,
}

impl Writer {
    pub(super) fn new(connection: Connection, log: Log) -> Arc<Self> {
        Arc::new(Self {
            interrupt: connection.get_interrupt_handle(),
            batch: Arc::new(Batch::new(connection, log).into()),
            turns: Turns::new(1, 0),
            holders: Arc::default(),
            running: Mutex::default(),
            is_stuck: AtomicBool::new(false),
        })
    }

    pub(super) async fn begin(self: &Arc<Self>, owner: &Owner) -> Result<Session, DatabaseError> {
        let was_stuck = self.is_stuck.load(Ordering::Relaxed);
        let wait = if was_stuck { SHORT_WAIT } else { LOCK_WAIT };
        let deadline = Instant::now() + wait;
        let Ok(turn) = timeout_at(deadline, self.turn(owner)).await else {
            return Err(DatabaseError::unavailable(format_args!(
                "the database is locked: another transaction did not end within {wait:?}"
            )));
        };
        let mut batch = self.batch.lock().await;
        let locked = loop {
            match batch.lock_file() {
                Err(error) if is_busy(&error) && Instant::now() < deadline => {}
                result => break result,
            }
            sleep(LOCK_POLL).await;
        };
        self.is_stuck.store(locked.is_err(), Ordering::Relaxed);
        locked.map_err(failure)?;
        let hold = Hold::new(&self.holders, owner);
        let id = hold.session;
        batch.open(hold, turn)?;
        Ok(Session {
            writer: Arc::clone(self),
            id,
            runtime: Handle::current(),
            is_finished: false,
        })
    }

    /// Waits for the connection, and ends a transaction that keeps it past its time limit.
    async fn turn(self: &Arc<Self>, owner: &Owner) -> Turn {
        let mut turn = pin!(self.turns.take(owner, 1));
        let mut ended = None;
        loop {
            if let Ok(turn) = timeout(HOLDER_POLL, &mut turn).await {
                return turn;
            }
            let overdue = locked(&self.holders).overdue(owner);
            if let Some(session) = overdue.filter(|_| overdue != ended) {
                ended = overdue;
                tokio::spawn(Arc::clone(self).abandon(session));
            }
        }
    }

    /// Locks the batch, and to get there interrupts a statement that `is_in_the_way`.
    async fn seize(&self, is_in_the_way: impl Fn(Running) -> bool) -> OwnedMutexGuard<Batch> {
        let mut batch = pin!(Arc::clone(&self.batch).lock_owned());
        loop {
            if let Ok(batch) = timeout(LOCK_POLL, &mut batch).await {
                return batch;
            }
            // While this is locked, no other statement can take that one's place.
            let running = locked(&self.running);
            if running.is_some_and(&is_in_the_way) {
                self.interrupt.interrupt();
            }
        }
    }

    async fn abandon(self: Arc<Self>, session: u64) {
        let mut batch = self.seize(|running| running.session == session).await;
        let turn = batch.abandon(session);
        self.pass_on(batch, turn, &Handle::current());
    }

    /// Ends a turn: lets the next in line join the batch, or else commits it first.
    fn pass_on(
        &self,
        mut batch: OwnedMutexGuard<Batch>,
        turn: Option<Turn>,
        runtime: &Handle,
    ) -> bool {
        let commits = turn.is_some()
            && batch.members() > 0
            && (self.turns.waiting() == 0 || !batch.has_room());
        if commits {
            runtime.spawn_blocking(move || {
                let news = batch.end();
                // The news goes last, so that a member who then drops the database closes it.
                drop((batch, turn, news));
            });
        }
        commits
    }

    /// Sees to it that the batch of this number is committed, whatever those who join it do.
    fn commit_soon(self: &Arc<Self>, number: u64) {
        let writer = Arc::downgrade(self);
        tokio::spawn(async move {
            sleep(PATIENCE).await;
            let Some(writer) = writer.upgrade() else {
                return;
            };
            let mut batch = writer.seize(|running| running.batch == number).await;
            if batch.number == number {
                tokio::task::spawn_blocking(move || batch.commit_members());
            }
        });
    }
}

impl Session {
    pub(crate) async fn run(&mut self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        let (session, owned) = (self.id, Arc::new(OwnedStatement::from(statement)));
        if statement.is_brief {
            return self.writer.batch.lock().await.run(session, &owned);
        }
        loop {
            let owned = Arc::clone(&owned);
            match self
                .off_thread(move |batch| batch.run(session, &owned))
                .await
            {
                // Whoever interrupted has the batch next, and restores or ends this transaction.
                Err(error) if error.is_interrupted() => {}
                result => return result,
            }
        }
    }

    pub(crate) async fn script(&mut self, sql: &str) -> Result<(), DatabaseError> {
        if sql.is_empty() {
            return Ok(());
        }
        let (session, sql) = (self.id, sql.to_owned());
        let mut batch = Arc::clone(&self.writer.batch).lock_owned().await;
        blocking(move || batch.script(session, &sql)).await
    }

    async fn off_thread(
        &self,
        statement: impl FnOnce(&mut Batch) -> Result<Output, DatabaseError> + Send + 'static,
    ) -> Result<Output, DatabaseError> {
        let (session, writer) = (self.id, Arc::clone(&self.writer));
        let mut guard = Arc::clone(&writer.batch).lock_owned().await;
        blocking(move || {
            let batch = guard.number;
            *locked(&writer.running) = Some(Running { session, batch });
            let output = statement(&mut guard);
            *locked(&writer.running) = None;
            output
        })
        .await
    }

    pub(crate) async fn commit(mut self) -> Result<(), DatabaseError> {
        let (member, committed) = oneshot::channel();
        let mut batch = Arc::clone(&self.writer.batch).lock_owned().await;
        let turn = batch.finish(self.id, member)?;
        self.is_finished = true;
        let (is_first, number) = (batch.members() == 1, batch.number);
        if !self.writer.pass_on(batch, turn, &self.runtime) && is_first {
            self.writer.commit_soon(number);
        }
        committed.await.map_err(DatabaseError::unavailable)?
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.is_finished {
            return;
        }
        if let Ok(mut batch) = Arc::clone(&self.writer.batch).try_lock_owned() {
            let turn = batch.abandon(self.id);
            self.writer.pass_on(batch, turn, &self.runtime);
        } else {
            self.runtime
                .spawn(Arc::clone(&self.writer).abandon(self.id));
        }
    }
}
