//! A buyer's whole way, from the card to the media buy.

use adcp_a2a_tests::agent::{http, json_of};
use serde_json::{Value, json};

use crate::shop::*;

#[tokio::test]
async fn a_guaranteed_product_is_found_bought_and_polled_to_its_media_buy() {
    let shop = Shop::open(&["--approval-delay", "0.2"]);
    let card = http().get(format!("{}/.well-known/agent-card.json", shop.process.url));
    let card = json_of(card.send().await.unwrap()).await;
    assert_eq!(
        card["supportedInterfaces"][0]["url"],
        format!("{}/a2a/jsonrpc", shop.process.url)
    );
    let skills = each(&card["skills"], "id");
    for skill in ["get_products", "create_media_buy", "get_task_status"] {
        assert!(
            skills.as_array().unwrap().contains(&skill.into()),
            "{skills}"
        );
    }

    let brief =
        json!({"buying_mode": "brief", "brief": "Premium sports video for a spring campaign"});
    let found = shop.acme.call("get_products", brief).await;
    let mut products = found["products"].as_array().unwrap().iter();
    let product = products
        .find(|product| product["delivery_type"] == "guaranteed")
        .unwrap();
    let price = &product["pricing_options"][0];
    let wanted = json!({
        "product_id": product["product_id"],
        "pricing_option_id": price["pricing_option_id"],
        "budget": price["min_spend_per_package"],
    });

    let submitted = shop.ask("create_media_buy", order(json!([wanted]))).await;
    assert_eq!(submitted["media_buy_id"], Value::Null);
    let task = shop.outcome(&submitted).await;
    assert_eq!(
        (&task["status"], &task["task_type"]),
        (&json!("completed"), &json!("create_media_buy"))
    );
    let buy = shop.read(&task["result"]).await;
    assert_eq!(buy["packages"][0]["product_id"], product["product_id"]);
    assert_eq!(buy["total_budget"], price["min_spend_per_package"]);
}

#[tokio::test]
async fn the_seller_has_every_tool_that_its_specialisms_exercise() {
    let shop = Shop::open(&["--sandbox"]);
    let card = http().get(format!("{}/.well-known/agent-card.json", shop.process.url));
    let skills = each(&json_of(card.send().await.unwrap()).await["skills"], "id");
    let declared = shop.acme.call("get_adcp_capabilities", json!({})).await["specialisms"].take();
    assert_eq!(
        declared,
        json!(["sales-guaranteed", "sales-non-guaranteed"])
    );
    let specialisms = adcp_schemas::SPECIALISMS.iter();
    let tools = specialisms
        .filter(|it| declared.as_array().unwrap().contains(&it.id.into()))
        .flat_map(|it| it.exercised_tools);
    for tool in tools.chain(&["control_media_buy"]) {
        assert!(skills.as_array().unwrap().contains(&json!(tool)), "{tool}");
    }
}

/// Uses every table, and every skill that all three releases have.
async fn run_a_campaign(shop: &Shop, release: &str) {
    let ask = async |skill: &str, input: Value| {
        let answer = shop
            .ask(skill, with(input, json!({"adcp_version": release})))
            .await;
        assert!(
            answer["adcp_error"].is_null() && answer["errors"].is_null(),
            "{release} {skill}: {answer}"
        );
        answer
    };
    let entry = with(account(), json!({"billing": "agent"}));
    assert_eq!(
        ask("sync_accounts", json!({"accounts": [entry]})).await["accounts"][0]["status"],
        "active"
    );
    assert_eq!(
        each(
            &ask("list_accounts", json!({})).await["accounts"],
            "billing"
        ),
        json!(["agent"])
    );
    let products = ask("get_products", json!({"buying_mode": "wholesale"})).await;
    let format_id = &products["products"][2]["format_ids"][0];

    let mut banner = with(creative(release), json!({"format_id": format_id}));
    banner.as_object_mut().unwrap().remove("format_kind");
    ask("sync_creatives", json!({"creatives": [banner]})).await;
    let listed = ask(
        "list_creatives",
        json!({"filters": {"creative_ids": [release]}}),
    )
    .await;
    assert_eq!(each(&listed["creatives"], "format_id"), json!([format_id]));
    let member = json!({"external_id": "1", "hashed_email": "a".repeat(64)});
    ask(
        "sync_audiences",
        json!({"audiences": [{"audience_id": "fans", "add": [member]}]}),
    )
    .await;
    ask(
        "sync_event_sources",
        json!({"event_sources": [{"event_source_id": "site"}]}),
    )
    .await;
    let event = json!({"event_id": "1", "event_type": "purchase", "event_time": END});
    ask(
        "log_event",
        json!({"event_source_id": "site", "events": [event]}),
    )
    .await;

    let extras = json!({"creative_assignments": [{"creative_id": release}], "targeting_overlay": {"audience_include": ["fans"]}});
    let buy = ask(
        "create_media_buy",
        order(json!([with(package(DISPLAY, 500.0), extras)])),
    )
    .await;
    let id = &buy["media_buy_id"];
    assert_eq!(
        ask("get_media_buys", json!({})).await["media_buys"][0]["media_buy_id"],
        *id
    );
    let delivery = ask("get_media_buy_delivery", json!({"media_buy_ids": [id]})).await;
    assert_eq!(delivery["media_buy_deliveries"][0]["totals"]["spend"], 0);
    ask(
        "update_media_buy",
        json!({"media_buy_id": id, "canceled": true}),
    )
    .await;
    assert_eq!(
        ask("get_media_buys", json!({"media_buy_ids": [id]})).await["media_buys"][0]["status"],
        "canceled"
    );
}

#[tokio::test]
async fn a_campaign_runs_under_each_release() {
    let shop = Shop::open(&[]);
    for release in ["3.0", "3.1", "3.2"] {
        run_a_campaign(&shop, release).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_campaign_runs_on_postgres() {
    let server = std::env::var("ADCP_TEST_POSTGRES").expect("set ADCP_TEST_POSTGRES");
    let (admin, connection) = tokio_postgres::connect(&server, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    let name = format!("seller_{}", uuid::Uuid::new_v4().simple());
    admin
        .batch_execute(&format!("CREATE DATABASE {name}"))
        .await
        .unwrap();
    let separator = if server.contains('?') { '&' } else { '?' };
    let url = format!("{server}{separator}dbname={name}");
    let shop = Shop::open(&["--database", &url]);

    run_a_campaign(&shop, "3.2").await;
    crate::changes::one_of_two_changes_to_a_revision_wins(&shop).await;
    crate::proposals::two_replicas_accept_once(&shop, &Shop::open(&["--database", &url])).await;
    crate::proposals::old_drafts_are_forgotten(&shop).await;
    crate::library::awkward_ids_stay_text_or_are_refused(&shop).await;
    crate::workload::each_filter_selects_its_creatives(&shop).await;

    drop(shop);
    admin
        .batch_execute(&format!("DROP DATABASE {name} WITH (FORCE)"))
        .await
        .unwrap();
}
