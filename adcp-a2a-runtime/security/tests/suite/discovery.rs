//! Finding a signer's keys, and following them through rotation, outage and revocation.

use std::time::Duration;

use adcp_a2a_security::{KeySource, Profile, Refresh, SigningKey, UrlRefusal, Verifier};
use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::DateTime;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{NOW, Request, Site, empty_verifier, jwks, new_key, source, verifier};

const AGENT_HOST: &str = "agent.acme.example";

async fn verdict(verifier: &Verifier, key: &SigningKey) -> String {
    Request::signed(Profile::Request, key)
        .verdict(verifier)
        .await
}

/// A verifier whose cache is always due for a refresh.
fn eager_verifier(source: KeySource, give_up_after: Duration) -> Verifier {
    let mut verifier = empty_verifier(Profile::Request);
    verifier.refresh = Refresh {
        after: Duration::ZERO,
        cooldown: Duration::ZERO,
        give_up_after,
    };
    verifier.trust("acme".into(), source).unwrap();
    verifier
}

/// Publishes an agent's card, capabilities, `brand.json` and keys, and verifies a signature by it.
async fn discover(edit: impl Fn(&Site, &mut Value, &mut Value)) -> String {
    let (site, key) = (Site::start().await, new_key());
    let agent = site.named_url(AGENT_HOST, "/buyer");
    let mut capabilities = json!({
        "request_signing": {"supported": true, "supported_for": ["create_media_buy"]},
        "identity": {
            "brand_json_url": site.named_url("www.acme.example", "/brand.json"),
            "key_origins": {"request_signing": site.named_url("keys.acme.example", "")},
        },
    });
    let mut brand = json!({"agents": [{"url": agent, "jwks_uri": site.named_url("keys.acme.example", "/keys")}]});
    site.put(
        "/buyer/.well-known/agent-card.json",
        json!({"url": site.url("/rpc")}),
    );
    site.put("/keys", jwks(&[&key]));
    site.put("/.well-known/jwks.json", jwks(&[&key]));
    edit(&site, &mut capabilities, &mut brand);
    let task = json!({"status": {"state": "completed"}, "artifacts": [{"parts": [{"data": capabilities}]}]});
    site.put("/rpc", json!({"jsonrpc": "2.0", "id": 1, "result": task}));
    match brand {
        Value::Null => {}
        Value::String(text) => site.put("/brand.json", text),
        brand => site.put("/brand.json", brand),
    }
    verdict(&verifier(Profile::Request, KeySource::agent(agent)), &key).await
}

#[tokio::test]
async fn keys_are_found_from_the_agents_url() {
    assert_eq!(discover(|_, _, _| {}).await, "acme");
    let in_a_house = discover(|_, _, brand| *brand = json!({"house": brand, "brands": [brand]}));
    assert_eq!(in_a_house.await, "acme");
    let at_the_default_path = discover(|site, capabilities, brand| {
        brand["agents"][0]["jwks_uri"].take();
        capabilities["identity"]["key_origins"]["request_signing"] =
            site.named_url(AGENT_HOST, "").into();
    });
    assert_eq!(at_the_default_path.await, "acme");
    let delegated = discover(|site, capabilities, brand| {
        capabilities["identity"]["brand_json_url"] =
            site.named_url("agency.example", "/brand.json").into();
        brand["authorized_operators"] = json!([{"domain": "acme.example"}]);
    });
    assert_eq!(delegated.await, "acme");
}

