//! The package being built: its crates, and the configuration that they are compiled in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml_edit::{Document, Item};

use crate::cfg::Configuration;

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) directory: PathBuf,
    pub(crate) configuration: Configuration,
    pub(crate) library: Option<Root>,
    pub(crate) binaries: Vec<Root>,
}

/// The root of a crate.
pub(crate) struct Root {
    pub(crate) name: String,
    pub(crate) file: PathBuf,
}

impl Root {
    fn new(target: &str, file: PathBuf) -> Self {
        Self {
            name: target.replace('-', "_"),
            file,
        }
    }
}

/// One of the variables that cargo sets for a build script.
pub(crate) fn variable(name: &str) -> io::Result<PathBuf> {
    let missing = || {
        io::Error::other(format!(
            "{name} is not set: call `agent_card` from build.rs"
        ))
    };
    env::var_os(name).map(PathBuf::from).ok_or_else(missing)
}

impl Package {
    pub(crate) fn from_environment() -> io::Result<Self> {
        let text = |name| variable(name).map(|value| value.display().to_string());
        Self::read(
            variable("CARGO_MANIFEST_DIR")?,
            text("CARGO_PKG_NAME")?,
            text("CARGO_PKG_VERSION")?,
            Configuration::from_environment(),
        )
    }

    /// Finds the crates as cargo does. `cargo metadata` would know, but refuses a vendored package.
    pub(crate) fn read(
        directory: PathBuf,
        name: String,
        version: String,
        configuration: Configuration,
    ) -> io::Result<Self> {
        let manifest = fs::read_to_string(directory.join("Cargo.toml"))?;
        let manifest = Document::parse(manifest).map_err(io::Error::other)?;
        let manifest = manifest.as_item();
        Ok(Self {
            library: library(manifest, &directory, &name),
            binaries: binaries(manifest, &directory, &name, &configuration),
            name,
            version,
            directory,
            configuration,
        })
    }
}

fn library(manifest: &Item, directory: &Path, package: &str) -> Option<Root> {
    let table = manifest.get("lib");
    let setting = |key| table?.get(key)?.as_str();
    let file = directory.join(setting("path").unwrap_or("src/lib.rs"));
    let exists = table.is_some() || (discovers(manifest, "autolib") && file.is_file());
    exists.then(|| Root::new(setting("name").unwrap_or(package), file))
}

fn binaries(
    manifest: &Item,
    directory: &Path,
    package: &str,
    configuration: &Configuration,
) -> Vec<Root> {
    let mut discovered = discover_binaries(directory, package);
    let mut roots = Vec::new();
    for table in (0..).map_while(|index| manifest.get("bin")?.get(index)) {
        let name = table.get("name").and_then(Item::as_str).unwrap_or(package);
        let path = table.get("path").and_then(Item::as_str);
        let Some(file) = path
            .map(|path| directory.join(path))
            .or(discovered.remove(name))
        else {
            continue;
        };
        discovered.retain(|_, other| *other != file);
        let required = table.get("required-features").and_then(Item::as_array);
        let mut required = required
            .into_iter()
            .flatten()
            .filter_map(|name| name.as_str());
        // A dependency's feature, `dependency/name`, can't be seen from here.
        if required.all(|name| name.contains('/') || configuration.has("feature", Some(name))) {
            roots.push(Root::new(name, file));
        }
    }
    if discovers(manifest, "autobins") {
        roots.extend(
            discovered
                .into_iter()
                .map(|(name, file)| Root::new(&name, file)),
        );
    }
    roots
}

fn discover_binaries(directory: &Path, package: &str) -> BTreeMap<String, PathBuf> {
    let entries = fs::read_dir(directory.join("src/bin"))
        .into_iter()
        .flatten()
        .flatten();
    let others = entries.filter_map(|entry| {
        let name = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|name| !name.starts_with('.'))?;
        Some(match name.strip_suffix(".rs") {
            Some(stem) => (stem.to_owned(), entry.path()),
            None => (name, entry.path().join("main.rs")),
        })
    });
    let main = (package.to_owned(), directory.join("src/main.rs"));
    others
        .chain([main])
        .filter(|(_, file)| file.is_file())
        .collect()
}

fn discovers(manifest: &Item, switch: &str) -> bool {
    let setting = manifest
        .get("package")
        .and_then(|package| package.get(switch));
    setting.and_then(Item::as_bool).unwrap_or(true)
}
