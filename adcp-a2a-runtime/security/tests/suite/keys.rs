//! Reading private keys as people keep them.

use adcp_a2a_security::{Profile, SigningKey};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};

use crate::support::{Request, new_key, source, verifier};

const SEED: [u8; 32] = [7; 32];

fn pem(label: &str, der: &[u8]) -> String {
    format!(
        "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
        STANDARD.encode(der)
    )
}

/// An Ed25519 key as OpenSSL writes it: PKCS #8 version 1, without the public half.
fn openssl_pem() -> String {
    pem(
        "PRIVATE KEY",
        &[
            b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20",
            &SEED[..],
        ]
        .concat(),
    )
}

pub(crate) fn p256_key() -> SigningKey {
    let der = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new())
        .unwrap();
    SigningKey::from_pem(&pem("PRIVATE KEY", der.as_ref())).unwrap()
}

#[test]
fn a_key_is_the_same_however_it_was_saved() {
    let key = SigningKey::from_pem(&openssl_pem()).unwrap();
    for saved in [
        format!("\u{feff}{}", openssl_pem().replace('\n', "\r\n")),
        format!("my key\n{}", openssl_pem().trim()),
    ] {
        assert_eq!(
            SigningKey::from_pem(&saved).unwrap().public_jwk(),
            key.public_jwk()
        );
    }
    let mut jwk = key.public_jwk();
    jwk["kid"] = "2026-01".into();
    jwk["d"] = URL_SAFE_NO_PAD.encode(SEED).into();
    assert_eq!(
        SigningKey::from_jwk(&jwk).unwrap().public_jwk(),
        key.with_key_id("2026-01").public_jwk()
    );
}

#[test]
fn a_wrong_key_gets_a_message_that_names_the_cause() {
    let mut mismatched = new_key().public_jwk();
    mismatched["d"] = URL_SAFE_NO_PAD.encode(SEED).into();
    for (key, cause) in [
        (
            SigningKey::from_pem(&pem("EC PRIVATE KEY", &SEED)),
            "openssl pkcs8",
        ),
        (
            SigningKey::from_pem(&pem("PRIVATE KEY", &SEED)),
            "neither Ed25519 nor P-256",
        ),
        (
            SigningKey::from_jwk(&new_key().public_jwk()),
            "no private part",
        ),
        (SigningKey::from_jwk(&mismatched), "don't match"),
    ] {
        let message = key.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn debug_shows_only_the_key_id() {
    assert_eq!(
        format!("{:?}", new_key().with_key_id("k")),
        r#"SigningKey { key_id: "k", .. }"#
    );
}

#[tokio::test]
async fn a_p256_key_signs_under_both_profiles() {
    let key = p256_key();
    for profile in [Profile::Request, Profile::Webhook] {
        assert_eq!(
            Request::signed(profile, &key)
                .verdict(&verifier(profile, source(&key)))
                .await,
            "acme"
        );
    }
}
