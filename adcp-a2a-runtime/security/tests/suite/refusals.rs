//! Each refusal of the verifier, under both profiles.

use std::sync::Arc;

use adcp_a2a_security::{Guard, KeySource, Nonces, Policy, Profile, Reason, Verifier, hmac};
use axum::http::{HeaderMap, Method};
use futures_util::future::BoxFuture;
use serde_json::json;

use crate::support::{NOW, Request, empty_verifier, new_key, source, verifier};

const PROFILES: [(Profile, &str); 2] =
    [(Profile::Request, "request"), (Profile::Webhook, "webhook")];

/// Asserts that a good signature is refused with `code` after `spoil`, and accepted without.
async fn assert_refused(code: &str, spoil: impl Fn(&mut Request)) {
    let key = new_key();
    for (profile, prefix) in PROFILES {
        let (verifier, good) = (
            verifier(profile, source(&key)),
            Request::signed(profile, &key),
        );
        let mut bad = good.clone();
        spoil(&mut bad);
        assert_eq!(
            bad.verdict(&verifier).await,
            format!("{prefix}_{code}"),
            "{bad:?}"
        );
        assert_eq!(
            good.verdict(&verifier).await,
            "acme",
            "a refusal must not spend the nonce"
        );
    }
}

fn replace_in_input(from: &str, to: &str) -> impl Fn(&mut Request) {
    move |request| {
        let input = request.header("signature-input");
        assert!(input.contains(from), "{input} lacks {from}");
        request.set("signature-input", &input.replace(from, to));
    }
}

#[tokio::test]
async fn malformed_headers() {
    const CODE: &str = "signature_header_malformed";
    for name in [
        "signature",
        "signature-input",
        "content-digest",
        "content-type",
    ] {
        assert_refused(CODE, |request| drop(request.headers.remove(name))).await;
        assert_refused(CODE, |request| {
            request.headers.append(name, request.headers[name].clone());
        })
        .await;
    }
    for signature in [
        "",
        "sig1",
        "sig1=AAAA",
        "sig2=:AAAA:",
        "sig1=:A+B-:",
        "sig1=:AAAA:,",
    ] {
        assert_refused(CODE, |request| request.set("signature", signature)).await;
    }
    for (from, to) in [
        ("alg=\"ed25519\"", "alg=ed25519"),
        (";alg=", ";tag=\"x\";alg="),
        (";created=", ";created=1.5;x="),
        (";expires=", ";expires=9999999"),
        (";nonce=", ";nonce=\"c2hvcnQ\";x="),
        (";nonce=", ";nonce=\"AAAAAAAAAAAAAAAAAAAAAA==\";x="),
        ("\"@method\" ", "\"@method\" \"@method\" "),
        ("\"@method\" ", "\"@method\";req "),
        ("\"@method\" ", "\"@method\""),
        ("\"@method\" ", "\"@method\" \"x-absent\" "),
    ] {
        assert_refused(CODE, replace_in_input(from, to)).await;
    }
}

#[tokio::test]
async fn each_profile_has_its_own_base64() {
    let key = new_key();
    for ((profile, prefix), foreign) in PROFILES.into_iter().zip(["sig1=:-_8:", "sig1=:+/8=:"]) {
        let mut request = Request::signed(profile, &key);
        request.set("signature", foreign);
        assert_eq!(
            request.verdict(&verifier(profile, source(&key))).await,
            format!("{prefix}_signature_header_malformed")
        );
    }
}

#[tokio::test]
async fn missing_parameters() {
    for name in ["created", "expires", "nonce", "keyid", "alg", "tag"] {
        assert_refused(
            "signature_params_incomplete",
            replace_in_input(&format!(";{name}="), ";other="),
        )
        .await;
    }
}

#[tokio::test]
async fn another_tag() {
    assert_refused("signature_tag_invalid", replace_in_input("/v1", "/v2")).await;
    assert_refused("signature_tag_invalid", replace_in_input("adcp/", "ADCP/")).await;
}

#[tokio::test]
async fn another_algorithm() {
    assert_refused(
        "signature_alg_not_allowed",
        replace_in_input("\"ed25519\"", "\"hmac-sha256\""),
    )
    .await;
}

#[tokio::test]
async fn a_window_that_is_empty_or_too_long() {
    for seconds in [-1, 0, 301] {
        let (from, to) = (
            format!("expires={}", NOW + 300),
            format!("expires={}", NOW + seconds),
        );
        assert_refused("signature_window_invalid", replace_in_input(&from, &to)).await;
    }
}

