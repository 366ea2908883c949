//! What the ignored tests use from outside the project: PostgreSQL and the official SDKs.

use std::path::Path;
use std::process::Command;

use adcp_a2a_runtime::Database;
use serde_json::Value;

use crate::agent::binary;
use crate::{peers, shared};

/// The URL of a new, empty database on the server at `ADCP_TEST_POSTGRES`.
pub async fn fresh_database() -> String {
    let admin =
        std::env::var("ADCP_TEST_POSTGRES").expect("set ADCP_TEST_POSTGRES to a server's URL");
    let name = format!("test_{}", uuid::Uuid::new_v4().simple());
    let server = Database::open(&admin).await.unwrap();
    server
        .execute(&format!("CREATE DATABASE {name}"), &[])
        .await
        .unwrap();
    format!("{}/{name}", admin.rsplit_once('/').unwrap().0)
}

/// The network namespace is new, so the port is free.
const START_SELLER: &str = r#"
    "$0" --listen 127.0.0.1:4001 --token peer=token --approval-delay 0 {flags} >&2 &
    trap 'kill $!' EXIT
    url=http://127.0.0.1:4001
    curl -sf -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused $url/readyz || exit
"#;

/// Starts the example seller offline, runs the shell's `calls`, and gives the JSON lines printed.
///
/// In `calls`, `"$@"` runs `script` with the SDKs of the folder `sdks`, and `$url` is the seller's.
pub fn run_peer(sdks: &str, interpreter: &Path, script: &Path, calls: &str) -> Vec<Value> {
    run_peer_against("", sdks, interpreter, script, calls)
}

/// Like [`run_peer`], with more `flags` for the seller, as the shell would read them.
pub fn run_peer_against(
    flags: &str,
    sdks: &str,
    interpreter: &Path,
    script: &Path,
    calls: &str,
) -> Vec<Value> {
    let directory = tempfile::tempdir().unwrap();
    // Node looks for packages beside the script.
    let copy = directory.path().join(script.file_name().unwrap());
    std::fs::copy(script, &copy).unwrap();
    let packages = peers().join(sdks).join("node_modules");
    std::os::unix::fs::symlink(packages, directory.path().join("node_modules")).unwrap();
    let output = Command::new(shared().join("peers/offline.sh"))
        .args([
            "sh",
            "-c",
            &(START_SELLER.replace("{flags}", flags) + calls),
        ])
        .args([&binary("example-seller"), interpreter, &copy])
        .current_dir(directory.path())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    stdout
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}
