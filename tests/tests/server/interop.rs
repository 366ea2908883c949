//! The official A2A SDKs against the example seller.

use std::path::{Path, PathBuf};
use std::process::Command;

use adcp_a2a_tests::agent::binary;
use adcp_a2a_tests::{peers, shared, workspace};
use serde_json::{Value, json};

/// Starts the seller, and runs the rest of the arguments with its URL and a token. The network
/// namespace is new, so the port is free.
const WITH_SELLER: &str = r#"
    "$0" --listen 127.0.0.1:4001 --token peer=token >&2 &
    trap 'kill $!' EXIT
    curl -sf -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:4001/readyz
    "$@" http://127.0.0.1:4001 token
"#;

fn run(interpreter: &Path, script: &Path) -> Value {
    let directory = tempfile::tempdir().unwrap();
    // Node looks for packages beside the script.
    let copy = directory.path().join(script.file_name().unwrap());
    std::fs::copy(script, &copy).unwrap();
    std::os::unix::fs::symlink(
        peers().join("a2a/node_modules"),
        directory.path().join("node_modules"),
    )
    .unwrap();
    let output = Command::new(shared().join("peers/offline.sh"))
        .args(["sh", "-c", WITH_SELLER])
        .args([&binary("example-seller"), interpreter, &copy])
        .current_dir(directory.path())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

fn python() -> PathBuf {
    peers().join("a2a/venv/bin/python")
}

fn assert_whole_lifecycle(interpreter: &Path, script: &str) {
    let seen = json!({
        "sent": "TASK_STATE_COMPLETED",
        "has_products": true,
        "streamed": ["task", "statusUpdate", "artifactUpdate", "statusUpdate"],
        "read_back": true,
        "paused": "TASK_STATE_INPUT_REQUIRED",
        "listed": 3,
        "cancelled": "TASK_STATE_CANCELED",
        "cancelled_again": "TaskNotCancelableError",
    });
    let script = workspace().join("tests/tests/server/peers").join(script);
    assert_eq!(
        run(interpreter, &script),
        json!({"JSONRPC": seen, "HTTP+JSON": seen})
    );
}

#[test]
#[ignore = "needs the official SDKs"]
fn the_plain_clients_get_products() {
    for (interpreter, script) in [
        (python(), "a2a_client.py"),
        ("node".into(), "a2a_client.mjs"),
    ] {
        let report = run(&interpreter, &peers().join("a2a").join(script));
        assert!(report["products"].as_u64() > Some(0), "{report}");
    }
}

#[test]
#[ignore = "needs the official SDKs"]
fn python_sends_streams_gets_lists_and_cancels_on_both_bindings() {
    assert_whole_lifecycle(&python(), "lifecycle.py");
}

#[test]
#[ignore = "needs the official SDKs"]
fn javascript_sends_streams_gets_lists_and_cancels_on_both_bindings() {
    assert_whole_lifecycle(Path::new("node"), "lifecycle.mjs");
}
