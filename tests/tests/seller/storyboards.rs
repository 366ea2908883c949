//! AdCP's official storyboards, each against a fresh seller. `tests/storyboards` runs them, and
//! fails unless their failures are exactly those on its list.

use std::process::Command;

use adcp_a2a_tests::agent::binary;
use adcp_a2a_tests::{peers, shared, workspace};
use serde_json::{Value, json};

/// Runs the storyboards after the scenarios that they require, and gives the report.
fn run(protocol: &str, storyboards: &[&str]) -> Value {
    let report = tempfile::NamedTempFile::new().unwrap();
    let output = Command::new(shared().join("peers/offline.sh"))
        .arg("node")
        .arg(workspace().join("tests/storyboards/run.mjs"))
        .args(["--protocol", protocol, "--report"])
        .args([report.path(), &binary("example-seller")])
        .args(storyboards)
        .env("ADCP_PEERS", peers())
        .output()
        .unwrap();
    let [summary, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{summary}\n{errors}");
    serde_json::from_slice(&std::fs::read(report.path()).unwrap()).unwrap()
}

/// How many steps of these outcomes are `passed` or `failed`.
fn count<'a>(outcomes: impl IntoIterator<Item = &'a Value>, kind: &str) -> usize {
    let steps = outcomes.into_iter().map(|it| it[kind].as_array().unwrap());
    steps.map(Vec::len).sum()
}

const SPECIALISMS: [&str; 2] = ["sales_guaranteed", "sales_non_guaranteed"];

/// Each with the number of its steps that pass, since a dropped capability only turns them into skips.
const OF_THE_KIT: [(&str, usize); 16] = [
    ("media_buy_seller/proposal_finalize", 9),
    ("media_buy_seller/proposal_finalize_asap_timing", 5),
    ("media_buy_seller/proposal_not_found_errors", 4),
    ("media_buy_seller/expired_proposal_execution", 8),
    ("media_buy_seller/declined_proposal_refinement", 6),
    ("media_buy_seller/declined_proposal_execution", 8),
    ("media_buy_seller/typed_proposal_negotiation", 14),
    ("media_buy_seller/refine_finalize_exclusivity", 7),
    ("media_buy_seller/compact_product_lifecycle", 9),
    ("media_buy_seller/available_actions", 11),
    ("media_buy_seller/targeting_aware_discovery", 33),
    ("wholesale_feed_products", 3),
    ("agent_notification_configs", 3),
    ("notification_config_lifecycle", 6),
    ("notification_config_rejections", 1),
    ("notification_config_event_scope", 1),
];

#[test]
#[ignore = "needs the official compliance runner"]
fn the_storyboards_of_the_specialisms_and_the_kit_pass_over_mcp() {
    let names = OF_THE_KIT.map(|(name, _)| name);
    let report = run("mcp", &[&SPECIALISMS[..], &names].concat());
    let [outcomes, proofs] = ["outcomes", "proofs"].map(|it| report[it].as_array().unwrap());
    for (name, steps) in OF_THE_KIT {
        let outcome = proofs
            .iter()
            .chain(outcomes)
            .find(|it| it["storyboard"] == name);
        assert_eq!(count(outcome, "passed"), steps, "{name}");
    }
    // No valid answer passes one check of this storyboard, so its steps are counted with that corrected.
    let corrected = crate::shop::each(&report["proofs"], "storyboard");
    assert_eq!(
        corrected,
        json!(["media_buy_seller/typed_proposal_negotiation"])
    );
    assert_eq!(
        (count(outcomes, "passed"), count(outcomes, "failed")),
        (205, 1)
    );
}

#[test]
#[ignore = "needs the official compliance runner"]
fn the_storyboards_of_the_specialisms_pass_over_a2a() {
    let report = run("a2a", &SPECIALISMS);
    let outcomes = report["outcomes"].as_array().unwrap();
    let counts = (count(outcomes, "passed"), count(outcomes, "failed"));
    assert_eq!(counts, (105, 0));
}
