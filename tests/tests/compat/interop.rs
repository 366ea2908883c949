//! AdCP's official clients against the example seller.

use std::path::Path;

use adcp_a2a_tests::outside::run_peer;
use adcp_a2a_tests::{peers, workspace};
use serde_json::{Value, json};

/// What the script reports over A2A and over MCP.
fn run(interpreter: &Path, script: &Path, a2a_path: &str) -> [Value; 2] {
    let calls = format!(r#""$@" $url{a2a_path} a2a token && "$@" $url/mcp mcp token"#);
    run_peer("adcp", interpreter, script, &calls)
        .try_into()
        .unwrap()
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
