//! An entry of `sync_accounts` whose subscribers break the schema.

use adcp_a2a_tests::agent::{http, json_of};
use serde_json::{Value, json};

use super::hook::Hook;
use crate::shop::{ACME, Shop, account, assert_refused, each, key, with};

async fn over_mcp(shop: &Shop, arguments: &Value) -> Value {
    let params = json!({"name": "sync_accounts", "arguments": arguments});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let request = http().post(format!("{}/mcp", shop.process.url));
    let request = request.header("content-type", "application/json");
    let answer = request.bearer_auth(ACME).body(body.to_string()).send();
    json_of(answer.await.unwrap()).await["result"]["structuredContent"].take()
}

async fn request() -> Value {
    let wrong = json!([Hook::start().await.subscriber("s", &["scheduled"])]);
    let entry = |more| with(with(account(), json!({"billing": "operator"})), more);
    let stale = json!({"account": account(), "revision": 9});
    let entries = [
        entry(json!({"notification_configs": wrong})),
        entry(json!({})),
        stale,
    ];
    json!({"idempotency_key": key(), "accounts": entries})
}

#[tokio::test]
async fn it_fails_alone_outside_the_profile() {
    let (shop, mut request) = (Shop::open(&[]), request().await);
    let answer = over_mcp(&shop, &request).await;
    let results = &answer["accounts"];
    assert_eq!(
        each(results, "action"),
        json!(["failed", "created", "failed"])
    );
    let fields = [0, 2].map(|index| &results[index]["errors"][0]["field"]);
    assert_eq!(
        fields,
        [
            "notification_configs[0].event_types[0]",
            "accounts[2].revision"
        ]
    );

    let again = over_mcp(&shop, &request).await;
    assert_eq!(
        (&again["replayed"], &again["accounts"]),
        (&json!(true), results)
    );
    request["accounts"][0]["operator"] = "other.example".into();
    assert_refused(&over_mcp(&shop, &request).await, "IDEMPOTENCY_CONFLICT", "");
}

#[tokio::test]
async fn the_request_is_refused_whole_on_the_profile_or_with_another_fault_or_delete_missing() {
    let (shop, request) = (Shop::open(&[]), request().await);
    let field = "accounts[0].notification_configs[0].event_types[0]";
    let answer = shop.acme.call("sync_accounts", request.clone()).await;
    assert_refused(&answer, "INVALID_REQUEST", field);
    let deleting = with(request.clone(), json!({"delete_missing": true}));
    assert_refused(&over_mcp(&shop, &deleting).await, "INVALID_REQUEST", field);
    let unkeyed = with(request, json!({"idempotency_key": "short"}));
    assert_refused(
        &over_mcp(&shop, &unkeyed).await,
        "INVALID_REQUEST",
        "idempotency_key",
    );
    let listed = shop.acme.call("list_accounts", json!({})).await;
    assert_eq!(listed["accounts"], json!([]));
}