#[tokio::test]
async fn clocks_may_differ_by_a_minute_and_no_more() {
    const REFUSED: &str = "request_signature_window_invalid";
    let key = new_key();
    let verifier = verifier(Profile::Request, source(&key));
    for (offset, expected) in [(60, "acme"), (61, REFUSED), (-360, "acme"), (-361, REFUSED)] {
        let request = Request::new("{}").sign(Profile::Request, &key, NOW + offset);
        assert_eq!(request.verdict(&verifier).await, expected, "{offset}");
    }
}

#[tokio::test]
async fn uncovered_components() {
    for name in [
        "@method",
        "@target-uri",
        "@authority",
        "content-type",
        "content-digest",
    ] {
        assert_refused(
            "signature_components_incomplete",
            replace_in_input(&format!("\"{name}\""), ""),
        )
        .await;
    }
}

#[tokio::test]
async fn a_request_without_a_body_needs_no_digest_but_cannot_be_given_one() {
    let key = new_key();
    let verifier = verifier(Profile::Request, source(&key));
    let mut request = Request {
        method: Method::GET,
        ..Request::new("")
    }
    .sign(Profile::Request, &key, NOW);
    assert_eq!(request.verdict(&verifier).await, "acme");
    request.body = b"{}".to_vec();
    assert_eq!(
        request.verdict(&verifier).await,
        "request_signature_components_incomplete"
    );
}

#[tokio::test]
async fn a_malformed_url() {
    assert_refused("target_uri_malformed", |request| {
        request.url = "https://seller.example../a2a".into()
    })
    .await;
}

#[tokio::test]
async fn an_unknown_key() {
    assert_refused(
        "signature_key_unknown",
        replace_in_input("keyid=\"", "keyid=\"other-"),
    )
    .await;
}

#[tokio::test]
async fn a_key_for_another_purpose() {
    let key = new_key();
    for (member, value, suits_webhooks) in [
        ("adcp_use", json!("governance-signing"), false),
        ("adcp_use", json!(""), false),
        ("adcp_use", json!("webhook-signing"), true),
        ("use", json!("enc"), false),
        ("key_ops", json!(["sign"]), false),
        ("alg", json!("ES256"), false),
        ("crv", json!("X25519"), false),
    ] {
        let mut jwk = key.public_jwk();
        jwk[member] = value;
        for (profile, prefix) in PROFILES {
            let verifier = verifier(profile, KeySource::jwks(&json!({"keys": [jwk]})).unwrap());
            let is_accepted = suits_webhooks && profile == Profile::Webhook;
            let expected = if is_accepted {
                "acme".into()
            } else {
                format!("{prefix}_signature_key_purpose_invalid")
            };
            assert_eq!(
                Request::signed(profile, &key).verdict(&verifier).await,
                expected,
                "{jwk}"
            );
        }
    }
}

#[tokio::test]
async fn a_revoked_key() {
    let key = new_key();
    for (profile, prefix) in PROFILES {
        let verifier = verifier(profile, source(&key).revoke(key.key_id()));
        assert_eq!(
            Request::signed(profile, &key).verdict(&verifier).await,
            format!("{prefix}_signature_key_revoked")
        );
    }
}

#[tokio::test]
async fn a_key_that_signs_too_much() {
    let key = new_key();
    for (profile, prefix) in PROFILES {
        let mut verifier = verifier(profile, source(&key));
        verifier.max_nonces_per_key = 2;
        for expected in ["acme", "acme", &format!("{prefix}_signature_rate_abuse")] {
            assert_eq!(
                Request::signed(profile, &key).verdict(&verifier).await,
                expected
            );
        }
    }
}

#[tokio::test]
async fn a_change_to_anything_signed() {
    const CODE: &str = "signature_invalid";
    assert_refused(CODE, |request| request.method = Method::PUT).await;
    assert_refused(CODE, |request| request.set("content-type", "text/plain")).await;
    assert_refused(CODE, |request| {
        request.set("content-digest", "sha-256=:AAAA:")
    })
    .await;
    assert_refused(CODE, replace_in_input("nonce=\"", "nonce=\"AAAA")).await;
    for (from, to) in [
        ("seller", "other"),
        ("a2a", "mcp"),
        ("x=1", "x=2"),
        ("https", "http"),
    ] {
        assert_refused(CODE, |request| request.url = request.url.replace(from, to)).await;
    }
}

