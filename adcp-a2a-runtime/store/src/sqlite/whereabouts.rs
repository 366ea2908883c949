//! Noticing that a database's files were deleted or replaced.
//!
//! SQLite goes on writing to an open file that has lost its name, and a restart finds none of that.

use std::path::{Path, PathBuf};

use crate::DatabaseError;

/// The files of an open database.
pub(super) struct Files {
    pub(super) database: File,
    pub(super) log: File,
    index: File,
}

pub(super) struct File {
    pub(super) path: PathBuf,
    identity: (u64, u64),
}

impl Files {
    /// Remembers the files that are now at `path`.
    pub(super) fn at(path: &Path) -> Result<Self, DatabaseError> {
        // SQLite keeps the log beside the file that a link leads to.
        let path = path.canonicalize().map_err(DatabaseError::other)?;
        let file = |suffix: &str| {
            let mut name = path.clone().into_os_string();
            name.push(suffix);
            let path = PathBuf::from(name);
            let identity = identity(&path).map_err(DatabaseError::other)?;
            Ok::<_, DatabaseError>(File { path, identity })
        };
        Ok(Self {
            database: file("")?,
            log: file("-wal")?,
            index: file("-shm")?,
        })
    }

    pub(super) fn check(&self) -> Result<(), DatabaseError> {
        let mut files = [&self.database, &self.log, &self.index].into_iter();
        files
            .find(|file| !file.is_in_place())
            .map_or(Ok(()), |file| {
                Err(DatabaseError::unavailable(format_args!(
                    "`{}` was deleted or replaced while in use: restart the agent",
                    file.path.display()
                )))
            })
    }
}

impl File {
    pub(super) fn is_in_place(&self) -> bool {
        identity(&self.path).is_ok_and(|found| found == self.identity)
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> std::io::Result<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().map(|file| (file.dev(), file.ino()))
}

/// Windows lets nobody replace a file that SQLite has open.
#[cfg(not(unix))]
fn identity(path: &Path) -> std::io::Result<(u64, u64)> {
    path.metadata().map(|_| (0, 0))
}
