//! AdCP's official compliance runner, on the seller's two specialisms and on what the kit does.

use std::process::Command;

use adcp_a2a_tests::agent::binary;
use adcp_a2a_tests::{peers, shared};
use serde_json::Value;

/// The runner and the seller share a network namespace of their own, so the port is free.
const WITH_SELLER: &str = r#"
    "$0" --listen 127.0.0.1:8080 --sandbox --approval-delay 1 --token "runner=$TOKEN" 2>seller.log &
    trap "kill $!" EXIT
    curl -s -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:8080/readyz
    "$@" "$TOKEN" --timeout 1200
"#;

/// These may be skipped, and only for a capability that the seller doesn't declare.
const NOT_APPLICABLE: &str = "capability_unsupported";

/// Runs storyboards against a fresh seller, and gives the phase of each step that ran.
fn run_passing(storyboards: &str, transport: &str, path: &str, may_skip: &str) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let output = Command::new(shared().join("peers/offline.sh"))
        .args(["sh", "-c", WITH_SELLER])
        .args([
            binary("example-seller"),
            shared().join("peers/storyboard.sh"),
            peers(),
        ])
        .args([
            &format!("http://127.0.0.1:8080{path}"),
            storyboards,
            transport,
        ])
        .envs([
            ("TOKEN", "runner-token-0123456789"),
            ("REPORT", "report.json"),
        ])
        .current_dir(&directory)
        .output()
        .unwrap();
    let [summary, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success(),
        "{storyboards}: {summary}\n{errors}"
    );

    let report: Value =
        serde_json::from_slice(&std::fs::read(directory.path().join("report.json")).unwrap())
            .unwrap();
    let items =
        |holder: &Value, member: &str| holder[member].as_array().cloned().unwrap_or_default();
    let mut run = Vec::new();
    for phase in items(&report, "tracks")
        .iter()
        .flat_map(|track| items(track, "scenarios"))
    {
        for step in items(&phase, "steps") {
            if step["skipped"] == true {
                assert_eq!(
                    step["skip_reason"], may_skip,
                    "{}: {step}",
                    phase["scenario"]
                );
            } else {
                run.push(phase["scenario"].as_str().unwrap().to_owned());
            }
        }
    }
    run
}

fn assert_passes(transport: &str, path: &str) {
    let run = run_passing(
        "sales_guaranteed,sales_non_guaranteed",
        transport,
        path,
        NOT_APPLICABLE,
    );
    for last_phase in [
        "sales_guaranteed/delivery_monitoring",
        "sales_non_guaranteed/delivery",
    ] {
        assert!(
            run.iter().any(|phase| phase == last_phase),
            "{last_phase} did not run"
        );
    }
    // A capability that is dropped turns its steps into skips, which would otherwise go unseen.
    assert!(run.len() >= 80, "{run:?}");
}

#[test]
#[ignore = "needs the official compliance runner"]
fn the_sales_storyboards_pass_over_a2a() {
    assert_passes("a2a", "/compat");
}

#[test]
#[ignore = "needs the official compliance runner"]
fn the_sales_storyboards_pass_over_mcp() {
    assert_passes("mcp", "/mcp");
}

#[test]
#[ignore = "needs the official compliance runner"]
fn each_storyboard_of_the_kit_passes_on_a_fresh_seller() {
    // The two specialisms include the scenarios of `proposal_finalize`.
    for storyboard in [
        "media_buy_seller/proposal_not_found_errors",
        "media_buy_seller/expired_proposal_execution",
        "media_buy_seller/declined_proposal_refinement",
        "media_buy_seller/declined_proposal_execution",
        "media_buy_seller/refine_finalize_exclusivity",
        "media_buy_seller/compact_product_lifecycle",
        "media_buy_seller/available_actions",
        "wholesale_feed_products",
    ] {
        let run = run_passing(storyboard, "mcp", "/mcp", "peer_branch_taken");
        assert!(run.len() >= 3, "{storyboard}: {run:?}");
    }
}

#[test]
#[ignore = "needs the official compliance runner"]
fn every_step_of_the_storyboards_on_subscribers_passes() {
    for (storyboard, steps) in [
        ("agent_notification_configs", 3),
        ("notification_config_lifecycle", 6),
        ("notification_config_rejections", 1),
        ("notification_config_event_scope", 1),
    ] {
        let run = run_passing(storyboard, "mcp", "/mcp", "no reason");
        assert!(run.len() >= steps, "{storyboard}: {run:?}");
    }
}
