//! A copy of a database that is in use.

use std::fs::{self, File};
use std::path::Path;

use super::file;
use super::scratch::Scratch;
use super::statement::failure;
use crate::DatabaseError;

/// `VACUUM INTO` copies one snapshot. SQLite's backup API would start over after every write.
pub(super) fn copy(database: &Path, to: &Path) -> Result<(), DatabaseError> {
    let source = file::open_existing(database)?;
    let to = std::path::absolute(to).map_err(DatabaseError::other)?;
    if to.symlink_metadata().is_ok() {
        return Err(DatabaseError::other("that file exists already"));
    }
    let folder = to.parent().unwrap_or(&to);
    // Only its owner can read it, and it gets its name only once it is whole.
    let scratch = Scratch::inside(folder).map_err(DatabaseError::other)?;
    let draft = scratch.file("backup.db");
    let written = File::create_new(&draft).map_err(DatabaseError::other)?;
    file::restrict_to_owner(&draft)?;
    let name = draft.to_str();
    let name = name.ok_or_else(|| DatabaseError::other("the folder's name isn't UTF-8"))?;
    source.execute("VACUUM INTO ?1", [name]).map_err(failure)?;
    written.sync_all().map_err(DatabaseError::other)?;
    // A rename alone would replace a file that was made meanwhile.
    File::create_new(&to).map_err(DatabaseError::other)?;
    fs::rename(&draft, &to).map_err(DatabaseError::other)?;
    #[cfg(unix)]
    File::open(folder)
        .and_then(|folder| folder.sync_all())
        .map_err(DatabaseError::other)?;
    Ok(())
}
