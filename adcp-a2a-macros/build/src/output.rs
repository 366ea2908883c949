//! Writes the cards so that cargo reruns the script when one is stale, and only then.
//!
//! Cargo reruns a script when a watched path is newer than the start of the script's last run, and
//! then recompiles the crate. Writing the card every time would recompile at every build. Writing
//! only changes would still cost one build more. Dating a change further back would hide it from
//! the run for other features, whose card it has replaced. So a change is dated to exactly the
//! start of this run.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::cards::{CARD_FILE, Cards};
use crate::package::variable;

pub(crate) struct Output {
    out_dir: PathBuf,
    /// `<target dir>/adcp/<package>`.
    published: PathBuf,
    started: Option<SystemTime>,
}

impl Output {
    pub(crate) fn from_environment(package: &str) -> io::Result<Self> {
        Self::new(variable("OUT_DIR")?, package)
    }

    /// `out_dir` lies in `<target dir>/<profile>/build`. Nothing else tells of `--target-dir`.
    pub(crate) fn new(out_dir: PathBuf, package: &str) -> io::Result<Self> {
        let build = out_dir
            .ancestors()
            .find(|directory| directory.ends_with("build"));
        let target = build
            .and_then(|build| build.ancestors().nth(2))
            .ok_or_else(|| {
                io::Error::other(format!("{} is in no target directory", out_dir.display()))
            })?;
        let stamp = fs::metadata(out_dir.with_file_name("invoked.timestamp"));
        Ok(Self {
            published: target.join("adcp").join(package),
            started: stamp.and_then(|stamp| stamp.modified()).ok(),
            out_dir,
        })
    }

    /// What cargo must watch. A directory also shows a card that another run has added.
    pub(crate) fn watched(&self) -> &PathBuf {
        &self.published
    }

    /// Leaves exactly these cards.
    pub(crate) fn replace(&self, cards: &Cards) -> io::Result<()> {
        [&self.out_dir, &self.published]
            .into_iter()
            .try_for_each(|directory| {
                self.replace_in(directory, cards).map_err(|error| {
                    io::Error::new(error.kind(), format!("{}: {error}", directory.display()))
                })
            })
    }

    fn replace_in(&self, directory: &Path, cards: &Cards) -> io::Result<()> {
        let mut has_changed = !directory.is_dir();
        fs::create_dir_all(directory)?;
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.ends_with(CARD_FILE) && !cards.contains_key(&name) {
                fs::remove_file(entry.path())?;
                has_changed = true;
            }
        }
        for (name, json) in cards {
            let file = directory.join(name);
            if !fs::read(&file).is_ok_and(|old| old == json.as_bytes()) {
                fs::write(&file, json)?;
                self.date(File::options().write(true).open(file));
                has_changed = true;
            }
        }
        if has_changed {
            self.date(File::open(directory));
        }
        Ok(())
    }

    /// Where a date can't be set, as on a directory on Windows, the price is one more build.
    fn date(&self, file: io::Result<File>) {
        if let (Ok(file), Some(started)) = (file, self.started) {
            let _ = file.set_modified(started);
        }
    }
}
