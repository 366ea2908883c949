//! The agent's own keys: publication and rotation.

use adcp_a2a_runtime::{SigningKey, SigningKeys, Webhooks};
use adcp_a2a_tests::agent::eventually;
use serde_json::{Value, json};

use crate::agent::{PUBLIC_URL, Seller, memory};
use crate::hook::Hook;

fn key_ids(jwks: &Value) -> Vec<String> {
    jwks["keys"]
        .as_array()
        .unwrap()
        .iter()
        .map(|key| key["kid"].as_str().unwrap().to_owned())
        .collect()
}

async fn wait_for_keys(seller: &Seller, expected: &[&String]) {
    eventually("the JWKS to change", async || {
        key_ids(&seller.jwks().await)
            .iter()
            .eq(expected.iter().copied())
            .then_some(())
    })
    .await;
}

/// The `kid` that signs a new webhook.
async fn signer(seller: &Seller) -> String {
    let hook = Hook::accepting().await;
    seller.notify(json!({"url": hook.url})).await;
    hook.request(0)
        .await
        .verify(&seller.jwks().await)
        .key_id()
        .to_owned()
}

#[tokio::test]
async fn the_public_half_of_the_key_is_served_and_brand_json_leads_to_it() {
    let seller = Seller::with_webhooks().await;
    let key = seller.jwks().await["keys"][0].take();
    let expected = json!({
        "kid": key["kid"], "x": key["x"], "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA",
        "use": "sig", "key_ops": ["verify"], "adcp_use": "request-signing",
    });
    assert_eq!(key, expected);
    let brand = seller.document("/.well-known/brand.json").await;
    let entry = json!({"type": "sales", "id": "sales", "url": PUBLIC_URL, "jwks_uri": format!("{PUBLIC_URL}/.well-known/jwks.json")});
    assert_eq!(brand, json!({"agents": [entry]}));
}

#[tokio::test]
async fn brand_json_has_an_entry_for_the_url_of_each_transport() {
    let seller = Seller::start(memory().await, |server| {
        server.webhooks(Webhooks::new()).a2a_0_3().mcp()
    })
    .await;
    let jwks = format!("{PUBLIC_URL}/.well-known/jwks.json");
    let entries = [("sales", ""), ("sales_compat", "/compat"), ("sales_mcp", "/mcp")].map(|(id, path)| {
        json!({"type": "sales", "id": id, "url": format!("{PUBLIC_URL}{path}"), "jwks_uri": jwks})
    });
    let brand = seller.document("/.well-known/brand.json").await;
    assert_eq!(brand, json!({"agents": entries}));
}

#[tokio::test]
async fn a_rotated_key_is_published_before_it_signs_and_a_revoked_one_goes_at_once() {
    let seller = Seller::with_webhooks().await;
    let keys = SigningKeys::new(seller.database.clone());
    let old = signer(&seller).await;
    let new = keys.rotate().await.unwrap();
    wait_for_keys(&seller, &[&old, &new]).await;
    assert_eq!(signer(&seller).await, old);

    assert!(keys.revoke(&old).await.unwrap());
    wait_for_keys(&seller, &[&new]).await;
    assert_eq!(signer(&seller).await, new);

    assert!(keys.revoke(&new).await.unwrap() && !keys.revoke(&new).await.unwrap());
    let replacement = key_ids(&keys.jwks().await.unwrap()).remove(0);
    wait_for_keys(&seller, &[&replacement]).await;
    assert_eq!(signer(&seller).await, replacement);
}

#[tokio::test]
async fn the_operators_own_keys_are_used_and_none_is_stored() {
    let key = |id| SigningKey::generate().unwrap().with_key_id(id);
    let webhooks = Webhooks::new()
        .allow_loopback()
        .signing_key(key("2027"))
        .signing_key(key("2026"));
    let seller = Seller::start(memory().await, |server| server.webhooks(webhooks)).await;
    assert_eq!(key_ids(&seller.jwks().await), ["2027", "2026"]);
    assert_eq!(signer(&seller).await, "2027");
    assert!(
        seller
            .database
            .query("SELECT key_id FROM adcp_signing_keys", &[])
            .await
            .unwrap()
            .is_empty()
    );
}
