//! Builds of packages outside the workspace.
//!
//! They all use trybuild's target directory and flags, so that the runtime and its dependencies are
//! compiled once for them and for the cases in `tests/ui`. A package shares that build if it turns
//! on the runtime's `media-buy` feature and no other.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use crate::workspace;

const TRYBUILD_FLAGS: &str = "--cfg trybuild --verbose --diagnostic-width=140 -A dead_code";

/// The target triple of this machine.
pub static HOST: LazyLock<String> = LazyLock::new(|| {
    let version = succeed(Command::new(env!("CARGO")).arg("-vV")).stdout;
    let version = String::from_utf8(version).unwrap();
    version
        .lines()
        .find_map(|line| line.strip_prefix("host: "))
        .unwrap()
        .to_owned()
});

/// The target directory of every nested build.
pub static TARGET_DIR: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut metadata = Command::new(env!("CARGO"));
    metadata
        .args(["metadata", "--no-deps", "--format-version=1"])
        .current_dir(workspace());
    let metadata: serde_json::Value =
        serde_json::from_slice(&succeed(&mut metadata).stdout).unwrap();
    Path::new(metadata["target_directory"].as_str().unwrap()).join("tests/trybuild")
});

/// `cargo <subcommand>` for the package in `directory`, offline, with `--target` set to [`HOST`].
pub fn cargo(directory: &Path, subcommand: &str) -> Command {
    let mut command = cargo_for_host(directory, subcommand);
    command
        .args(["--target", &HOST])
        .env("RUSTFLAGS", TRYBUILD_FLAGS);
    command
}

/// Like [`cargo`] without `--target`, which shares only what build scripts depend on.
pub fn cargo_for_host(directory: &Path, subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command
        .args([subcommand, "--offline", "--color=never"])
        .current_dir(directory);
    command
        .env("CARGO_TARGET_DIR", &*TARGET_DIR)
        .env("CARGO_INCREMENTAL", "0");
    command.env("CARGO_PROFILE_DEV_DEBUG", "false");
    command
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS");
    command
}

/// Where [`cargo`] puts binaries.
pub fn artifacts() -> PathBuf {
    TARGET_DIR.join(&*HOST).join("debug")
}

/// Where the cards of a package that [`cargo`] has built are.
pub fn cards(package: &str) -> PathBuf {
    TARGET_DIR.join(&*HOST).join("adcp").join(package)
}

/// Gives the package in `directory` the workspace's versions of its dependencies.
pub fn lock_into(directory: &Path) {
    fs::copy(workspace().join("Cargo.lock"), directory.join("Cargo.lock")).unwrap();
}

/// Runs a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output
}
