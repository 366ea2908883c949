//! Compiles one file against the runtime that the tests themselves use, which has every protocol.
//!
//! A package of its own would compile all of the generated types once more.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{cargo_env, nested, workspace};

/// The crates that `adcp-a2a new` may name, and all that those use.
static LIBRARIES: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo_env::remove_package_variables(&mut cargo);
    // As for `agent::binary`, only this selection keeps the features of the test build.
    cargo.args([
        "build",
        "--workspace",
        "--bin=scaffolds",
        "--test=import",
        "--message-format=json",
    ]);
    let output = nested::succeed(cargo.current_dir(workspace())).stdout;
    let messages = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
    let mut messages: Vec<_> = messages.flatten().collect();
    // A macro may have a copy of its own with fewer features, and the map keeps the last.
    messages.sort_by_key(|message| message["features"].as_array().map(Vec::len));
    let libraries = messages.iter().filter_map(|message| {
        let name = message["target"]["name"].as_str()?;
        Some((name.to_owned(), message["filenames"][0].as_str()?.into()))
    });
    libraries.collect()
});

/// rustc for the program `source`, whose output goes beside it. It may use `adcp_a2a_runtime`.
pub fn command(source: &Path) -> Command {
    command_with(source, ["adcp-a2a-runtime"])
}

/// Like [`command`], for a program that uses these packages.
pub fn command_with<'a>(source: &Path, packages: impl IntoIterator<Item = &'a str>) -> Command {
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    let dependencies = LIBRARIES["adcp_a2a_runtime"].parent().unwrap().display();
    rustc
        .current_dir(source.parent().unwrap())
        // `#[adcp_agent]` reads these.
        .envs([
            ("CARGO_PKG_NAME", "program"),
            ("CARGO_PKG_VERSION", "0.1.0"),
        ])
        .arg(source)
        .args(["--edition=2024", "--color=never", "-Dwarnings"])
        .arg(format!("-Ldependency={dependencies}"));
    for name in packages.into_iter().map(|name| name.replace('-', "_")) {
        rustc.arg(format!("--extern={name}={}", LIBRARIES[&name].display()));
    }
    rustc
}