#[tokio::test]
async fn each_broken_link_in_the_chain_has_its_code() {
    type Edit = fn(&Site, &mut Value, &mut Value);
    let cases: [(&str, Edit); 11] = [
        ("capabilities_unreachable", |site, _, _| {
            site.put("/buyer/.well-known/agent-card.json", "{}")
        }),
        ("brand_json_url_missing", |_, capabilities, _| {
            capabilities["identity"] = json!({})
        }),
        ("brand_json_unreachable", |_, _, brand| *brand = Value::Null),
        ("brand_json_malformed", |_, _, brand| {
            *brand = json!(r#"{"agents":[],"agents":[]}"#)
        }),
        ("brand_origin_mismatch", |site, capabilities, _| {
            capabilities["identity"]["brand_json_url"] =
                site.named_url("agency.example", "/brand.json").into();
        }),
        ("agent_not_in_brand_json", |site, _, brand| {
            brand["agents"][0]["url"] = site.named_url(AGENT_HOST, "/buyer/").into()
        }),
        ("brand_json_ambiguous", |_, _, brand| {
            brand["agents"] = json!([brand["agents"][0], brand["agents"][0]])
        }),
        ("key_origin_mismatch", |site, _, brand| {
            brand["agents"][0]["jwks_uri"] = site.url("/keys").into()
        }),
        ("key_origin_missing", |_, capabilities, _| {
            capabilities["identity"]["key_origins"] = json!({})
        }),
        ("jwks_unavailable", |site, _, _| {
            site.answer("/keys", StatusCode::BAD_GATEWAY, "")
        }),
        ("jwks_untrusted", |_, capabilities, brand| {
            *capabilities =
                json!({"identity": {"brand_json_url": capabilities["identity"]["brand_json_url"]}});
            brand["agents"][0]["jwks_uri"] = "file:///keys".into();
        }),
    ];
    for (code, edit) in cases {
        assert_eq!(discover(edit).await, format!("request_signature_{code}"));
    }
}

#[test]
fn a_source_that_the_guard_forbids_is_refused_at_once() {
    let refusal = empty_verifier(Profile::Request)
        .trust("acme".into(), KeySource::jwks_url("acme.example/keys"));
    assert_eq!(refusal, Err(UrlRefusal::Malformed));
}

#[tokio::test]
async fn a_new_key_causes_one_refetch_and_unknown_ones_no_more() {
    let (site, old, new) = (Site::start().await, new_key(), new_key());
    let mut verifier = empty_verifier(Profile::Request);
    verifier.refresh.cooldown = Duration::from_secs(3600);
    verifier
        .trust("acme".into(), KeySource::jwks_url(site.url("/keys")))
        .unwrap();
    site.put("/keys", jwks(&[&old]));
    assert_eq!(
        join_all((0..8).map(|_| verdict(&verifier, &old))).await,
        ["acme"; 8]
    );
    assert_eq!(site.hits("/keys"), 1);

    site.put("/keys", jwks(&[&new]));
    assert_eq!(verdict(&verifier, &new).await, "acme");
    for key in [old, new_key()] {
        assert_eq!(
            verdict(&verifier, &key).await,
            "request_signature_key_unknown"
        );
    }
    assert_eq!(site.hits("/keys"), 2);
}

#[tokio::test]
async fn known_keys_outlast_an_outage_but_not_their_withdrawal() {
    let (site, key) = (Site::start().await, new_key());
    let verifier = eager_verifier(
        KeySource::jwks_url(site.url("/keys")),
        Duration::from_secs(3600),
    );
    site.put("/keys", jwks(&[&key]));
    assert_eq!(verdict(&verifier, &key).await, "acme");
    site.answer("/keys", StatusCode::SERVICE_UNAVAILABLE, "");
    assert_eq!(verdict(&verifier, &key).await, "acme");
    assert_eq!(
        verdict(&verifier, &new_key()).await,
        "request_signature_jwks_unavailable"
    );
    site.put("/keys", jwks(&[]));
    assert_eq!(
        verdict(&verifier, &key).await,
        "request_signature_key_unknown"
    );
}

#[tokio::test]
async fn an_agent_dropped_from_its_brand_json_is_refused_though_its_keys_are_cached() {
    let (site, key) = (Site::start().await, new_key());
    let source = KeySource::brand_json(site.url("/brand.json"), site.url("/buyer"));
    let verifier = eager_verifier(source, Duration::from_secs(3600));
    site.put("/.well-known/jwks.json", jwks(&[&key]));
    site.put(
        "/brand.json",
        json!({"agents": [{"url": site.url("/buyer")}]}),
    );
    assert_eq!(verdict(&verifier, &key).await, "acme");
    site.put("/brand.json", json!({"agents": []}));
    assert_eq!(
        verdict(&verifier, &key).await,
        "request_signature_agent_not_in_brand_json"
    );
}

#[tokio::test]
async fn a_revocation_list_must_be_signed_fresh_and_silent_about_the_key() {
    const STALE: &str = "request_signature_revocation_stale";
    let (site, key) = (Site::start().await, new_key());
    let forger = new_key().with_key_id(key.key_id());
    let list = |signer: &SigningKey, issuer: &str, age: i64, revoked: &str| {
        let time = |seconds| DateTime::from_timestamp(seconds, 0).unwrap().to_rfc3339();
        let encode = |value: Value| URL_SAFE_NO_PAD.encode(value.to_string());
        let protected = encode(
            json!({"alg": "EdDSA", "kid": signer.key_id(), "typ": "adcp-gov-revocation+jws"}),
        );
        let (updated, next_update) = (time(NOW - age), time(NOW - age + 600));
        let payload = encode(
            json!({"issuer": issuer, "updated": updated, "next_update": next_update, "revoked_kids": [revoked]}),
        );
        let signature = URL_SAFE_NO_PAD.encode(
            signer
                .sign(format!("{protected}.{payload}").as_bytes())
                .unwrap(),
        );
        json!({"payload": payload, "signatures": [{"protected": protected, "signature": signature}]})
    };
    let issuer = site.url("");
    for (document, expected) in [
        (list(&key, &issuer, 3000, "another"), "acme"),
        (list(&key, &issuer, 3001, "another"), STALE),
        (
            list(&key, &issuer, 0, key.key_id()),
            "request_signature_key_revoked",
        ),
        (list(&forger, &issuer, 0, "another"), STALE),
        (list(&key, "https://other.example", 0, "another"), STALE),
    ] {
        site.put("/revoked", document);
        let verifier = verifier(
            Profile::Request,
            source(&key).revocation_list(site.url("/revoked")),
        );
        assert_eq!(verdict(&verifier, &key).await, expected);
    }
}
