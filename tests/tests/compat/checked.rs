//! A response with checked values has the bytes of the plain one, in every release.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::checked::{Assembled, Checked};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::validation::Validate;
use adcp_a2a_runtime::types::{
    CapabilitiesSupportedProtocol, PaginationResponse, Payload, Product,
};
use adcp_a2a_tests::agent::A2a;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::corpus::corpus;
use crate::stage::{brief, pinned, product, products, typed, with};
use crate::wire::Via;

/// Gives the answer that was set.
#[adcp_agent(
    name = "Shelf",
    skills(get_adcp_capabilities, get_products, get_media_buys)
)]
#[derive(Default)]
struct Shelf {
    products: Mutex<Option<Reply<tasks::GetProducts>>>,
    buys: Mutex<Option<Assembled<GetMediaBuysResponse>>>,
}

/// Sells media.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let protocols = [CapabilitiesSupportedProtocol::MediaBuy];
    Ok(GetAdcpCapabilitiesResponse::for_protocols(protocols))
}

/// Gives the products that were set.
#[adcp_skill]
async fn get_products(
    cx: Context<Shelf>,
    _: GetProductsRequest,
) -> Result<Reply<tasks::GetProducts>, AdcpError> {
    Ok(cx.products.lock().unwrap().take().unwrap())
}

/// Gives the buys that were set.
#[adcp_skill]
async fn get_media_buys(
    cx: Context<Shelf>,
    _: GetMediaBuysRequest,
) -> Result<Assembled<GetMediaBuysResponse>, AdcpError> {
    Ok(cx.buys.lock().unwrap().take().unwrap())
}

struct Served {
    shelf: Arc<Shelf>,
    caller: A2a,
}

impl Served {
    fn start() -> Self {
        let shelf = Arc::new(Shelf::default());
        let server = Server::from_shared(Arc::clone(&shelf))
            .mcp()
            .releases(Release::ALL.iter().copied())
            .database("sqlite::memory:")
            .bearer_token("alice", "alice-token")
            .shutdown_on(std::future::pending());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { server.serve_on(listener).await.unwrap() });
        let caller = A2a::new(&url, Some("alice-token"));
        Self { shelf, caller }
    }

    /// The AdCP response as it was sent. MCP's frame has no id that differs between calls.
    async fn text(&self, skill: &str, input: Value, release: Release) -> String {
        #[derive(Deserialize)]
        struct Frame {
            result: ToolResult,
        }
        #[derive(Deserialize)]
        struct ToolResult {
            #[serde(rename = "structuredContent")]
            response: Box<RawValue>,
        }
        let input = with(
            pinned(input, release.as_str()),
            json!({"context": {"n": 1}}),
        );
        let request = Via::Mcp.request(&self.caller, skill, &input.to_string());
        let body = request.send().await.unwrap().text().await.unwrap();
        let frame: Frame = serde_json::from_str(&body).unwrap();
        frame.result.response.get().to_owned()
    }

    async fn products(&self, answer: Reply<tasks::GetProducts>, release: Release) -> String {
        *self.shelf.products.lock().unwrap() = Some(answer);
        self.text("get_products", brief("any"), release).await
    }

    /// Gives the response in each release, once it has been shown equal both ways.
    async fn compare(&self, plain: &GetProductsResponse) -> Vec<Value> {
        let checked = check_all(plain.products.as_deref().unwrap());
        let mut responses = Vec::new();
        for release in Release::ALL {
            let expected = self.products(plain.clone().into(), *release).await;
            // The second call uses what the first has converted.
            for _ in 0..2 {
                let mut frame = plain.clone();
                frame.products = None;
                let answer = Assembled::new(frame).with_items(|it| &it.products, checked.clone());
                assert_eq!(self.products(answer.into(), *release).await, expected);
            }
            responses.push(serde_json::from_str(&expected).unwrap());
        }
        responses
    }
}

fn check_all<T: Validate>(values: &[T]) -> Vec<Checked<T>> {
    values.iter().map(|it| Checked::new(it).unwrap()).collect()
}

fn ids(response: &Value) -> Vec<&str> {
    let products = response["products"].as_array().unwrap().iter();
    products
        .map(|it| it["product_id"].as_str().unwrap())
        .collect()
}

fn named(id: &str, members: Value) -> Value {
    with(with(product(), json!({"product_id": id})), members)
}

#[tokio::test]
async fn checked_products_have_the_bytes_of_plain_ones() {
    let served = Served::start();
    let odd = json!({"name": "\"Ünïcode\"\n\u{1f4fa}", "ext": {"acme": [0.1, 1e21, null]}});
    let all = products(json!([named("a", odd), named("b", json!({}))]));
    for response in served.compare(&typed(all)).await {
        assert_eq!(ids(&response), ["a", "b"]);
    }
    for response in served.compare(&typed(products(json!([])))).await {
        assert_eq!(response["products"], json!([]));
    }
}

