//! Accounts, by natural key and by id.

use serde_json::{Value, json};

use crate::shop::*;

async fn sync(shop: &Shop, entry: Value, is_dry: bool) -> Value {
    let input = json!({"idempotency_key": key(), "accounts": [entry], "dry_run": is_dry});
    shop.acme.call("sync_accounts", input).await["accounts"][0].take()
}

async fn listed(shop: &Shop) -> Value {
    shop.acme.call("list_accounts", json!({})).await["accounts"].take()
}

#[tokio::test]
async fn both_spellings_of_an_account_meet() {
    let shop = Shop::open(&[]);
    let request = keyed(order(json!([package(DISPLAY, 100.0)])));
    let buy = shop.acme.call("create_media_buy", request.clone()).await;
    let by_id = json!({"account": {"account_id": listed(&shop).await[0]["account_id"]}});
    let found = shop
        .acme
        .call(
            "get_media_buys",
            with(
                by_id.clone(),
                json!({"media_buy_ids": [buy["media_buy_id"]]}),
            ),
        )
        .await;
    assert_eq!(found["media_buys"][0]["media_buy_id"], buy["media_buy_id"]);
    // The key is in the same scope, and the payload differs.
    assert_refused(
        &shop
            .acme
            .call("create_media_buy", with(request, by_id))
            .await,
        "IDEMPOTENCY_CONFLICT",
        "",
    );
}

#[tokio::test]
async fn a_callers_accounts_are_apart_except_in_a_sandbox() {
    for (flags, code) in [
        (&[][..], json!("MEDIA_BUY_NOT_FOUND")),
        (&["--sandbox"], Value::Null),
    ] {
        let shop = Shop::open(flags);
        let buy = shop.buy(&[100.0]).await;
        let other = json!({"account": with(account(), json!({"operator": "other.example"})), "paused": true});
        assert_eq!(shop.update(&buy, other).await["adcp_error"]["code"], code);
    }
}

#[tokio::test]
async fn syncing_opens_changes_and_previews() {
    let shop = Shop::open(&["--sandbox"]);
    let entry = |terms: &str| {
        with(
            account(),
            json!({"billing": "operator", "payment_terms": terms}),
        )
    };
    assert_eq!(
        sync(&shop, entry("net_30"), true).await["action"],
        "created"
    );
    assert_eq!(listed(&shop).await, json!([]));
    for (terms, action) in [
        ("net_30", "created"),
        ("net_30", "unchanged"),
        ("net_60", "updated"),
    ] {
        assert_eq!(sync(&shop, entry(terms), false).await["action"], action);
    }
    let unknown = sync(
        &shop,
        json!({"account": {"account_id": "absent"}, "payment_terms": "prepay"}),
        false,
    )
    .await;
    assert_eq!(
        unknown["errors"][0]["code"], "ACCOUNT_NOT_FOUND",
        "{unknown}"
    );

    let secret = "s".repeat(32);
    let agent = json!({"url": "https://127.0.0.1/governance", "authentication": {"schemes": ["Bearer"], "credentials": secret}});
    let input = json!({"idempotency_key": key(), "accounts": [{"account": account(), "governance_agents": [agent]}]});
    assert_eq!(
        shop.acme.call("sync_governance", input).await["accounts"][0]["status"],
        "synced"
    );
    let accounts = listed(&shop).await;
    assert_eq!(each(&accounts, "payment_terms"), json!(["net_60"]));
    assert_eq!(
        accounts[0]["governance_agents"],
        json!([{"url": "https://127.0.0.1/governance"}])
    );
}

#[tokio::test]
async fn a_suspended_account_can_only_read() {
    let shop = Shop::open(&["--sandbox"]);
    let buy = shop.buy(&[100.0]).await;
    shop.control(
        "force_account_status",
        json!({"account_id": listed(&shop).await[0]["account_id"], "status": "suspended"}),
    )
    .await;
    assert_refused(
        &shop
            .ask("create_media_buy", order(json!([package(DISPLAY, 100.0)])))
            .await,
        "ACCOUNT_SUSPENDED",
        "account",
    );
    for change in [json!({"paused": true}), json!({"canceled": true})] {
        let refused = shop.update(&buy, change).await;
        assert_refused(&refused, "ACCOUNT_SUSPENDED", "account");
    }
    assert_eq!(shop.read(&buy).await["revision"], 1);
}
