//! AdCP's own signing vectors, which come with its compliance runner.

use std::path::{Path, PathBuf};

use adcp_a2a_security::{CanonicalUrl, KeySource, Profile};
use axum::http::HeaderName;
use serde_json::{Value, json};

use crate::support::{Request, verifier};

fn vectors() -> PathBuf {
    Path::new(&std::env::var_os("ADCP_PEERS").expect("ADCP_PEERS names the installed peers"))
        .join("compliance/test-vectors")
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Runs the vectors under `folder`, and returns how many there were.
async fn run(profile: Profile, keys: &str, folder: &str) -> usize {
    let mut count = 0;
    let folders = ["positive", "negative"].map(|kind| vectors().join(folder).join(kind));
    for path in folders
        .iter()
        .flat_map(|folder| folder.read_dir().unwrap())
        .map(|entry| entry.unwrap().path())
    {
        let vector = read(&path);
        let (sent, state) = (&vector["request"], &vector["test_harness_state"]);
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut request = Request {
            url: text(&sent["url"]),
            ..Request::new(&text(&sent["body"]))
        };
        for (name, value) in sent["headers"].as_object().unwrap() {
            request.headers.insert(
                name.parse::<HeaderName>().unwrap(),
                text(value).parse().unwrap(),
            );
        }

        let jwks = match vector["jwks_override"].as_object() {
            Some(keys) => json!({"keys": keys.values().collect::<Vec<_>>()}),
            None => read(&vectors().join(keys)),
        };
        let mut source = KeySource::jwks(&jwks).unwrap();
        if let Some(key_id) = state["revoked_kids"][0].as_str() {
            source = source.revoke(key_id);
        }
        let site = crate::support::Site::start().await;
        if state.get("revocation_list_stale_seconds").is_some() {
            source = source.revocation_list(site.url("/absent"));
        }
        let mut verifier = verifier(profile, source);
        if state.get("per_keyid_cap_filled_for").is_some() {
            verifier.max_nonces_per_key = 0;
        }
        let (message, now) = (request.message(), vector["reference_now"].as_i64().unwrap());
        if state.get("replay_cache_entries").is_some() {
            verifier.verify(&message, None, now).await.unwrap();
        }

        let code = verifier
            .verify(&message, None, now)
            .await
            .err()
            .map(|error| error.to_string());
        assert_eq!(
            code.as_deref(),
            vector["expected_outcome"]["error_code"].as_str(),
            "{}",
            path.display()
        );
        count += 1;
    }
    count
}

#[tokio::test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
async fn webhook_signing() {
    assert_eq!(
        run(
            Profile::Webhook,
            "webhook-signing/keys.json",
            "webhook-signing"
        )
        .await,
        29
    );
}

/// The other request vectors are for AdCP 3.1's encoding, which a 3.2 verifier must refuse.
#[tokio::test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
async fn request_signing() {
    assert_eq!(
        run(
            Profile::Request,
            "request-signing/keys.json",
            "request-signing/profile-3.2"
        )
        .await,
        3
    );
}

#[test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
fn url_canonicalization() {
    let cases = read(&vectors().join("request-signing/canonicalization.json"))["cases"].take();
    let cases = cases.as_array().unwrap();
    assert_eq!(cases.len(), 37);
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
