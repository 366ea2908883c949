//! A populated database of format 1 stays usable by every later release.
//!
//! The signing keys in the fixtures were made for them, and sign nothing else.

use std::time::Duration;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{OpenTask, UnresolvedClaim, Webhooks};
use adcp_a2a_store::{Receipt, Store, now};
use adcp_a2a_tests::agent::{PATIENCE, data, message};
use axum::http::HeaderMap;
use axum::routing::post;
use serde_json::{Value, json};

use crate::databases::run_script;
use crate::shop::*;

on_both!(everything_in_format_1_is_still_there);

async fn everything_in_format_1_is_still_there(url: &str) {
    let (sender, mut webhooks) = tokio::sync::mpsc::unbounded_channel();
    let hook =
        post(async move |headers: HeaderMap, body: String| sender.send((headers, body)).unwrap());
    let receiver = serve(axum::Router::new().route("/hook", hook)).await;
    let fixture = if url.starts_with("sqlite:") {
        include_str!("format-1/sqlite.sql")
    } else {
        include_str!("format-1/postgres.sql")
    };
    run_script(url, &fixture.replace("{receiver}", &receiver)).await;
    // An event this old would be given up.
    run_script(
        url,
        &format!("UPDATE adcp_outbox SET created_at = {}, due_at = 0", now()),
    )
    .await;
    run_script(
        url,
        "UPDATE adcp_tasks SET run_at = 0 WHERE run_at IS NOT NULL;
                     UPDATE adcp_claims SET lease_until = 0 WHERE lease_until IS NOT NULL;
                     UPDATE adcp_signing_keys SET signs_from = 0",
    )
    .await;
    let shop = Replica::start_with(url, |server| server.sandbox().webhooks(Webhooks::new())).await;

    check_claims(&shop).await;
    check_a2a_tasks(&shop).await;

    let job = shop.acme.call(INSIDE, order("job", json!({}))).await;
    assert_eq!(
        shop.until_finished(job["task_id"].as_str().unwrap()).await["status"],
        "completed"
    );
    let open = OpenTask::<tasks::CreateMediaBuy>::list(&shop.database)
        .await
        .unwrap()
        .remove(0);
    open.complete(typed(confirmation("mb-open"))).await.unwrap();
    for _ in ["finished", "open"] {
        let (headers, body) = tokio::time::timeout(PATIENCE, webhooks.recv())
            .await
            .unwrap()
            .unwrap();
        let key_id = headers["signature-input"]
            .to_str()
            .unwrap()
            .split("keyid=\"")
            .nth(1)
            .unwrap();
        assert!(
            fixture.contains(key_id.split('"').next().unwrap()),
            "signed with a new key"
        );
        let webhook: Value = serde_json::from_str(&body).unwrap();
        let poll = shop.poll(webhook["task_id"].as_str().unwrap()).await;
        assert_eq!(poll["result"], webhook["result"]);
        assert_eq!(
            poll["result"]["media_buy_id"],
            format!("mb-{}", webhook["operation_id"].as_str().unwrap())
        );
    }

    let store = Store::from(shop.database.clone());
    assert!(
        !store
            .record_nonce("signer", "nonce", i64::MAX)
            .await
            .unwrap()
    );
    let receipt = store.claim_receipt("sender", "key", b"hash", Duration::ZERO, Duration::ZERO);
    assert_eq!(receipt.await.unwrap(), Receipt::Finished);
}

async fn check_claims(shop: &Replica) {
    let bought = shop.acme.call(INSIDE, doing("bought", "")).await;
    assert!(bought["replayed"] == true && shop.orders().await.contains(&bought["media_buy_id"]));
    for (skill, key, expected) in [
        (INSIDE, "expired", "IDEMPOTENCY_EXPIRED"),
        (ELSEWHERE, "bought", "IDEMPOTENCY_CONFLICT"),
        (ELSEWHERE, "purged", "COMMITTED_RESOURCE_PURGED"),
        (ELSEWHERE, "doubt", "IDEMPOTENCY_IN_FLIGHT"),
    ] {
        assert_eq!(
            verdict(&shop.acme.call(skill, doing(key, "")).await),
            expected
        );
    }
    let doubt = UnresolvedClaim::list(&shop.database)
        .await
        .unwrap()
        .remove(0);
    assert_eq!(doubt.request(), &doing("doubt", "unknown"));
    assert_eq!(shop.runs(), 0);
}

async fn check_a2a_tasks(shop: &Replica) {
    let paused = shop
        .acme
        .rpc("ListTasks", json!({"status": "TASK_STATE_INPUT_REQUIRED"}))
        .await;
    let paused = &paused["result"]["tasks"][0];
    assert_eq!(data(paused)["reason"], "APPROVAL_REQUIRED");
    let mut continuation = message(INSIDE, doing("paused", ""));
    continuation["message"]["taskId"] = paused["id"].clone();
    let continued = shop.acme.rpc("SendMessage", continuation).await;
    assert_eq!(verdict(data(&continued["result"]["task"])), "completed");
}
