//! Signature headers: one a line, then the body. Nothing made without the key may verify.

#![no_main]

use std::sync::LazyLock;

use adcp_a2a_security::{JwkSet, Message, Profile, Signature, SigningKey, hmac};
use http::{HeaderMap, HeaderValue};
use serde_json::json;

const HEADERS: [&str; 6] = [
    "signature-input",
    "signature",
    "content-digest",
    "content-type",
    hmac::TIMESTAMP_HEADER,
    hmac::SIGNATURE_HEADER,
];
const NOW: i64 = 1000;

static KEYS: LazyLock<JwkSet> = LazyLock::new(|| {
    let key = SigningKey::generate().unwrap().with_key_id("k");
    JwkSet::from_json(&json!({"keys": [key.public_jwk()]})).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut lines = input.splitn(HEADERS.len() + 1, |&byte| byte == b'\n');
    let mut headers = HeaderMap::new();
    for (name, line) in HEADERS.into_iter().zip(&mut lines) {
        if let Ok(value) = HeaderValue::from_bytes(line) {
            headers.insert(name, value);
        }
    }
    let body = lines.next().unwrap_or_default();
    let message = Message {
        method: "POST",
        url: "https://seller.example/a2a",
        headers: &headers,
        body,
    };
    for profile in [Profile::Request, Profile::Webhook] {
        if let Ok(signature) = Signature::parse(profile, &message, NOW) {
            assert!((NOW..=NOW + 480).contains(&signature.remember_until()));
            assert!(signature.verify(KEYS.get("k").unwrap(), body).is_err());
        }
    }
    assert!(hmac::verify("a secret", &headers, body, NOW).is_err());
});
