//! The test controller's one setting for AdCP's official runner.

use std::sync::Mutex;

use adcp_a2a_runtime::comply::TestController;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Package, Payload};
use adcp_a2a_tests::agent::A2a;
use serde_json::{Value, json};

use crate::shop::*;

/// Remembers the product that was seeded last.
#[adcp_agent(name = "Stall", skills(get_adcp_capabilities, create_media_buy))]
#[derive(Default)]
struct Stall(Mutex<Value>);

/// Says what it serves.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["media_buy"]
    }))
}

/// Sells nothing, unless an answer is forced.
#[adcp_skill]
async fn create_media_buy(_: CreateMediaBuyRequest) -> Result<CreateMediaBuyResponse, AdcpError> {
    Err(AdcpError::new(ErrorCode::ProductUnavailable, "sold out"))
}

/// Whether each of the five allowances was made.
async fn allowances_of(controller: TestController<Stall>) -> [bool; 5] {
    let controller = controller
        .seed_product(|cx: Context<Stall>, product| async move {
            let stall: &Stall = &cx;
            *stall.0.lock().unwrap() = product.to_json();
            Ok(())
        })
        .seed_media_buy(|_, seed| async move { seed.get::<Vec<Package>>("packages").map(drop) });
    let stall = std::sync::Arc::new(Stall::default());
    let server = Server::from_shared(stall.clone())
        .bearer_token("acme", ACME)
        .database("sqlite::memory:")
        .sandbox()
        .test_controller(controller);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let acme = A2a::new(
        &format!("http://{}", listener.local_addr().unwrap()),
        Some(ACME),
    );
    tokio::spawn(server.serve_on(listener));
    let succeeds = async |scenario: &str, params: Value| {
        let request = scenario_of(scenario, params);
        acme.call("comply_test_controller", request).await["success"] == true
    };
    let product = |fixture: Value| json!({"product_id": "p", "fixture": fixture});

    let channel = succeeds("seed_product", product(json!({"channels": ["video"]}))).await;
    let format = succeeds(
        "seed_product",
        product(json!({"format_ids": [{"id": "spot"}]})),
    )
    .await;
    let packages = json!([{"package_id": "p", "creative_assignments": ["bare"]}]);
    let buy = json!({"media_buy_id": "b", "fixture": {"packages": packages}});
    let assignment = succeeds("seed_media_buy", buy).await;

    assert!(succeeds("seed_product", product(json!({}))).await);
    let price = json!({"product_id": "p", "pricing_option_id": "test-pricing", "fixture": {"fixed_price": 3}});
    assert!(succeeds("seed_pricing_option", price).await);
    let ids = each(
        &stall.0.lock().unwrap()["pricing_options"],
        "pricing_option_id",
    );

    let arm = json!({"arm": "submitted", "task_id": "t"});
    assert!(succeeds("force_create_media_buy_arm", arm).await);
    let request = with(
        order(json!([package("p", 1.0)])),
        json!({"context": {"of": "request"}}),
    );
    acme.call("create_media_buy", keyed(request)).await;
    let result = json!({"media_buy_id": "b", "confirmed_at": END, "revision": 1, "packages": [], "context": {"of": "result"}});
    assert!(
        succeeds(
            "force_task_completion",
            json!({"task_id": "t", "result": result})
        )
        .await
    );
    let poll = json!({"task_id": "t", "include_result": true});
    let task = acme.call("get_task_status", poll).await;
    let context = task["result"]["context"]["of"].as_str().unwrap();

    [
        channel,
        format,
        assignment,
        ids != json!(["test-pricing"]),
        context == "result",
    ]
}

#[tokio::test]
async fn they_are_made_until_they_are_turned_off() {
    assert_eq!(allowances_of(TestController::new()).await, [true; 5]);
    let strict = TestController::new().runner_allowances(false);
    assert_eq!(allowances_of(strict).await, [false; 5]);
}