#[tokio::test]
async fn an_earlier_release_gets_checked_products_converted_or_left_out() {
    let served = Served::start();
    let new_price = json!({"pricing_option_id": "r", "pricing_model": "revenue_share", "currency": "USD",
        "event_type": "purchase", "event_source_id": "shop", "commission_rate": 0.1, "commission_basis_description": "Sales"});
    let both = json!([product()["pricing_options"][0], new_price]);
    let trimmed = named("trimmed", json!({"pricing_options": both}));
    let responses = served.compare(&typed(products(json!([trimmed])))).await;
    let prices = |it: &Value| {
        it["products"][0]["pricing_options"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(responses.iter().map(prices).collect::<Vec<_>>(), [1, 1, 2]);

    let gone = named("gone", json!({"pricing_options": [new_price]}));
    let responses = served
        .compare(&typed(products(json!([gone, trimmed]))))
        .await;
    assert_eq!(ids(&responses[0]), ["trimmed"]);
    assert_eq!(ids(&responses[2]), ["gone", "trimmed"]);
}

#[tokio::test]
async fn the_response_around_checked_values_is_still_checked() {
    let served = Served::start();
    // An answer that says `unchanged` must have no products.
    let unchanged = json!({"unchanged": true, "wholesale_feed_version": "v1"});
    let answer = typed(with(products(json!([product()])), unchanged));
    let latest = served.compare(&answer).await.pop().unwrap();
    assert_eq!(latest["status"], "failed");

    static ELSEWHERE: Option<Vec<Product>> = None;
    let answer: GetProductsResponse = typed(products(json!([])));
    let items = check_all(&[typed(product())]);
    let answer = Assembled::new(answer).with_items(|_| &ELSEWHERE, items);
    let sent = served.products(answer.into(), Release::LATEST).await;
    assert!(sent.contains(r#""status":"failed""#), "{sent}");
}

#[tokio::test]
async fn checked_values_stand_at_any_depth_and_alone() {
    let served = Served::start();
    let buy = |id: &str| {
        json!({"media_buy_id": id, "status": "active", "currency": "USD", "total_budget": 5, "revision": 1,
            "confirmed_at": "2026-01-01T00:00:00Z", "packages": [{"package_id": id}]})
    };
    let page = json!({"has_more": false});
    let all =
        json!({"status": "completed", "media_buys": [buy("a"), buy("b")], "pagination": page});
    let plain: GetMediaBuysResponse = typed(all);
    let page: Checked<PaginationResponse> = Checked::new(&typed(page)).unwrap();
    let assembled = || {
        let mut frame = plain.clone();
        frame.pagination = None;
        let packages = check_all(&std::mem::take(&mut frame.media_buys[1].packages));
        Assembled::new(frame)
            .with_items(|it| &it.media_buys[1].packages, packages)
            .with_member(|it| &it.pagination, page.clone())
    };
    assert_eq!(assembled().into_plain().unwrap(), plain);
    for release in Release::ALL {
        let mut sent = Vec::new();
        for answer in [plain.clone().into(), assembled()] {
            *served.shelf.buys.lock().unwrap() = Some(answer);
            sent.push(served.text("get_media_buys", json!({}), *release).await);
        }
        assert!(sent[0].contains(r#"[{"package_id":"b"}]"#), "{}", sent[0]);
        assert_eq!(sent[0], sent[1]);
    }
}

#[test]
fn only_a_valid_value_can_be_checked() {
    let valid: Product = typed(product());
    let checked = Checked::new(&valid).unwrap();
    assert_eq!(checked.as_str(), serde_json::to_string(&valid).unwrap());
    assert_eq!(checked.to_plain().unwrap(), valid);

    let unpriced: Product = typed(named("p", json!({"pricing_options": []})));
    let issues = Checked::new(&unpriced).unwrap_err();
    assert_eq!(issues[0].pointer(), "/pricing_options");
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    let deep: Product = typed(named("p", json!({"ext": {"acme": deep}})));
    assert!(
        Checked::new(&deep).unwrap_err()[0]
            .message()
            .contains("128")
    );
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_products_of_the_corpus_have_the_same_bytes_both_ways() {
    let served = Served::start();
    let mut compared = 0;
    for entry in corpus("response") {
        if entry.task == "get_products" && entry.valid && entry.payload["products"][0].is_object() {
            let answer = GetProductsResponse::from_json(&entry.payload).unwrap();
            served.compare(&answer).await;
            compared += 1;
        }
    }
    assert!(compared > 0, "the corpus has no valid answer with products");
}
