//! All pages of a list, and one request to many sellers.

use std::time::Duration;

use adcp_a2a_runtime::client::{Client, ClientError, RetryPolicy, Seller};
use adcp_a2a_runtime::types::Payload;
use axum::body::Body;
use axum::response::IntoResponse;
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::mock::{Mock, capabilities, completed, failed, poll};
use crate::other_sellers::{offering, on_mcp, priceless, product, product_ids};
use crate::support::{PATIENCE, WHOLESALE, bought, buy, cli, closed_port, submitted, wholesale};

fn page(product: Value, version: &str, cursor: Option<&str>) -> Value {
    let mut page = offering([product]);
    page["wholesale_feed_version"] = json!(version);
    page["pagination"] = json!({"has_more": cursor.is_some()});
    if let Some(cursor) = cursor {
        page["pagination"]["cursor"] = json!(cursor);
    }
    page
}

/// A feed of two pages that changes between the first and the second.
fn changing_feed(refuses_stale_cursor: bool) -> Mock {
    Mock::new(move |call| {
        completed(
            match (call.earlier, call.input()["pagination"]["cursor"].as_str()) {
                (0, _) => page(product("stale", 1.0), "v1", Some("2")),
                (1, _) if refuses_stale_cursor => {
                    return failed(
                        json!({"code": "INVALID_REQUEST", "message": "Stale.", "field": "pagination.cursor"}),
                    );
                }
                (_, None) => page(product("a", 1.0), "v2", Some("2")),
                _ => page(product("b", 1.0), "v2", None),
            },
        )
    })
}

#[tokio::test]
async fn the_pages_begin_again_when_the_feed_changes() {
    for refuses_stale_cursor in [false, true] {
        let agent = changing_feed(refuses_stale_cursor).start().await;
        let pages = agent.client().await.call(wholesale()).pages();
        let pages: Vec<_> = pages.try_collect().await.unwrap();
        let seen = pages.iter().map(|it| {
            (
                it.number,
                it.restarted,
                product_ids(&it.response.to_json()).concat(),
            )
        });
        let expected = [(1, false, "stale"), (1, true, "a"), (2, false, "b")];
        assert_eq!(
            seen.collect::<Vec<_>>(),
            expected.map(|(n, r, id)| (n, r, id.to_owned()))
        );
    }
    for format in [&[][..], &["--json"]] {
        let agent = changing_feed(false).start().await;
        let args = ["call", &agent.url, "get_products", "-", "--all-pages"];
        let whole = cli(&[&args, format].concat(), WHOLESALE)
            .await
            .exits(0)
            .says("beginning again")
            .says("page")
            .json();
        assert_eq!(product_ids(&whole), ["a", "b"]);
        assert_eq!(whole["pagination"], json!({"has_more": false}));
    }
}

#[tokio::test]
async fn a_list_without_an_end_is_an_error() {
    type Answer = fn(usize) -> Value;
    let cases: [(Answer, &str); 3] = [
        (
            |_| page(product("a", 1.0), "v1", Some("2")),
            "for the second time",
        ),
        (
            |_| page(product("a", 1.0), "v1", Some("")),
            "gives no cursor",
        ),
        (
            |call| page(product("a", 1.0), &call.to_string(), Some("2")),
            "changed 6 times",
        ),
    ];
    for (answer, words) in cases {
        let agent = Mock::new(move |call| completed(answer(call.earlier)))
            .start()
            .await;
        let args = ["call", &agent.url, "get_products", "-", "--all-pages"];
        let ran = cli(&args, WHOLESALE)
            .await
            .says(words)
            .says("only the earlier pages");
        assert_ne!(ran.code, 0);
        assert_eq!(product_ids(&ran.json())[0], "a");
    }
}

#[tokio::test]
async fn a_cursor_at_the_root_is_followed_and_a_write_has_no_pages() {
    let agent = on_mcp(capabilities(), |call| {
        call.structured(match call.arguments()["cursor"].as_str() {
            None => json!({"products": [], "next_cursor": "2"}),
            Some(_) => json!({"products": []}),
        })
    });
    let agent = agent.await;
    let client = agent.any_client().await;
    let request = json!({"idempotency_key": "0123456789abcdef"});
    let pages = client
        .call_json("list_products", request)
        .salvaging()
        .pages();
    assert_eq!(pages.try_collect::<Vec<_>>().await.unwrap().len(), 2);
    let calls = agent.calls_of("list_products");
    assert_ne!(
        calls[0].arguments()["idempotency_key"],
        calls[1].arguments()["idempotency_key"]
    );
    let refused = client.call(buy(100)).pages().next().await;
    assert!(matches!(refused, Some(Err(ClientError::Usage(_)))));
}

#[tokio::test]
async fn a_flaw_on_a_later_page_is_named_by_its_place_in_the_whole() {
    let agent = on_mcp(capabilities(), |call| {
        call.structured(match call.arguments()["pagination"]["cursor"].as_str() {
            None => page(product("a", 1.0), "v1", Some("2")),
            Some(_) => page(priceless("b"), "v1", None),
        })
    });
    let agent = agent.await;
    let ran = cli(
        &["call", &agent.url, "get_products", "-", "--all-pages"],
        WHOLESALE,
    )
    .await;
    assert_eq!(
        product_ids(&ran.exits(3).says("/products/1/pricing_options").json()),
        ["a", "b"]
    );
}

#[tokio::test]
async fn each_of_many_sellers_gets_its_own_result_within_one_deadline() {
    let hanging = Mock::new(|_| {
        Body::from_stream(futures_util::stream::pending::<std::io::Result<Vec<u8>>>())
            .into_response()
    });
    let slow = Mock::new(|call| {
        completed(if call.earlier == 0 {
            submitted()
        } else {
            poll("working", json!({}))
        })
    });
    let (hanging, slow) = (hanging.start().await, slow.start().await);
    let quick = on_mcp(capabilities(), |call| call.structured(bought())).await;
    let (_socket, down) = closed_port();
    let sellers: [Seller; 4] = [
        hanging.client().await.into(),
        Client::builder(down).retry(RetryPolicy::none()).into(),
        slow.builder().into(),
        quick.builder().any_transport().into(),
    ];
    let order = buy(100);
    let answers = Client::call_all(sellers, order.clone(), Duration::from_secs(5)).await;
    let results: Vec<_> = answers.iter().map(|answer| &answer.result).collect();
    assert!(
        matches!(
            results[..],
            [
                Err(ClientError::Timeout(_)),
                Err(ClientError::Connect { .. }),
                Err(ClientError::Deadline { .. }),
                Ok(_)
            ]
        ),
        "{results:?}"
    );

    Client::call_all(&answers[3].client, order, PATIENCE).await;
    let keys: Vec<_> = quick
        .calls_of("create_media_buy")
        .iter()
        .map(|it| it.arguments()["idempotency_key"].clone())
        .collect();
    assert_eq!(keys[0], keys[1]);
    assert_ne!(keys[0], slow.calls()[0].input()["idempotency_key"]);
}
