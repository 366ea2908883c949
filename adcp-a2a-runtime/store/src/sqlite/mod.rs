//! SQLite: one connection that writes, and a few that read beside it.

mod file;
mod writer;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::types::{Null, ValueRef};
use rusqlite::{Connection, ErrorCode};
use tempfile::TempDir;
use tokio::sync::Semaphore;
pub(crate) use writer::Session;
use writer::Writer;

use crate::error::Kind;
use crate::sql::{Output, Row, SqlValue, Statement};
use crate::{DatabaseError, LOCK_WAIT};

const READERS: usize = 4;

pub(crate) struct Sqlite {
    readers: Arc<Readers>,
    free_readers: Arc<Semaphore>,
    writer: Writer,
    /// Holds `sqlite::memory:`, as readers need a file to share with the writer.
    _temporary: Option<TempDir>,
}

struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Sqlite {
    pub(crate) async fn open(path: &str) -> Result<Self, DatabaseError> {
        let (path, temporary) = match path {
            "" => return Err(DatabaseError::other("the URL has no path after `sqlite:`")),
            path if path.contains('?') => {
                return Err(DatabaseError::other("a SQLite URL takes no parameters"));
            }
            ":memory:" => {
                tracing::warn!(
                    "the database is temporary: idempotency keys and tasks end with this process"
                );
                let directory = TempDir::new().map_err(DatabaseError::other)?;
                (directory.path().join("adcp.db"), Some(directory))
            }
            // Readers connect later, when the working directory may be another.
            path => (
                std::path::absolute(path).map_err(DatabaseError::other)?,
                None,
            ),
        };
        blocking(move || {
            let writer = Writer::new(file::open_writer(&path, temporary.is_none())?);
            let idle = Mutex::default();
            Ok(Self {
                readers: Arc::new(Readers { path, idle }),
                free_readers: Arc::new(Semaphore::new(READERS)),
                writer,
                _temporary: temporary,
            })
        })
        .await
    }

    pub(crate) async fn begin(&self) -> Result<Session, DatabaseError> {
        self.writer.begin().await
    }

    /// Reads one row by its key on this thread, which costs less than a change of thread would.
    /// `None` if every reader is busy.
    pub(crate) fn read_here(
        &self,
        statement: &Statement<'_>,
    ) -> Option<Result<Output, DatabaseError>> {
        let _turn = self.free_readers.try_acquire().ok()?;
        Some(self.readers.read(statement))
    }

    pub(crate) async fn read(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        let turn = Arc::clone(&self.free_readers).acquire_owned();
        let Ok(Ok(turn)) = tokio::time::timeout(LOCK_WAIT, turn).await else {
            return Err(DatabaseError::unavailable(
                "slow queries have kept every reading connection busy",
            ));
        };
        let readers = Arc::clone(&self.readers);
        let (sql, parameters) = (statement.sql.to_owned(), statement.parameters.clone());
        blocking(move || {
            let _turn = turn;
            readers.read(&Statement {
                sql: &sql,
                parameters,
            })
        })
        .await
    }
}

impl Readers {
    fn read(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let connection = idle().pop();
        let connection = connection.map_or_else(|| file::open_reader(&self.path), Ok)?;
        let output = run(&connection, statement, true);
        idle().push(connection);
        output
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, DatabaseError> + Send + 'static,
) -> Result<T, DatabaseError> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.map_err(DatabaseError::unavailable)?
}

fn run(
    connection: &Connection,
    statement: &Statement<'_>,
    read_only: bool,
) -> Result<Output, DatabaseError> {
    let mut prepared = connection.prepare_cached(statement.sql).map_err(failure)?;
    let writes = !prepared.readonly();
    if writes && read_only {
        return Err(DatabaseError::of(Kind::NotARead, "the statement writes"));
    }
    bind(&mut prepared, &statement.parameters)?;
    let columns = prepared.column_count();
    let mut cursor = prepared.raw_query();
    let mut rows = Vec::new();
    while let Some(row) = cursor.next().map_err(failure)? {
        let values = (0..columns).map(|column| row.get_ref(column).map(to_value));
        rows.push(Row(values.collect::<Result<_, _>>().map_err(failure)?));
    }
    let changed = if writes {
        connection.changes()
    } else {
        rows.len() as u64
    };
    Ok(Output { rows, changed })
}

/// SQLite takes `$2` for a name, and numbers names in the order in which they appear.
fn bind(
    prepared: &mut rusqlite::Statement<'_>,
    parameters: &[SqlValue],
) -> Result<(), DatabaseError> {
    let (wanted, given) = (prepared.parameter_count(), parameters.len());
    if wanted != given {
        return Err(DatabaseError::other(format_args!(
            "the statement has {wanted} parameters, and {given} were given"
        )));
    }
    for place in 1..=wanted {
        let name = prepared.parameter_name(place).unwrap_or("?");
        let number = name.strip_prefix('$').and_then(|n| n.parse::<usize>().ok());
        let Some(value) = number.and_then(|number| parameters.get(number.checked_sub(1)?)) else {
            return Err(DatabaseError::other(format_args!(
                "the statement has the parameter `{name}`: write them as $1 to ${given}"
            )));
        };
        let value: &dyn rusqlite::ToSql = match value {
            SqlValue::Null => &Null,
            SqlValue::Integer(integer) => integer,
            SqlValue::Real(real) => real,
            SqlValue::Text(text) => text,
            SqlValue::Bytes(bytes) => bytes,
        };
        prepared.raw_bind_parameter(place, value).map_err(failure)?;
    }
    Ok(())
}

fn to_value(value: ValueRef<'_>) -> SqlValue {
    match value {
        ValueRef::Null => SqlValue::Null,
        ValueRef::Integer(integer) => SqlValue::Integer(integer),
        ValueRef::Real(real) => SqlValue::Real(real),
        ValueRef::Text(text) => SqlValue::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => SqlValue::Bytes(bytes.to_vec()),
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn failure(error: rusqlite::Error) -> DatabaseError {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::ConstraintViolation) => Kind::Constraint,
        Some(
            ErrorCode::CannotOpen
            | ErrorCode::DatabaseBusy
            | ErrorCode::DatabaseLocked
            | ErrorCode::DiskFull
            | ErrorCode::FileLockingProtocolFailed
            | ErrorCode::OutOfMemory
            | ErrorCode::ReadOnly
            | ErrorCode::SystemIoFailure,
        ) => Kind::Unavailable,
        _ => Kind::Other,
    };
    DatabaseError::of(kind, error)
}
