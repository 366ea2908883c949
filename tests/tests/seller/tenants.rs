//! `--tenant`: a seller of its own at each host name.

use adcp_a2a_tests::agent::json_of;
use reqwest::Method;
use serde_json::json;

use crate::isolation::assert_rival_learns_nothing;
use crate::shop::*;

const TENANTS: [&str; 4] = ["--tenant", "a.example", "--tenant", "B.example"];

/// Acme calls the first tenant, and its rival is Acme itself at the second.
fn two_tenants(arguments: &[&str]) -> Shop {
    let mut shop = Shop::open(&[&TENANTS, arguments].concat());
    shop.rival = shop.acme.clone().at_host("b.example:443");
    shop.acme = shop.acme.at_host("a.example");
    shop
}

#[tokio::test]
async fn each_host_has_its_own_card_and_an_unknown_one_has_none() {
    let shop = two_tenants(&[]);
    let card = |host: &str| {
        shop.acme
            .clone()
            .at_host(host)
            .bare(Method::GET, "/.well-known/agent-card.json")
            .send()
    };
    let own = json_of(card("a.example:8080").await.unwrap()).await;
    assert_eq!(own["name"], "Harbor Media at a.example");
    assert_eq!(
        own["supportedInterfaces"][0]["url"],
        "http://a.example:8080/a2a/jsonrpc"
    );
    assert_eq!(card("c.example").await.unwrap().status(), 404);
}

#[tokio::test]
async fn one_key_buys_once_at_each_tenant() {
    let shop = two_tenants(&[]);
    let request = keyed(order(json!([package(GUARANTEED, 5000.0)])));
    let submitted = shop.acme.call("create_media_buy", request.clone()).await;
    let other = shop.rival.call("create_media_buy", request).await;
    assert!(other["task_id"].is_string() && other["task_id"] != submitted["task_id"]);
    // The approval is a job, which must write to its own tenant's books.
    let id = shop.outcome(&submitted).await["result"]["media_buy_id"].take();
    let waiting = shop
        .ask(
            "get_media_buys",
            json!({"status_filter": "pending_creatives"}),
        )
        .await;
    assert_eq!(each(&waiting["media_buys"], "media_buy_id"), json!([id]));
}

const HELD: [&str; 3] = ["--sandbox", "--approval-delay", "3600"];

#[tokio::test]
async fn the_same_callers_identifiers_are_unknown_at_another_tenant() {
    assert_rival_learns_nothing(&two_tenants(&HELD)).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tenants_are_apart_on_postgres() {
    let url = adcp_a2a_tests::outside::fresh_database().await;
    assert_rival_learns_nothing(&two_tenants(&[&HELD[..], &["--database", &url]].concat())).await;
}
