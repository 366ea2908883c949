//! A folder for files that must not outlive their use.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// A new folder that only its owner can enter. It is removed, with its files, when dropped.
///
/// The tempfile crate would add three seconds of CPU to every first build.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn inside(parent: &Path) -> io::Result<Self> {
        let name = format!(".adcp-{}", uuid::Uuid::new_v4().simple());
        let path = std::path::absolute(parent)?.join(name);
        let builder = &mut fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(&path).map_err(|cause| {
            io::Error::new(cause.kind(), format!("{}: {cause}", parent.display()))
        })?;
        Ok(Self(path))
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.0));
    }
}
