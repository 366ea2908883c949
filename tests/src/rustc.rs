//! Compiles one file against the runtime that the tests themselves use, which has every protocol.
//!
//! A package of its own would compile all of the generated types once more.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{cargo_env, nested, workspace};

static RUNTIME: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo_env::remove_package_variables(&mut cargo);
    // As for `agent::binary`, only this selection keeps the features of the test build.
    cargo.args([
        "build",
        "--workspace",
        "--bin=example-minimal",
        "--test=import",
        "--message-format=json",
    ]);
    let output = nested::succeed(cargo.current_dir(workspace())).stdout;
    let messages = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
    let mut messages = messages.flatten();
    let runtime = messages.find(|message| message["target"]["name"] == "adcp_a2a_runtime");
    runtime.unwrap()["filenames"][0].as_str().unwrap().into()
});

/// rustc for the program `source`, whose output goes beside it. It may use `adcp_a2a_runtime`.
pub fn command(source: &Path) -> Command {
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    let dependencies = RUNTIME.parent().unwrap().display();
    rustc
        .current_dir(source.parent().unwrap())
        // `#[adcp_agent]` reads these.
        .envs([
            ("CARGO_PKG_NAME", "program"),
            ("CARGO_PKG_VERSION", "0.1.0"),
        ])
        .arg(source)
        .args(["--edition=2024", "--color=never", "-Dwarnings"])
        .arg(format!("--extern=adcp_a2a_runtime={}", RUNTIME.display()))
        .arg(format!("-Ldependency={dependencies}"));
    rustc
}
