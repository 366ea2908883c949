//! Signatures in both directions between this framework and the official TypeScript SDK.

use std::process::Stdio;

use adcp_a2a_runtime::client::Client;
use adcp_a2a_runtime::{KeySource, RequestSigning, SigningKey, WebhookSender};
use adcp_a2a_tests::{peers, shared, workspace};
use axum::http::{HeaderMap, HeaderName};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::agent::{PUBLIC_URL, Seller, brief, later, memory, products, serve};
use crate::hook::{Hook, Received};
use crate::receiving::{HOOK_URL, Post, event, name_sender, receiver};
use crate::signing::Call;

/// The SDK works on the messages alone, so it runs without a network.
async fn sdk(jobs: Value) -> Vec<Value> {
    let mut node = Command::new(shared().join("peers/offline.sh"))
        .arg("node")
        .args([
            workspace().join("tests/tests/security/sdk_signatures.mjs"),
            peers().join("adcp"),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    node.stdin
        .take()
        .unwrap()
        .write_all(jobs.to_string().as_bytes())
        .await
        .unwrap();
    serde_json::from_slice(&node.wait_with_output().await.unwrap().stdout).unwrap()
}

fn message(url: &str, headers: &HeaderMap, body: &str) -> Value {
    let headers = Value::from_iter(
        headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap())),
    );
    json!({"method": "POST", "url": url, "headers": headers, "body": body})
}

/// The keys and headers of one of the SDK's signatures.
fn signature(signed: &Value) -> (KeySource, HeaderMap) {
    let headers = signed["headers"].as_object().unwrap().iter();
    let headers = headers.map(|(name, value)| {
        (
            name.parse::<HeaderName>().unwrap(),
            value.as_str().unwrap().parse().unwrap(),
        )
    });
    (
        KeySource::jwks(&json!({"keys": [signed["jwk"]]})).unwrap(),
        headers.collect(),
    )
}

/// The first call that the client makes, as it arrives.
async fn clients_request(key: SigningKey, seller: &Seller) -> Received {
    let hook = Hook::accepting().await;
    let card = seller
        .document("/.well-known/agent-card.json")
        .await
        .to_string()
        .replace(PUBLIC_URL, &hook.url);
    let card: Value = serde_json::from_str(&card).unwrap();
    let url = serve(Router::new().route("/.well-known/agent-card.json", get(Json(card)))).await;
    let connecting = Client::builder(url)
        .trust_origin(&hook.url)
        .signing_key(key)
        .connect();
    tokio::spawn(async { connecting.await.map(drop) });
    hook.request(0).await
}

#[tokio::test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
async fn the_sdk_verifies_our_clients_requests_and_our_sellers_webhooks() {
    let (seller, hook, key) = (
        Seller::with_webhooks().await,
        Hook::accepting().await,
        SigningKey::generate().unwrap(),
    );
    let task = seller
        .submit(later(
            json!({"url": format!("{}/a/../%7ehook/%c3%a9?b=%7e&a=1", hook.url)}),
        ))
        .await;
    task.complete(products(json!({"acme": {"message": "Prêt", "rate": 1.0}})))
        .await
        .unwrap();

    let mut jobs = Vec::new();
    for (kind, jwks, sent) in [
        (
            "request",
            json!({"keys": [key.public_jwk()]}),
            clients_request(key, &seller).await,
        ),
        ("webhook", seller.jwks().await, hook.request(0).await),
    ] {
        let body = str::from_utf8(&sent.body).unwrap();
        for body in [body, &format!("{body} ")] {
            jobs.push(json!({"kind": kind, "jwks": jwks, "message": message(&sent.url, &sent.headers, body)}));
        }
    }
    let expected = [
        "verified",
        "request_signature_digest_mismatch",
        "verified",
        "webhook_signature_digest_mismatch",
    ];
    assert_eq!(sdk(jobs.into()).await, expected);
}

#[tokio::test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
async fn our_server_and_receiver_verify_the_sdks_signatures_in_both_algorithms() {
    let (call, post) = (
        Call::unsigned(brief("Prêt")),
        Post::new(event("working", json!({"message": "Prêt", "rate": 1.0}))),
    );
    let signed = sdk(json!([
        {"kind": "request", "message": message(&format!("{PUBLIC_URL}/a2a/jsonrpc"), &call.headers, &call.body)},
        {"kind": "webhook", "message": message(HOOK_URL, &post.headers, &post.body)},
    ]))
    .await;
    let [requests, webhooks] = [0, 1].map(|job| signed[job].as_array().unwrap());
    assert_eq!((requests.len(), webhooks.len()), (2, 2));
    for (request, webhook) in requests.iter().zip(webhooks) {
        let (keys, headers) = signature(request);
        let seller = Seller::start(memory().await, |server| {
            server.request_signing(RequestSigning::new().signer("sdk", keys))
        })
        .await;
        assert_eq!(
            Call {
                headers,
                ..call.clone()
            }
            .outcome(&seller.acme.url, None)
            .await,
            "sdk signed"
        );

        let (keys, headers) = signature(webhook);
        let url = receiver(
            &memory().await,
            [WebhookSender::signed("sdk", keys)],
            name_sender(),
        )
        .await;
        assert_eq!(
            Post {
                headers,
                ..post.clone()
            }
            .send(&url)
            .await,
            (200, "sdk".into())
        );
    }
}
