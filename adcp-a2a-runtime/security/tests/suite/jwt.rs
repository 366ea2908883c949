//! Tokens against a JWKS.

use adcp_a2a_security::{JwtError, JwtVerifier, Refresh, SigningKey, UrlRefusal, unix_seconds};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use serde_json::{Value, json};

use crate::keys::p256_key;
use crate::support::{Site, jwks, new_key};

fn claims() -> Value {
    json!({"iss": "https://id.example", "aud": ["other", "seller"], "sub": "acme", "exp": unix_seconds() + 3600})
}

fn unsigned(header: &Value, claims: &Value) -> String {
    [header, claims]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".")
}

fn token(key: &SigningKey, claims: &Value) -> String {
    let signed = unsigned(
        &json!({"alg": key.public_jwk()["alg"], "kid": key.key_id()}),
        claims,
    );
    format!(
        "{signed}.{}",
        URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes()).unwrap())
    )
}

async fn provider(jwks: Value) -> (Site, JwtVerifier) {
    let site = Site::start().await;
    site.put("/keys", jwks);
    let verifier = JwtVerifier::new(
        site.url("/keys"),
        "https://id.example".into(),
        "seller".into(),
        Refresh::default(),
    );
    (site, verifier.unwrap())
}

#[tokio::test]
async fn a_token_gives_its_claims_and_a_rotated_key_is_picked_up() {
    let (old, new) = (new_key(), p256_key());
    let (site, verifier) = provider(jwks(&[&old])).await;
    assert_eq!(
        verifier.verify(&token(&old, &claims())).await.unwrap()["sub"],
        "acme"
    );
    site.put("/keys", jwks(&[&new]));
    assert_eq!(
        verifier.verify(&token(&new, &claims())).await.unwrap()["sub"],
        "acme"
    );
    assert!(matches!(
        verifier.verify(&token(&old, &claims())).await,
        Err(JwtError::Invalid(_))
    ));
}

/// ring makes no RSA keys, so Node.js signed this token, which expires in the year 3000.
#[tokio::test]
async fn an_rsa_token_is_accepted_though_neither_it_nor_the_key_is_named() {
    const MODULUS: &str = "uaqZSpmDkWDV31X3mbJwOqSqUOAjY5H4M5e2SGaK_ONv05p174uZm1qorNLWWkHC1dnEVG727y9YC3w-NLdTSCJF\
        gJaSG9o8f6ks6miEjnTpTs1umsfPeJNSEPCWywnXhpH4iLEI_ar_wDxny6FUafMjdDwquyD9Y637zq98kbZodthD\
        2jEwIadghgW4pr7vQPBKFKaKY4_ivJBcbdlfjSDEECnL_yjoiMWbYBfREFMNta02uV-7bx9TAxiJ14V_-xb62ZSe\
        BciURLDgrFLwtK82-8RLO_ks9NiK6M7c8KizVm8WVrmQr48o2SuQGZgs7b6eQshJMRA5VBcyE44afQ";
    const TOKEN: &str = "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiJodHRwczovL2lkLmV4YW1wbGUiLCJhdWQiOiJzZWxsZXIiLCJzdWIiOiJ\
        hY21lIiwiZXhwIjozMjUwMzY4MDAwMH0.dN2a5FLhmpnjLJE7uhdmgaxiasZGiQGlFkagD6ZxX3Zppd3EKzxQPB_\
        ANFmH309SfMQlV7w6zYAHFuT099HsRTj8CQtLRLTH9rmGqytb7tj62tm6o9had_7K74gG-Qeyx5VJ3i8iOIrfs0I\
        VkqbymslPEFoRbrl14IbEdx_laevWXpmZmWpkptPyX21NPrdLuzWGyewXW-34bGPl2uflL9MckncFLjmI0cz1yZ5\
        nqYnP4fqmBMvzx4gXs9dG1hZyGODKRCMDif8rBJ-MuW2PA3SD4EPleK3L2JuLumbaCOlSd19lP_b9eH34bp97a5m\
        02dINWVc6XIztwaQblLWSqQ";
    let key = json!({"kty": "RSA", "n": MODULUS, "e": "AQAB"});
    let (_site, verifier) = provider(json!({"keys": [new_key().public_jwk(), key]})).await;
    assert_eq!(verifier.verify(TOKEN).await.unwrap()["sub"], "acme");

    let for_encryption = json!({"kty": "RSA", "n": MODULUS, "e": "AQAB", "use": "enc"});
    let (_site, verifier) = provider(json!({"keys": [for_encryption]})).await;
    assert!(matches!(
        verifier.verify(TOKEN).await,
        Err(JwtError::Invalid(_))
    ));
}

