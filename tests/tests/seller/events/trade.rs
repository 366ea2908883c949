//! The example seller's notifications and reports, through its binary.

use adcp_a2a_runtime::types::Timestamp;
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::hook::Hook;
use crate::shop::{DISPLAY, GUARANTEED, Shop, account, creative, each, key, order, package, with};

async fn sync(shop: &Shop, entries: Value) -> Value {
    let request = json!({"idempotency_key": key(), "accounts": entries});
    shop.acme.call("sync_accounts", request).await["accounts"].take()
}

fn entry(operator: &str, configs: Value) -> Value {
    let more =
        json!({"operator": operator, "billing": "operator", "notification_configs": configs});
    with(account(), more)
}

#[tokio::test]
async fn subscribers_hear_of_their_accounts_and_creatives_statuses() {
    let (shop, hook) = (Shop::open(&["--sandbox"]), Hook::start().await);
    let types = ["account.status_changed", "creative.status_changed"];
    let entries = json!([
        entry("agency.example", json!([hook.subscriber("s", &types)])),
        entry("other.example", json!([hook.subscriber("wrong", &types)])),
        entry(
            "third.example",
            json!([hook.subscriber("s", &["signal.priced"])])
        ),
    ]);
    let results = sync(&shop, entries).await;
    assert_eq!(
        each(&results, "action"),
        json!(["created", "failed", "failed"])
    );
    let fields = [1, 2].map(|index| &results[index]["errors"][0]["field"]);
    let expected = [
        "accounts[1].notification_configs[0].url",
        "notification_configs[0].event_types[0]",
    ];
    assert_eq!(fields, expected);
    let listed = shop.acme.call("list_accounts", json!({})).await;
    assert_eq!(
        each(&listed["accounts"], "notification_configs"),
        json!([results[0]["notification_configs"]])
    );

    shop.ask("sync_creatives", json!({"creatives": [creative("banner")]}))
        .await;
    let rejection =
        json!({"creative_id": "banner", "status": "rejected", "rejection_reason": "Too loud"});
    shop.control("force_creative_status", rejection).await;
    assert_eq!(hook.events(1).await[0].body["transition"]["to"], "rejected");
    let id = &results[0]["account_id"];
    shop.control(
        "force_account_status",
        json!({"account_id": id, "status": "suspended"}),
    )
    .await;
    let body = &hook.events(2).await[1].body;
    let told = ["account_id", "previous_status", "status"].map(|name| &body[name]);
    assert_eq!(json!(told), json!([id, "active", "suspended"]));
}

#[tokio::test]
async fn outside_a_sandbox_no_registered_url_may_be_on_loopback() {
    let (shop, hook) = (Shop::open(&[]), Hook::start().await);
    let configs = json!([hook.subscriber("s", &["creative.purged"])]);
    let results = sync(&shop, json!([entry("agency.example", configs)])).await;
    assert_eq!(
        results[0]["errors"][0]["field"],
        "notification_configs[0].url"
    );

    let mut request = order(json!([package(DISPLAY, 100.0)]));
    request["reporting_webhook"] = hook.reporting("daily", "Bearer");
    let answer = shop.ask("create_media_buy", request.clone()).await;
    assert_eq!(answer["adcp_error"]["field"], "reporting_webhook.url");

    let authentication = &request["reporting_webhook"]["authentication"];
    let agent = json!({"url": hook.url.replace("http", "https"), "authentication": authentication});
    let entry = json!({"account": account(), "governance_agents": [agent]});
    let request = json!({"idempotency_key": key(), "accounts": [entry]});
    let answer = shop.acme.call("sync_governance", request).await;
    let field = &answer["accounts"][0]["errors"][0]["field"];
    assert_eq!(field, "accounts[0].governance_agents[0].url", "{answer}");
}

/// The built-in products, without their delay.
async fn prompt_shop() -> Shop {
    let shop = Shop::open(&["--sandbox"]);
    let mut answer = shop
        .ask("get_products", json!({"buying_mode": "wholesale"}))
        .await;
    for product in answer["products"].as_array_mut().unwrap() {
        product["reporting_capabilities"]["expected_delay_minutes"] = 0.into();
    }
    let file = shop.process.directory.path().join("catalog.json");
    std::fs::write(&file, answer["products"].to_string()).unwrap();
    Shop::open(&["--sandbox", "--catalog", file.to_str().unwrap()])
}

async fn final_row(hook: &Hook) -> Value {
    for count in 1.. {
        let mut result = hook.events(count).await.pop().unwrap().body["result"].take();
        if result["notification_type"] == "final" {
            return result["media_buy_deliveries"][0].take();
        }
    }
    unreachable!()
}

#[tokio::test]
async fn the_final_report_leaves_when_the_flight_ends() {
    let (shop, hook) = (prompt_shop().await, Hook::start().await);
    let buy = shop.buy(&[100.0]).await;
    shop.control(
        "simulate_delivery",
        json!({"media_buy_id": buy["media_buy_id"], "impressions": 500}),
    )
    .await;
    let end = Timestamp::from(Utc::now() + TimeDelta::seconds(5));
    let changes = json!({"end_time": end, "reporting_webhook": hook.reporting("daily", "Bearer")});
    let answer = shop.update(&buy, changes).await;
    assert_eq!(answer["revision"], 2, "{answer}");
    let row = final_row(&hook).await;
    assert_eq!(
        json!([row["status"], row["totals"]["impressions"]]),
        json!(["completed", 500])
    );
    let reports = hook.events(1).await.into_iter();
    let rows = reports.map(|mut it| it.body["result"]["media_buy_deliveries"][0].take());
    let sum: f64 = rows
        .map(|row| row["totals"]["impressions"].as_f64().unwrap())
        .sum();
    assert_eq!(sum, 1000.0, "the periods add up to the final report");
}

#[tokio::test]
async fn a_webhook_waits_with_its_order_for_approval_and_reports_the_cancellation() {
    let (shop, hook) = (prompt_shop().await, Hook::start().await);
    let mut request = order(json!([package(GUARANTEED, 50_000.0)]));
    request["reporting_webhook"] = hook.reporting("daily", "HMAC-SHA256");
    let submitted = shop.ask("create_media_buy", request).await;
    let buy = shop.outcome(&submitted).await["result"].take();
    shop.update(&buy, json!({"canceled": true})).await;
    let row = final_row(&hook).await;
    assert_eq!(
        json!([row["media_buy_id"], row["status"]]),
        json!([buy["media_buy_id"], "canceled"])
    );
}
