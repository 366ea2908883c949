//! Running one statement on a connection.

use rusqlite::types::{Null, ValueRef};
use rusqlite::{Connection, ErrorCode};

use crate::DatabaseError;
use crate::error::Kind;
use crate::sql::{Output, Row, SqlValue, Statement};

/// A statement that can go to another thread.
pub(super) struct OwnedStatement {
    pub(super) sql: String,
    pub(super) parameters: Vec<SqlValue>,
}

impl From<&Statement<'_>> for OwnedStatement {
    fn from(statement: &Statement<'_>) -> Self {
        Self {
            sql: statement.sql.to_owned(),
            parameters: statement.parameters.clone(),
        }
    }
}

impl OwnedStatement {
    pub(super) fn write(&self, connection: &Connection) -> Result<Output, DatabaseError> {
        run(connection, &self.sql, &self.parameters, false)
    }
}

pub(super) fn run(
    connection: &Connection,
    sql: &str,
    parameters: &[SqlValue],
    read_only: bool,
) -> Result<Output, DatabaseError> {
    let mut prepared = connection.prepare_cached(sql).map_err(failure)?;
    let writes = !prepared.readonly();
    if writes && read_only {
        return Err(DatabaseError::of(Kind::NotARead, "the statement writes"));
    }
    bind(&mut prepared, parameters)?;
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

pub(super) fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

pub(super) fn failure(error: rusqlite::Error) -> DatabaseError {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::ConstraintViolation) => Kind::Constraint,
        Some(ErrorCode::OperationInterrupted) => Kind::Interrupted,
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
