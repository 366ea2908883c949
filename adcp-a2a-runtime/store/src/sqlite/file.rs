//! Opening a file, and making sure first that it is ours.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::statement::{failure, is_busy};
use crate::format::{FORMAT, FRAMEWORK, too_new};
use crate::{DatabaseError, LOCK_WAIT};

/// The letters `AdCP`, in the file's header.
const APPLICATION_ID: i64 = 0x4164_4350;

const CACHED_STATEMENTS: usize = 128;

pub(super) fn open_writer(path: &Path, durable: bool) -> Result<Connection, DatabaseError> {
    if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
        let folder = folder.display();
        return Err(DatabaseError::other(format_args!(
            "the folder `{folder}` doesn't exist"
        )));
    }
    let had_log = path.with_file_name(log_name(path)).exists();
    let connection = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    // Closing would move an existing log into the file, which may yet turn out to be another's.
    let keep_log = |keep| connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep);
    keep_log(had_log).map_err(failure)?;
    if is_blank(&connection, path, "BEGIN")? {
        restrict_to_owner(path)?;
        connection.execute_batch("COMMIT").map_err(failure)?;
        if is_blank(&connection, path, "BEGIN IMMEDIATE")? {
            let mark = connection.pragma_update(None, "application_id", APPLICATION_ID);
            mark.map_err(failure)?;
        }
    }
    connection.execute_batch("COMMIT").map_err(failure)?;
    keep_log(false).map_err(failure)?;
    use_log(&connection)?;
    let synchronous = if durable { "FULL" } else { "OFF" };
    let settings = format!(
        "PRAGMA synchronous = {synchronous}; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096;
         PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 67108864"
    );
    // The first read makes the log and its index.
    let read = connection.query_row("SELECT COUNT(*) FROM sqlite_schema", [], |_| Ok(()));
    read.map_err(failure)?;
    connection.execute_batch(&settings).map_err(failure)?;
    // The writer waits for locks on a timer, so as not to block a thread of the runtime.
    connection.busy_timeout(Duration::ZERO).map_err(failure)?;
    Ok(connection)
}

/// Connects to a database of ours that is there already, and changes nothing.
pub(super) fn open_existing(path: &Path) -> Result<Connection, DatabaseError> {
    if !path.is_file() {
        return Err(DatabaseError::other("there is no such file"));
    }
    let had_log = path.with_file_name(log_name(path)).exists();
    let connection = connect(path, OpenFlags::empty())?;
    let keep_log = connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log);
    keep_log.map_err(failure)?;
    if is_blank(&connection, path, "BEGIN")? {
        return Err(DatabaseError::other("no agent has used it"));
    }
    connection.execute_batch("COMMIT").map_err(failure)?;
    Ok(connection)
}

pub(super) fn open_reader(path: &Path) -> Result<Connection, DatabaseError> {
    let connection = connect(path, OpenFlags::empty())?;
    let settings = "PRAGMA query_only = ON; PRAGMA cache_size = -2048";
    connection.execute_batch(settings).map_err(failure)?;
    Ok(connection)
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, DatabaseError> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags).map_err(failure)?;
    connection.busy_timeout(LOCK_WAIT).map_err(failure)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    Ok(connection)
}

fn log_name(path: &Path) -> std::ffi::OsString {
    let mut name = path.file_name().unwrap_or_default().to_owned();
    name.push("-wal");
    name
}

/// Begins a transaction and looks at the file: blank, ours, or an error that refuses it.
fn is_blank(connection: &Connection, path: &Path, begin: &str) -> Result<bool, DatabaseError> {
    let not_ours = |what: &str| {
        DatabaseError::other(format_args!(
            "it is not an adcp-a2a database, but {what}. It was left as it is"
        ))
    };
    let header = "SELECT application_id, user_version, page_count,
                         (SELECT COUNT(*) FROM sqlite_schema)
                  FROM pragma_application_id, pragma_user_version, pragma_page_count";
    let header = connection.execute_batch(begin).and_then(|()| {
        connection.query_row(header, [], |row| <(i64, i64, i64, i64)>::try_from(row))
    });
    // SQLite takes a file of one byte for an empty one.
    let has_bytes = path.metadata().is_ok_and(|file| file.len() > 0);
    match header {
        Ok((APPLICATION_ID, format, ..)) if format > FORMAT as i64 => {
            Err(too_new(FRAMEWORK, format, FORMAT))
        }
        Ok((APPLICATION_ID, ..)) => Ok(false),
        Ok((0, 0, 0, 0)) if has_bytes => Err(not_ours("some other kind of file")),
        Ok((0, 0, _, 0)) => Ok(true),
        Ok(_) => Err(not_ours("another program's SQLite file")),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            Err(not_ours("some other kind of file"))
        }
        Err(error) => Err(failure(error)),
    }
}

/// The file will hold signing keys and buyers' orders. SQLite gives its log the same mode.
fn restrict_to_owner(path: &Path) -> Result<(), DatabaseError> {
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .map_err(DatabaseError::other)?;
    Ok(())
}

/// A change of journal mode doesn't wait for locks, which processes that start together hold.
fn use_log(connection: &Connection) -> Result<(), DatabaseError> {
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if is_busy(&error) && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result.map_err(failure),
        }
    }
}
