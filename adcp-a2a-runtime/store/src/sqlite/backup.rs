//! A copy of a database that is in use.

use std::path::Path;

use tempfile::NamedTempFile;

use super::file;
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
    let draft = NamedTempFile::new_in(folder).map_err(DatabaseError::other)?;
    let name = draft.path().to_str();
    let name = name.ok_or_else(|| DatabaseError::other("the folder's name isn't UTF-8"))?;
    source.execute("VACUUM INTO ?1", [name]).map_err(failure)?;
    draft.as_file().sync_all().map_err(DatabaseError::other)?;
    draft.persist_noclobber(&to).map_err(DatabaseError::other)?;
    #[cfg(unix)]
    std::fs::File::open(folder)
        .and_then(|folder| folder.sync_all())
        .map_err(DatabaseError::other)?;
    Ok(())
}
