//! Callers with JWTs.

use adcp_a2a_runtime::{Jwt, SigningKey};
use adcp_a2a_security::unix_seconds;
use adcp_a2a_tests::agent::{A2a, json_of, message};
use axum::routing::get;
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::agent::{Seller, brief, memory, serve};

fn token(key: &SigningKey, mut claims: Value) -> String {
    claims["aud"] = "seller".into();
    signed_token(key, claims)
}

/// A token with these claims that is valid for an hour.
pub(crate) fn signed_token(key: &SigningKey, mut claims: Value) -> String {
    claims["exp"] = (unix_seconds() + 3600).into();
    let header = json!({"alg": "EdDSA", "kid": key.key_id()});
    let signed = [header, claims]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    format!(
        "{signed}.{}",
        URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes()).unwrap())
    )
}

#[tokio::test]
async fn each_issuer_names_its_own_callers_and_an_outage_is_transient() {
    let key = SigningKey::generate().unwrap();
    let provider =
        serve(Router::new().route("/keys", get(Json(json!({"keys": [key.public_jwk()]}))))).await;
    let jwt =
        |path: &str, issuer: &str| Jwt::new(format!("{provider}{path}"), issuer, "seller").unwrap();
    let partners = jwt("/keys", "partners")
        .principal_claim("client_id")
        .principal_prefix("partner:");
    let seller = Seller::start(memory().await, |server| {
        server
            .authenticator(jwt("/keys", "staff"))
            .authenticator(partners)
    })
    .await;
    let caller = |seller: &Seller, claims| A2a::new(&seller.acme.url, Some(&token(&key, claims)));

    for (claims, principal, may_buy) in [
        (
            json!({"iss": "staff", "sub": "ann", "scope": "read buy"}),
            "ann",
            true,
        ),
        (
            json!({"iss": "partners", "client_id": "acme", "scope": "buyer"}),
            "partner:acme",
            false,
        ),
    ] {
        let seen = caller(&seller, claims)
            .call("get_products", brief("now"))
            .await["ext"]["seen"]
            .take();
        assert_eq!(
            seen,
            json!({"principal": principal, "key_id": null, "may_buy": may_buy})
        );
    }

    let refusal = async |caller: A2a| {
        let response = caller
            .rpc_request("SendMessage", message("get_products", brief("now")))
            .send()
            .await
            .unwrap();
        (
            response.status() == 401,
            json_of(response).await["error"]["data"][0]["reason"].take(),
        )
    };
    for claims in [
        json!({"iss": "strangers", "sub": "ann"}),
        json!({"iss": "staff"}),
        json!({"iss": "staff", "sub": ""}),
    ] {
        assert_eq!(
            refusal(caller(&seller, claims)).await,
            (true, json!("AUTH_INVALID"))
        );
    }
    let cut_off = Seller::start(memory().await, |server| {
        server.authenticator(jwt("/absent", "staff"))
    })
    .await;
    assert_eq!(
        refusal(caller(&cut_off, json!({"iss": "staff", "sub": "ann"}))).await,
        (false, json!("SERVICE_UNAVAILABLE"))
    );
    assert_eq!(
        cut_off.acme.call("get_products", brief("now")).await["status"],
        "completed"
    );
}
