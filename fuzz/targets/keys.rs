//! Key files, key sets and the check for repeated JSON keys.

#![no_main]

use adcp_a2a_security::{JwkSet, SigningKey, is_unambiguous_json};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = SigningKey::from_pem(text);
    let is_unambiguous = is_unambiguous_json(text.as_bytes());
    let Ok(json) = serde_json::from_str::<Value>(text) else {
        assert!(!is_unambiguous);
        return;
    };
    assert!(!is_unambiguous || is_unambiguous_json(json.to_string().as_bytes()));
    assert!(!is_unambiguous_json(
        format!(r#"{{"a":{text},"a":0}}"#).as_bytes()
    ));
    if let Ok(key) = SigningKey::from_jwk(&json) {
        assert_eq!(key.public_jwk()["kty"], json["kty"]);
    }
    if let Ok(keys) = JwkSet::from_json(&json) {
        assert!(keys.get("").is_none());
    }
});
