//! SQLite: one connection that writes, and a few that read beside it.

mod backup;
mod batch;
mod file;
mod holder;
mod journal;
mod log;
mod readers;
mod statement;
mod whereabouts;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use self::log::Log;
use self::readers::Readers;
use self::statement::OwnedStatement;
use self::whereabouts::Files;
pub(crate) use self::writer::Session;
use self::writer::Writer;
use crate::sql::{Output, Statement};
use crate::{DatabaseError, Owner, Turn};

pub(crate) const READERS: usize = 4;

pub(crate) struct Sqlite {
    readers: Arc<Readers>,
    writer: Arc<Writer>,
    /// Holds `sqlite::memory:`, as readers need a file to share with the writer.
    _temporary: Option<TempDir>,
}

impl Sqlite {
    pub(crate) async fn open(path: &str, may_create: bool) -> Result<Self, DatabaseError> {
        let (path, temporary) = if path == ":memory:" {
            tracing::warn!(
                "the database is temporary: idempotency keys and tasks end with this process"
            );
            let directory = TempDir::new().map_err(DatabaseError::other)?;
            (directory.path().join("adcp.db"), Some(directory))
        } else {
            (checked(path)?, None)
        };
        blocking(move || {
            if !may_create {
                file::open_existing(&path)?;
            }
            let connection = file::open_writer(&path, temporary.is_none())?;
            let readers = Arc::new(Readers::new(Files::at(&path)?));
            Ok(Self {
                writer: Writer::new(connection, Log::new(Arc::clone(&readers))),
                readers,
                _temporary: temporary,
            })
        })
        .await
    }

    pub(crate) async fn backup(path: &str, to: &Path) -> Result<(), DatabaseError> {
        let (path, to) = (checked(path)?, to.to_owned());
        blocking(move || backup::copy(&path, &to)).await
    }

    pub(crate) async fn begin(&self, owner: &Owner) -> Result<Session, DatabaseError> {
        self.writer.begin(owner).await
    }

    /// The reading connection stays taken until the statement ends, so `turn` goes with it.
    pub(crate) async fn read(
        &self,
        statement: &Statement<'_>,
        turn: Turn,
    ) -> Result<Output, DatabaseError> {
        if statement.is_brief {
            return self.readers.read(statement.sql, &statement.parameters);
        }
        let (readers, owned) = (Arc::clone(&self.readers), OwnedStatement::from(statement));
        blocking(move || {
            let _turn = turn;
            readers.read(&owned.sql, &owned.parameters)
        })
        .await
    }

    /// Fails if a restart wouldn't find what these connections read and write.
    pub(crate) fn check_files(&self) -> Result<(), DatabaseError> {
        self.readers.files.check()
    }
}

fn checked(path: &str) -> Result<PathBuf, DatabaseError> {
    match path {
        "" => Err(DatabaseError::other("the URL has no path after `sqlite:`")),
        _ if path.contains('?') => Err(DatabaseError::other("a SQLite URL takes no parameters")),
        _ => std::path::absolute(path).map_err(DatabaseError::other),
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, DatabaseError> + Send + 'static,
) -> Result<T, DatabaseError> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.map_err(DatabaseError::unavailable)?
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
