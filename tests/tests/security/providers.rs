//! Tokens in the shapes of the common identity providers, and how a caller learns where to get one.

use adcp_a2a_runtime::{Jwt, SigningKey};
use adcp_a2a_tests::agent::{A2a, Process, json_of, rpc_body};
use axum::http::Method;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::agent::{PUBLIC_URL, Seller, brief, memory, serve};
use crate::jwt::signed_token;

const METADATA: &str = "/.well-known/oauth-protected-resource";
const API: &str = "https://ads.example";

/// Publishes a new key, beside one for encryption as Keycloak does.
async fn provider() -> (SigningKey, String) {
    let key = SigningKey::generate().unwrap();
    let other = json!({"kid": "enc", "kty": "RSA", "alg": "RSA-OAEP", "use": "enc", "n": "AQAB", "e": "AQAB"});
    let jwks = json!({"keys": [other, key.public_jwk()]});
    (key, serve(Router::new().route("/", get(Json(jwks)))).await)
}

#[tokio::test]
async fn each_providers_access_token_is_accepted_while_another_provider_is_down() {
    let (key, keys) = provider().await;
    let tokens = [
        (
            "buy",
            json!({
                "iss": "https://acme.eu.auth0.com/", "sub": "id-1@clients", "azp": "id-1",
                "aud": [API, "https://acme.eu.auth0.com/userinfo"], "scope": "read buy",
            }),
        ),
        (
            "https://ads.example/buy",
            json!({
                "iss": "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_a", "sub": "id-2",
                "client_id": "id-2", "token_use": "access", "scope": "https://ads.example/buy",
            }),
        ),
        (
            "buy",
            json!({
                "iss": "https://login.microsoftonline.com/t-1/v2.0", "sub": "id-3", "ver": "2.0",
                "aud": "6e74172b-be56-4843-9ff4-e66a39bb12e3", "scp": "read buy", "nbf": 1,
            }),
        ),
        (
            "buy",
            json!({
                "iss": "https://id.example/realms/ads", "sub": "id-4", "typ": "Bearer",
                "aud": [API, "account"], "scope": "profile buy",
            }),
        ),
    ];
    let seller = Seller::start(memory().await, |server| {
        let down = Jwt::new(format!("{keys}/absent"), "https://down.example", API).unwrap();
        tokens
            .iter()
            .fold(server.authenticator(down), |server, (_, claims)| {
                let jwt = Jwt::new(&keys, claims["iss"].as_str().unwrap(), API).unwrap();
                server.authenticator(jwt.also_for("6e74172b-be56-4843-9ff4-e66a39bb12e3"))
            })
    })
    .await;
    for (scope, claims) in tokens {
        let caller = A2a::new(&seller.acme.url, Some(&signed_token(&key, claims.clone())));
        let answer = caller.call("get_products", brief("now")).await;
        let expected =
            json!({"principal": claims["sub"], "key_id": null, "may_buy": scope == "buy"});
        assert_eq!(answer["ext"]["seen"], expected);
    }
}

async fn declared(caller: &A2a) -> Value {
    caller.call("get_adcp_capabilities", json!({})).await["oauth"].take()
}

#[tokio::test]
async fn a_challenge_leads_to_the_metadata_of_its_endpoint() {
    let jwt = |issuer| Jwt::new("https://id.example/keys", issuer, API).unwrap();
    let seller = Seller::start(memory().await, |server| {
        let server = server.authenticator(jwt("https://id.example/").advertise_scopes(["buy"]));
        server.authenticator(jwt("staff")).mcp()
    })
    .await;
    assert_eq!(declared(&seller.acme).await, json!({"supported": true}));

    let call = json!({"name": "get_products", "arguments": brief("now")});
    for (path, body) in [
        ("/mcp", rpc_body("tools/call", call)),
        ("/a2a/jsonrpc", rpc_body("ListTasks", json!({}))),
    ] {
        for token in [None, Some("expired")] {
            let request = A2a::new(&seller.acme.url, token).request(Method::POST, path);
            let response = request.body(body.clone()).send().await.unwrap();
            let challenge = response.headers()["www-authenticate"].to_str().unwrap();
            let pointer = format!(", resource_metadata=\"{PUBLIC_URL}{METADATA}{path}\"");
            assert!(challenge.ends_with(&pointer), "{challenge}");
        }
        let expected = json!({
            "resource": format!("{PUBLIC_URL}{path}"),
            "authorization_servers": ["https://id.example/"],
            "bearer_methods_supported": ["header"],
            "scopes_supported": ["buy"],
        });
        assert_eq!(
            seller.document(&format!("{METADATA}{path}")).await,
            expected
        );
        // Where RFC 9728 puts it, if a proxy passes that path on as it is.
        assert_eq!(
            seller.document(&format!("{METADATA}/sales{path}")).await,
            expected
        );
    }
    assert_eq!(seller.document(METADATA).await["resource"], PUBLIC_URL);
    let not_served = seller.acme.bare(Method::GET, &format!("{METADATA}/compat"));
    assert_eq!(not_served.send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn an_agent_without_an_issuer_claims_no_oauth() {
    let seller = Seller::start(memory().await, |server| server).await;
    assert_eq!(declared(&seller.acme).await, Value::Null);
    let response = seller
        .acme
        .bare(Method::GET, METADATA)
        .send()
        .await
        .unwrap();
    assert_eq!(response.status(), 404);
}

#[tokio::test]
async fn the_example_seller_takes_jwts_by_its_flags() {
    let (key, keys) = provider().await;
    let issuer = "https://id.example";
    let seller = Process::seller(&[
        "--jwt-issuer",
        issuer,
        "--jwt-keys",
        &keys,
        "--jwt-audience",
        API,
    ]);
    let token = signed_token(&key, json!({"iss": issuer, "aud": API, "sub": "acme"}));
    let buyer = seller.caller(&token);
    assert_eq!(
        buyer.call("list_tasks", json!({})).await["tasks"],
        json!([])
    );
    let metadata = json_of(buyer.bare(Method::GET, METADATA).send().await.unwrap()).await;
    assert_eq!(metadata["authorization_servers"], json!([issuer]));
}
