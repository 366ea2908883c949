//! `comply_test_controller`: the runtime's mechanics, over the seller's hooks.

use adcp_a2a_tests::agent::{data, message};
use serde_json::{Value, json};

use crate::shop::*;

#[tokio::test]
async fn outside_a_sandbox_it_is_neither_declared_nor_callable() {
    let shop = Shop::open(&[]);
    assert_eq!(
        shop.acme
            .call("get_adcp_capabilities", json!({}))
            .await
            .get("compliance_testing"),
        None
    );
    let call = message(
        "comply_test_controller",
        scenario_of("list_scenarios", json!({})),
    );
    assert_eq!(
        shop.acme.rpc("SendMessage", call).await["error"]["code"],
        -32602
    );
}

#[tokio::test]
async fn it_declares_what_it_lists_and_fails_in_its_own_words() {
    let shop = Shop::open(&["--sandbox"]);
    let listed = shop.control("list_scenarios", json!({})).await["scenarios"].take();
    let capabilities = shop.acme.call("get_adcp_capabilities", json!({})).await;
    assert_eq!(capabilities["compliance_testing"]["scenarios"], listed);
    let has = |name: &str| listed.as_array().unwrap().contains(&name.into());
    assert!(
        has("seed_pricing_option")
            && has("force_get_products_arm")
            && !has("force_get_signals_arm")
    );

    for (scenario, params, error) in [
        (
            "force_get_signals_arm",
            json!({"arm": "submitted", "task_id": "t"}),
            "UNKNOWN_SCENARIO",
        ),
        ("force_creative_status", json!({}), "INVALID_PARAMS"),
        (
            "force_creative_status",
            json!({"creative_id": "absent", "status": "approved"}),
            "NOT_FOUND",
        ),
        (
            "simulate_delivery",
            json!({"media_buy_id": "absent"}),
            "NOT_FOUND",
        ),
        (
            "seed_pricing_option",
            json!({"product_id": "absent", "pricing_option_id": "p"}),
            "NOT_FOUND",
        ),
        (
            "seed_product",
            json!({"product_id": "p", "fixture": {"reporting_capabilities": 7}}),
            "INVALID_PARAMS",
        ),
        (
            "seed_media_buy",
            json!({"media_buy_id": "b", "fixture": {"packages": [7]}}),
            "INVALID_PARAMS",
        ),
    ] {
        let answer = shop.control(scenario, params).await;
        assert_eq!(
            (&answer["success"], &answer["error"]),
            (&json!(false), &json!(error)),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn a_sparse_fixture_becomes_a_product_that_only_its_caller_can_buy() {
    let shop = Shop::open(&["--sandbox"]);
    let fixture = json!({"channels": ["video", "olv", "native"], "format_ids": [{"id": "spot"}]});
    assert_eq!(
        shop.control(
            "seed_product",
            json!({"product_id": "seeded", "fixture": fixture})
        )
        .await["success"],
        true
    );
    for price in [3, 4] {
        let option = json!({"product_id": "seeded", "pricing_option_id": "cpm_usd", "fixture": {"fixed_price": price}});
        shop.control("seed_pricing_option", option).await;
    }
    let product = shop
        .ask("get_products", json!({"buying_mode": "wholesale"}))
        .await["products"][0]
        .take();
    assert_eq!(
        (&product["product_id"], &product["channels"]),
        (&json!("seeded"), &json!(["olv"]))
    );
    assert_eq!(each(&product["pricing_options"], "fixed_price"), json!([4]));

    let request = keyed(order(json!([package("seeded", 1.0)])));
    assert_eq!(
        shop.acme.call("create_media_buy", request.clone()).await["total_budget"],
        1
    );
    assert_refused(
        &shop.rival.call("create_media_buy", request).await,
        "PRODUCT_NOT_FOUND",
        "packages[0].product_id",
    );
}

#[tokio::test]
async fn a_forced_status_follows_the_state_machine() {
    let shop = Shop::open(&["--sandbox"]);
    let buy = shop.buy(&[100.0]).await;
    let force = |status: &str| {
        shop.control(
            "force_media_buy_status",
            json!({"media_buy_id": buy["media_buy_id"], "status": status}),
        )
    };
    for step in [
        "pending_creatives",
        "pending_start",
        "active",
        "active",
        "paused",
        "completed",
    ]
    .windows(2)
    {
        let forced = force(step[1]).await;
        assert_eq!(
            json!([forced["previous_state"], forced["current_state"]]),
            json!(step),
            "{forced}"
        );
        assert_eq!(shop.read(&buy).await["status"], step[1]);
    }
    let refused = force("active").await;
    assert_eq!(
        (&refused["error"], &refused["current_state"]),
        (&json!("INVALID_TRANSITION"), &json!("completed"))
    );
}

#[tokio::test]
async fn simulated_delivery_is_reported_by_package_and_date() {
    let shop = Shop::open(&["--sandbox"]);
    let id = shop.buy(&[300.0, 100.0]).await["media_buy_id"].take();
    for (date, impressions) in [("2030-01-01", 1001), ("2030-01-02", 50)] {
        let spend = json!({"amount": 20, "currency": "USD"});
        let counts = json!({"media_buy_id": id, "delivery_date": date, "impressions": impressions, "clicks": 4, "reported_spend": spend});
        assert_eq!(
            shop.control("simulate_delivery", counts).await["simulated"]["impressions"],
            impressions
        );
    }
    let report = async |dates: Value| {
        shop.ask(
            "get_media_buy_delivery",
            with(dates, json!({"media_buy_ids": [id]})),
        )
        .await
    };
    let first_day = report(json!({"start_date": "2030-01-01", "end_date": "2030-01-02"})).await["media_buy_deliveries"][0].take();
    assert_eq!(
        each(&first_day["by_package"], "impressions"),
        json!([751, 250])
    );
    assert_eq!(
        (
            &first_day["totals"]["spend"],
            &first_day["totals"]["cost_per_click"]
        ),
        (&json!(20), &json!(5))
    );
    assert_refused(
        &report(json!({"start_date": "2030-02-30"})).await,
        "INVALID_REQUEST",
        "start_date",
    );

    shop.control(
        "simulate_budget_spend",
        json!({"media_buy_id": id, "spend_percentage": 95}),
    )
    .await;
    assert_eq!(
        report(json!({})).await["media_buy_deliveries"][0]["totals"]["spend"],
        380
    );
}

#[tokio::test]
async fn a_forced_answer_is_given_once_and_to_its_caller_alone() {
    let shop = Shop::open(&["--sandbox"]);
    let request = || keyed(order(json!([package(DISPLAY, 100.0)])));
    shop.control(
        "force_create_media_buy_arm",
        json!({"arm": "submitted", "task_id": "chosen"}),
    )
    .await;
    assert_eq!(
        shop.rival.call("create_media_buy", request()).await["status"],
        "completed"
    );
    let submitted = shop.acme.call("create_media_buy", request()).await;
    assert_eq!(submitted["task_id"], "chosen");
    assert_eq!(
        shop.acme.call("create_media_buy", request()).await["status"],
        "completed"
    );

    let complete = |id: &str| {
        let result = json!({"media_buy_id": id, "confirmed_at": END, "revision": 1, "packages": [], "context": {"own": 1}});
        shop.control(
            "force_task_completion",
            json!({"task_id": "chosen", "result": result}),
        )
    };
    assert_eq!(complete("mb-1").await["previous_state"], "submitted");
    assert_eq!(complete("mb-1").await["previous_state"], "completed");
    assert_eq!(complete("mb-2").await["error"], "INVALID_TRANSITION");
    let result = shop.outcome(&submitted).await["result"].take();
    assert_eq!(
        (&result["media_buy_id"], &result["context"]),
        (&json!("mb-1"), &json!({"own": 1}))
    );

    shop.control(
        "force_create_media_buy_arm",
        json!({"arm": "input-required"}),
    )
    .await;
    assert_eq!(
        data(&shop.acme.send("create_media_buy", request()).await)["reason"],
        "APPROVAL_REQUIRED"
    );
    shop.control(
        "force_get_products_arm",
        json!({"arm": "rejected", "reason": "Not this season."}),
    )
    .await;
    assert_eq!(
        shop.ask("get_products", json!({"buying_mode": "wholesale"}))
            .await["status"],
        "completed"
    );
    let rejected = shop
        .ask(
            "get_products",
            json!({"buying_mode": "brief", "brief": "Video"}),
        )
        .await;
    assert_eq!(
        (&rejected["status"], &rejected["reason"]),
        (&json!("rejected"), &json!("Not this season."))
    );
}
