//! AdCP's own signing vectors. Those that turn on what a server demands run against a server, in
//! `tests/tests/security/vectors`.

use std::path::{Path, PathBuf};

use adcp_a2a_security::{CanonicalUrl, KeySource, Profile};
use axum::http::HeaderName;
use serde_json::{Value, json};

use crate::support::{Request, Site, verifier};

/// Cases that don't apply, each with its reason.
const NOT_APPLICABLE: [(&str, &str); 1] = [(
    "request-signing/negative/018-digest-covered-when-forbidden.json",
    "no endpoint can be set to refuse a signature for covering the body",
)];

fn vectors() -> PathBuf {
    Path::new(&std::env::var_os("ADCP_PEERS").expect("ADCP_PEERS names the installed peers"))
        .join("vectors")
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn request_of(sent: &Value) -> Request {
    let mut request = Request {
        method: text(&sent["method"]).parse().unwrap(),
        url: text(&sent["url"]),
        ..Request::new(&text(&sent["body"]))
    };
    for (name, value) in sent["headers"].as_object().unwrap() {
        let name = name.parse::<HeaderName>().unwrap();
        request.headers.insert(name, text(value).parse().unwrap());
    }
    request
}

fn profile_of(set: &str, vector: &Value) -> Profile {
    match (set, vector["signing_profile_version"].as_str()) {
        ("webhook-signing", _) => Profile::Webhook,
        (_, Some("3.1")) => Profile::OlderRequest {
            covers_body: vector["verifier_capability"]["covers_content_digest"] == "required",
        },
        _ => Profile::Request,
    }
}

/// The error code that a verifier in the vector's state gives, if any.
async fn verdict(set: &str, vector: &Value) -> Option<String> {
    let state = &vector["test_harness_state"];
    let jwks = match vector["jwks_override"].as_object() {
        Some(jwks) if jwks.contains_key("keys") => vector["jwks_override"].clone(),
        Some(keys) => json!({"keys": keys.values().collect::<Vec<_>>()}),
        None => read(&vectors().join(set).join("keys.json")),
    };
    let mut source = KeySource::jwks(&jwks).unwrap();
    let revocations = state.get("revocation_list").unwrap_or(state);
    if let Some(key_id) = revocations["revoked_kids"][0].as_str() {
        source = source.revoke(key_id);
    }
    let site = Site::start().await;
    if state.get("revocation_list_stale_seconds").is_some() {
        source = source.revocation_list(site.url("/absent"));
    }
    let mut verifier = verifier(profile_of(set, vector), source);
    let full = ["per_keyid_cap_filled_for", "replay_cache_per_keyid_cap_hit"];
    if full.iter().any(|name| state.get(name).is_some()) {
        verifier.max_nonces_per_key = 0;
    }
    let request = request_of(&vector["request"]);
    let (message, now) = (request.message(), vector["reference_now"].as_i64().unwrap());
    if state.get("replay_cache_entries").is_some() {
        verifier.verify(&message, None, now).await.unwrap();
    }
    let outcome = verifier.verify(&message, None, now).await;
    outcome.err().map(|error| error.to_string())
}

/// Runs the vectors in these folders of a set that have a signature, and counts them.
async fn run(set: &str, folders: &[&str]) -> usize {
    let (mut count, mut failures) = (0, Vec::new());
    for folder in folders {
        for entry in vectors().join(set).join(folder).read_dir().unwrap() {
            let path = entry.unwrap().path();
            let vector = read(&path);
            let is_signed = request_of(&vector["request"]).message().is_signed();
            if !is_signed || NOT_APPLICABLE.iter().any(|(name, _)| path.ends_with(name)) {
                continue;
            }
            let code = verdict(set, &vector).await;
            if code.as_deref() != vector["expected_outcome"]["error_code"].as_str() {
                failures.push((path, code));
            }
            count += 1;
        }
    }
    assert_eq!(failures, []);
    count
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn webhook_signing() {
    assert_eq!(run("webhook-signing", &["positive", "negative"]).await, 29);
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn request_signing() {
    let folders = [
        "profile-3.2/positive",
        "profile-3.2/negative",
        "a2a/positive",
    ];
    assert_eq!(run("request-signing", &folders).await, 45);
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn request_signing_in_the_older_profile() {
    assert_eq!(run("request-signing", &["positive", "negative"]).await, 42);
}

#[test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
fn url_canonicalization() {
    let cases = read(&vectors().join("request-signing/canonicalization.json"))["cases"].take();
    let cases = cases.as_array().unwrap();
    assert_eq!(cases.len(), 41);
    for case in cases {
        let url = CanonicalUrl::parse(case["input_url"].as_str().unwrap());
        let expected = case["expected_target_uri"]
            .as_str()
            .zip(case["expected_authority"].as_str());
        assert_eq!(
            url.as_ref().map(|url| (url.as_str(), url.authority())),
            expected,
            "{}",
            case["name"]
        );
    }
}
