//! The example seller before AdCP's official grader and its official TypeScript client.

use adcp_a2a_tests::outside::run_peer_against;
use adcp_a2a_tests::{peers, workspace};
use serde_json::{Value, json};

/// What the grader asks of an agent, beside the signer's keys.
const GRADED: &str = "--token other=test-bearer-token --revoked-key test-revoked-2026 \
    --signed-task create_media_buy --signed-method tasks/cancel --signatures-per-key 100 --no-rate-limit";

fn run(flags: &str, calls: &str) -> Vec<Value> {
    let script = workspace().join("tests/tests/security/sdk_webhooks.mjs");
    run_peer_against(flags, "adcp", "node".as_ref(), &script, calls)
}

/// The grader signs as AdCP 3.1 does. It skips the cases that are for another policy on digests,
/// and those about URLs, which one MCP endpoint can't show; AdCP's vectors cover them.
#[test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
fn the_grader_of_request_signing_finds_no_failure() {
    let keys = peers().join("vectors/request-signing/keys.json");
    for (profile, digest, passed) in [
        ("3.1-optional-digest", "either", 27),
        ("3.1", "required", 10),
    ] {
        let flags = format!(
            "{GRADED} --signer 'runner={}' --signing-profile {profile}",
            keys.display()
        );
        let grade = format!(
            "node node_modules/@adcp/sdk/bin/adcp.js grade request-signing $url/mcp --allow-http \
             --covers-content-digest {digest} --json | tr -d '\\n'"
        );
        let report = run(&flags, &grade).remove(0);
        let counts = (&report["failed_count"], &report["passed_count"]);
        assert_eq!(counts, (&json!(0), &json!(passed)), "{report:#}");
    }
}

#[test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
fn the_typescript_client_finds_our_keys_and_accepts_our_webhooks() {
    // The client takes keys from HTTPS alone, so the script puts a proxy before the seller.
    let calls = r#"
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
            -subj /CN=localhost -addext subjectAltName=DNS:localhost 2>/dev/null
        NODE_ENV=test NODE_EXTRA_CA_CERTS=cert.pem "$@" $url
    "#;
    let reports = run("--sandbox --public-url https://localhost:4443", calls);
    assert_eq!(reports.len(), 4);
    for report in reports {
        let expected =
            json!({"ok": true, "status": "completed", "same_task": true, "bought": true});
        assert_eq!(report["parsed"], expected, "{report}");
    }
}