#[tokio::test]
async fn issuer_audience_and_time_are_all_demanded() {
    const MISSING: &str = "lacks `exp`, `iss` or `aud`";
    let key = new_key();
    let (_site, verifier) = provider(jwks(&[&key])).await;
    for (claim, value, expected) in [
        (
            "iss",
            Some(json!("https://id.example.evil")),
            "wrong issuer",
        ),
        ("aud", Some(json!("other")), "wrong audience"),
        ("exp", Some(json!(unix_seconds() - 120)), "expired"),
        ("nbf", Some(json!(unix_seconds() + 3600)), "not valid yet"),
        ("exp", Some(json!("never")), MISSING),
        ("iss", None, MISSING),
        ("aud", None, MISSING),
        ("exp", None, MISSING),
    ] {
        let mut claims = claims();
        match value {
            Some(value) => claims[claim] = value,
            None => drop(claims.as_object_mut().unwrap().remove(claim)),
        }
        assert_eq!(
            verifier.verify(&token(&key, &claims)).await,
            Err(JwtError::Invalid(expected)),
            "{claims}"
        );
    }
}

#[tokio::test]
async fn a_token_cannot_choose_how_it_is_checked() {
    let key = new_key();
    let secret = json!({"kty": "oct", "kid": "shared", "alg": "HS256", "k": URL_SAFE_NO_PAD.encode("secret")});
    let (_site, verifier) = provider(json!({"keys": [key.public_jwk(), secret, 7]})).await;
    let with_hmac = |kid: &str, secret: &[u8]| {
        let signed = unsigned(&json!({"alg": "HS256", "kid": kid}), &claims());
        let tag = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, secret),
            signed.as_bytes(),
        );
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(tag))
    };
    let public_key = URL_SAFE_NO_PAD
        .decode(key.public_jwk()["x"].as_str().unwrap())
        .unwrap();
    for forged in [
        format!(
            "{}.",
            unsigned(&json!({"alg": "none", "kid": key.key_id()}), &claims())
        ),
        with_hmac(key.key_id(), &public_key),
        with_hmac("shared", b"secret"),
        token(&new_key().with_key_id(key.key_id()), &claims()),
    ] {
        assert!(
            matches!(verifier.verify(&forged).await, Err(JwtError::Invalid(_))),
            "{forged}"
        );
    }
    assert!(verifier.verify(&token(&key, &claims())).await.is_ok());
}

#[tokio::test]
async fn an_outage_is_not_a_verdict_and_an_opaque_token_fetches_nothing() {
    let (site, verifier) = provider(json!("down")).await;
    assert_eq!(
        verifier.verify("opaque").await,
        Err(JwtError::Invalid("not a signed JWT"))
    );
    assert_eq!(site.hits("/keys"), 0);
    assert_eq!(
        verifier.verify(&token(&new_key(), &claims())).await,
        Err(JwtError::Unavailable)
    );
}

#[tokio::test]
async fn another_issuers_token_is_judged_without_this_issuers_keys() {
    let (site, verifier) = provider(json!("down")).await;
    let mut claims = claims();
    claims["iss"] = "https://partner.example".into();
    assert_eq!(
        verifier.verify(&token(&new_key(), &claims)).await,
        Err(JwtError::Invalid("wrong issuer"))
    );
    assert_eq!(site.hits("/keys"), 0);
}

#[tokio::test]
async fn an_access_token_without_aud_is_for_its_client_and_the_servers_of_its_scopes() {
    let key = new_key();
    let (_site, verifier) = provider(jwks(&[&key])).await;
    for (mut claims, is_accepted) in [
        (json!({"token_use": "access", "client_id": "seller"}), true),
        (
            json!({"token_use": "access", "client_id": "acme", "scope": "openid seller/buy"}),
            true,
        ),
        (
            json!({"token_use": "access", "client_id": "acme", "scope": "seller"}),
            false,
        ),
        (
            json!({"token_use": "access", "client_id": "acme", "scope": "seller/billing/read"}),
            false,
        ),
        (
            json!({"token_use": "access", "client_id": "seller", "aud": "other"}),
            false,
        ),
        (json!({"token_use": "id", "client_id": "seller"}), false),
        (json!({"client_id": "seller", "scope": "seller/buy"}), false),
    ] {
        claims["iss"] = "https://id.example".into();
        claims["exp"] = (unix_seconds() + 3600).into();
        let verdict = verifier.verify(&token(&key, &claims)).await;
        assert_eq!(verdict.is_ok(), is_accepted, "{claims}");
    }
}

#[tokio::test]
async fn a_token_with_a_critical_header_is_refused() {
    let key = new_key();
    let (_site, verifier) = provider(jwks(&[&key])).await;
    let signed = unsigned(&json!({"alg": "EdDSA", "crit": ["x"], "x": 1}), &claims());
    let signature = URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes()).unwrap());
    assert_eq!(
        verifier.verify(&format!("{signed}.{signature}")).await,
        Err(JwtError::Invalid("demands an extension of JWS"))
    );
}

#[test]
fn keys_must_not_travel_in_the_clear() {
    let verifier = JwtVerifier::new(
        "http://198.51.100.1/keys".into(),
        "i".into(),
        "a".into(),
        Refresh::default(),
    );
    assert_eq!(verifier.unwrap_err(), UrlRefusal::NotHttps);
}