#[tokio::test]
async fn a_changed_body() {
    assert_refused("signature_digest_mismatch", |request| {
        request.body = br#"{"budget":1.0}"#.to_vec()
    })
    .await;
}

#[tokio::test]
async fn a_replay() {
    let key = new_key();
    for (profile, prefix) in PROFILES {
        let (verifier, request) = (
            verifier(profile, source(&key)),
            Request::signed(profile, &key),
        );
        assert_eq!(request.verdict(&verifier).await, "acme");
        assert_eq!(
            request.verdict(&verifier).await,
            format!("{prefix}_signature_replayed")
        );
    }
}

#[tokio::test]
async fn a_repeated_json_key_which_still_spends_the_nonce() {
    let key = new_key();
    for (profile, prefix) in PROFILES {
        let verifier = verifier(profile, source(&key));
        let request =
            Request::new(r#"{"packages":[{"budget":1,"budg\u0065t":9}]}"#).sign(profile, &key, NOW);
        assert_eq!(
            request.verdict(&verifier).await,
            format!("{prefix}_body_malformed")
        );
        assert_eq!(
            request.verdict(&verifier).await,
            format!("{prefix}_signature_replayed")
        );
    }
}

#[tokio::test]
async fn a_nonce_that_cannot_be_stored_accepts_nothing() {
    struct ReadOnly;
    impl Nonces for ReadOnly {
        fn count<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Option<u64>> {
            Box::pin(async { Some(0) })
        }
        fn record<'a>(&'a self, _: &'a str, _: &'a str, _: i64) -> BoxFuture<'a, Option<bool>> {
            Box::pin(async { None })
        }
    }
    let key = new_key();
    let mut verifier = Verifier::new(
        Profile::Request,
        Guard::new(Policy::Public),
        Arc::new(ReadOnly),
    );
    verifier.trust("acme".into(), source(&key)).unwrap();
    assert_eq!(
        Request::signed(Profile::Request, &key)
            .verdict(&verifier)
            .await,
        "request_signature_unavailable"
    );
}

#[tokio::test]
async fn signers_that_share_a_key_id_are_told_apart_by_their_keys() {
    let [first, second] = [new_key().with_key_id("2026"), new_key().with_key_id("2026")];
    let mut verifier = empty_verifier(Profile::Request);
    for (name, key) in [("first", &first), ("second", &second), ("copycat", &first)] {
        verifier.trust(name.into(), source(key)).unwrap();
    }
    let signer = async |key, claimed| {
        let request = Request::signed(Profile::Request, key);
        verifier
            .verify(&request.message(), claimed, NOW)
            .await
            .map(|verified| verified.signer)
            .map_err(|error| error.reason())
    };
    assert_eq!(signer(&second, None).await.as_deref(), Ok("second"));
    assert_eq!(signer(&second, Some("first")).await, Err(Reason::Invalid));
    assert_eq!(
        signer(&first, None).await,
        Err(Reason::KeyUnknown),
        "a copied public key must win nobody's calls"
    );
    assert_eq!(signer(&first, Some("first")).await.as_deref(), Ok("first"));
}

#[test]
fn hmac_refusals() {
    const SECRET: &str = "0123456789abcdef0123456789abcdef";
    let verify = |timestamp: &str, secret, body: &[u8]| {
        let mut headers = HeaderMap::new();
        headers.insert(hmac::TIMESTAMP_HEADER, timestamp.parse().unwrap());
        headers.insert(
            hmac::SIGNATURE_HEADER,
            hmac::sign(secret, timestamp, b"{}").parse().unwrap(),
        );
        hmac::verify(SECRET, &headers, body, 1000)
    };
    assert_eq!(verify("700", SECRET, b"{}"), Ok(()));
    assert_eq!(verify("1300", SECRET, b"{}"), Ok(()));
    assert_eq!(verify("699", SECRET, b"{}"), Err(Reason::WindowInvalid));
    assert_eq!(
        verify("-9223372036854775808", SECRET, b"{}"),
        Err(Reason::WindowInvalid)
    );
    assert_eq!(verify("soon", SECRET, b"{}"), Err(Reason::HeaderMalformed));
    assert_eq!(
        verify("1000", "another secret", b"{}"),
        Err(Reason::Invalid)
    );
    assert_eq!(verify("1000", SECRET, b"{ }"), Err(Reason::Invalid));
    assert_eq!(
        hmac::verify(SECRET, &HeaderMap::new(), b"{}", 1000),
        Err(Reason::HeaderMalformed)
    );
}
