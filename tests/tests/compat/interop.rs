//! AdCP's official clients against the example seller.

use std::path::Path;
use std::process::Command;

use adcp_a2a_tests::agent::binary;
use adcp_a2a_tests::{peers, shared, workspace};
use serde_json::{Value, json};

/// Starts the seller, and runs the rest of the arguments over each protocol. The network namespace
/// is new, so the port is free.
const WITH_SELLER: &str = r#"
    "$0" --listen 127.0.0.1:4001 --token peer=token --approval-delay 0 >&2 &
    trap 'kill $!' EXIT
    url=http://127.0.0.1:4001
    curl -sf -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused $url/readyz &&
    "$@" $url$A2A_PATH a2a token && "$@" $url/mcp mcp token
"#;

/// What the script reports over A2A and over MCP.
fn run(interpreter: &Path, script: &Path, a2a_path: &str) -> [Value; 2] {
    let directory = tempfile::tempdir().unwrap();
    // Node looks for packages beside the script.
    let copy = directory.path().join(script.file_name().unwrap());
    std::fs::copy(script, &copy).unwrap();
    std::os::unix::fs::symlink(
        peers().join("adcp/node_modules"),
        directory.path().join("node_modules"),
    )
    .unwrap();
    let output = Command::new(shared().join("peers/offline.sh"))
        .args(["sh", "-c", WITH_SELLER])
        .args([&binary("example-seller"), interpreter, &copy])
        .env("A2A_PATH", a2a_path)
        .current_dir(directory.path())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    let reports: Vec<Value> = stdout
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    reports.try_into().unwrap()
}

fn assert_gets_products(interpreter: &Path, script: &str) {
    for report in run(interpreter, &peers().join("adcp").join(script), "/compat") {
        assert_eq!(report["ok"], true, "{report}");
        assert!(report["products"].as_u64() > Some(0), "{report}");
    }
}

#[test]
#[ignore = "needs the official SDKs"]
fn the_typescript_buyer_gets_products_over_a2a_and_mcp() {
    assert_gets_products(Path::new("node"), "buyer.mjs");
}

#[test]
#[ignore = "needs the official SDKs"]
fn the_python_buyer_gets_products_over_a2a_and_mcp() {
    assert_gets_products(&peers().join("adcp/venv/bin/python"), "buyer.py");
}

#[test]
#[ignore = "needs the official SDKs"]
fn the_typescript_client_finds_the_card_from_the_base_url_and_waits_for_a_buy() {
    let expected = json!({
        "first": "submitted",
        "last": "completed",
        "bought": true,
        "too_small": "BUDGET_TOO_LOW",
        "too_large": "input-required",
    });
    for report in run(
        Path::new("node"),
        &workspace().join("tests/tests/compat/buy.mjs"),
        "",
    ) {
        assert_eq!(report, expected);
    }
}
