//! The official A2A SDKs against the example seller.

use std::path::{Path, PathBuf};

use adcp_a2a_tests::outside::run_peer;
use adcp_a2a_tests::{peers, workspace};
use serde_json::{Value, json};

fn run(interpreter: &Path, script: &Path) -> Value {
    run_peer("a2a", interpreter, script, r#""$@" $url token"#).remove(0)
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
