//! What may be done to a buy.

use serde_json::{Value, json};

use crate::shop::*;

fn on_package(buy: &Value, number: usize, changes: Value) -> Value {
    json!({"packages": [with(json!({"package_id": buy["packages"][number]["package_id"]}), changes)]})
}

#[tokio::test]
async fn a_buy_waits_for_its_creatives_runs_pauses_and_ends() {
    let shop = Shop::open(&[]);
    let buy = shop.buy(&[100.0]).await;
    let assigned = on_package(
        &buy,
        0,
        json!({"creative_assignments": [{"creative_id": "late"}]}),
    );
    assert_eq!(
        shop.update(&buy, assigned).await["media_buy_status"],
        "pending_creatives"
    );
    shop.ask("sync_creatives", json!({"creatives": [creative("late")]}))
        .await;
    assert_eq!(shop.read(&buy).await["status"], "active");
    assert_refused(
        &shop
            .update(&buy, json!({"start_time": "2098-01-01T00:00:00Z"}))
            .await,
        "INVALID_STATE",
        "start_time",
    );

    for (change, status) in [
        (json!({"paused": true}), "paused"),
        (json!({"paused": false}), "active"),
        (json!({"canceled": true}), "canceled"),
    ] {
        assert_eq!(shop.update(&buy, change).await["media_buy_status"], status);
    }
    assert_refused(
        &shop.update(&buy, json!({"paused": false})).await,
        "INVALID_STATE",
        "",
    );
    assert_refused(
        &shop.update(&buy, json!({"canceled": true})).await,
        "NOT_CANCELLABLE",
        "",
    );
    let ended = shop.read(&buy).await;
    assert_eq!(
        each(&ended["history"], "action"),
        json!(["canceled", "resumed", "paused", "updated", "created"])
    );
    assert_eq!(
        (&ended["revision"], &ended["valid_actions"]),
        (&json!(5), &json!([]))
    );
}

#[tokio::test]
async fn a_refused_change_leaves_the_buy_as_it_was() {
    let shop = Shop::open(&[]);
    let buy = shop.buy(&[100.0]).await;
    let before = shop.read(&buy).await;
    for (change, code, field) in [
        (json!({"revision": 2}), "CONFLICT", "revision"),
        (
            json!({"packages": [{"package_id": "absent", "budget": 200}]}),
            "PACKAGE_NOT_FOUND",
            "packages[0].package_id",
        ),
        (
            on_package(&buy, 0, json!({"budget": 1})),
            "BUDGET_TOO_LOW",
            "packages[0].budget",
        ),
        (
            on_package(&buy, 0, json!({"budget": 1_000_001})),
            "REQUOTE_REQUIRED",
            "",
        ),
        (
            on_package(&buy, 0, json!({"canceled": true})),
            "INVALID_REQUEST",
            "packages",
        ),
        (
            json!({"new_packages": [package(GUARANTEED, 5000.0)]}),
            "REQUOTE_REQUIRED",
            "new_packages",
        ),
        (
            json!({"total_budget": {"amount": 50, "currency": "USD"}}),
            "BUDGET_TOO_LOW",
            "total_budget.amount",
        ),
        (
            json!({"total_budget": {"amount": 500, "currency": "EUR"}}),
            "INVALID_REQUEST",
            "total_budget.currency",
        ),
        (
            json!({"end_time": "2020-01-01T00:00:00Z"}),
            "INVALID_REQUEST",
            "end_time",
        ),
    ] {
        assert_refused(
            &shop
                .update(&buy, with(change, json!({"name": "renamed"})))
                .await,
            code,
            field,
        );
    }
    assert_eq!(shop.read(&buy).await, before);
}

#[tokio::test]
async fn a_new_total_is_shared_out_to_the_cent() {
    let shop = Shop::open(&[]);
    let buy = shop.buy(&[100.0, 100.0, 100.0, 700.0]).await;
    assert_eq!(
        shop.update(&buy, on_package(&buy, 3, json!({"canceled": true})))
            .await["total_budget"],
        300
    );
    let changed = shop
        .update(
            &buy,
            json!({"total_budget": {"amount": 1000.01, "currency": "USD"}}),
        )
        .await;
    let cents = |package: &Value| (package["budget"].as_f64().unwrap() * 100.0).round() as u64;
    let mut shares: Vec<_> = changed["affected_packages"]
        .as_array()
        .unwrap()
        .iter()
        .map(cents)
        .collect();
    shares.sort_unstable();
    assert_eq!(shares, [33_333, 33_334, 33_334]);
}

#[tokio::test]
async fn null_clears_and_absent_keeps() {
    let shop = Shop::open(&[]);
    let buy = shop.buy(&[100.0]).await;
    let targeting = |overlay: Value| on_package(&buy, 0, json!({"targeting_overlay": overlay}));
    shop.update(
        &buy,
        with(
            targeting(json!({"geo_countries": ["US"], "language": ["en"]})),
            json!({"daily_budget_cap": 10}),
        ),
    )
    .await;
    shop.update(
        &buy,
        targeting(json!({"language": null, "device_type": ["mobile"]})),
    )
    .await;
    let kept = shop.read(&buy).await;
    assert_eq!(
        kept["packages"][0]["targeting_overlay"],
        json!({"geo_countries": ["US"], "device_type": ["mobile"]})
    );
    assert_eq!(kept["daily_budget_cap"], 10);
    shop.update(&buy, json!({"daily_budget_cap": null})).await;
    assert_eq!(shop.read(&buy).await.get("daily_budget_cap"), None);
}

pub(crate) async fn one_of_two_changes_to_a_revision_wins(shop: &Shop) {
    let buy = shop.buy(&[100.0]).await;
    let control = |budget: u32| {
        let named = json!({"media_buy_id": buy["media_buy_id"], "revision": 1});
        shop.ask(
            "control_media_buy",
            with(named, on_package(&buy, 0, json!({"budget": budget}))),
        )
    };
    let (first, second) = tokio::join!(control(200), control(300));
    let (won, lost, budget) = if first["revision"] == 2 {
        (first, second, 200)
    } else {
        (second, first, 300)
    };
    assert_eq!(
        won["affected_package_ids"],
        each(&buy["packages"], "package_id"),
        "{won}"
    );
    assert_refused(&lost, "CONFLICT", "revision");
    assert_eq!(shop.read(&buy).await["total_budget"], budget);
}

#[tokio::test]
async fn controls_do_not_overwrite_each_other() {
    one_of_two_changes_to_a_revision_wins(&Shop::open(&[])).await;
}

#[tokio::test]
async fn an_insertion_order_covers_no_later_increase() {
    let shop = Shop::open(&[]);
    let signed =
        json!({"io_acceptance": {"io_id": "io-1", "accepted_at": END, "signatory": "Sam"}});
    let buy = shop
        .ask(
            "create_media_buy",
            with(order(json!([package(DISPLAY, 2e6)])), signed),
        )
        .await;
    let budget = |amount: u32| shop.update(&buy, on_package(&buy, 0, json!({"budget": amount})));
    assert_refused(&budget(2_000_001).await, "REQUOTE_REQUIRED", "");
    assert_eq!(budget(1_500_000).await["total_budget"], 1_500_000);
}

#[tokio::test]
async fn a_guaranteed_buy_can_shrink_but_not_grow() {
    let shop = Shop::open(&[]);
    let order = order(json!([package(GUARANTEED, 6000.0)]));
    let submitted = shop.ask("create_media_buy", order).await;
    let buy = shop.outcome(&submitted).await["result"].take();
    for more in [
        on_package(&buy, 0, json!({"budget": 6001})),
        on_package(&buy, 0, json!({"impressions": 1e9})),
        json!({"total_budget": {"amount": 7000, "currency": "USD"}}),
    ] {
        assert_refused(&shop.update(&buy, more).await, "REQUOTE_REQUIRED", "");
    }
    let less = on_package(&buy, 0, json!({"budget": 5500}));
    assert_eq!(shop.update(&buy, less).await["total_budget"], 5500);
}

#[tokio::test]
async fn a_buy_that_is_ordered_paused_is_listed_as_paused_once_it_could_run() {
    let shop = Shop::open(&[]);
    let assigned = with(
        package(DISPLAY, 100.0),
        json!({"creative_assignments": [{"creative_id": "a"}]}),
    );
    let buy = shop
        .ask(
            "create_media_buy",
            with(order(json!([assigned])), json!({"paused": true})),
        )
        .await;
    assert_eq!(buy["media_buy_status"], "pending_creatives");
    shop.ask("sync_creatives", json!({"creatives": [creative("a")]}))
        .await;
    for name in ["before a write", "after one"] {
        let paused = shop
            .ask("get_media_buys", json!({"status_filter": "paused"}))
            .await;
        assert_eq!(each(&paused["media_buys"], "status"), json!(["paused"]));
        shop.update(&buy, json!({"name": name})).await;
    }
    shop.update(&buy, json!({"canceled": true})).await;
    assert_eq!(
        shop.read(&buy).await["packages"][0].get("creative_assignments"),
        None
    );
}

#[tokio::test]
async fn feedback_is_kept_for_a_package_of_the_callers() {
    let shop = Shop::open(&[]);
    let buy = shop.buy(&[100.0]).await;
    let send = |package_id: &Value| {
        let period = json!({"start": "2030-01-01T00:00:00Z", "end": END});
        shop.ask("provide_performance_feedback", json!({"media_buy_id": buy["media_buy_id"], "package_id": package_id, "performance_index": 1.25, "measurement_period": period}))
    };
    assert_refused(
        &send(&json!("absent")).await,
        "PACKAGE_NOT_FOUND",
        "package_id",
    );
    let id = send(&buy["packages"][0]["package_id"]).await["feedback_id"].take();
    let database =
        rusqlite::Connection::open(shop.process.directory.path().join("seller.db")).unwrap();
    let query = "SELECT body ->> '$.assertion.performance_index' FROM feedback WHERE id = ?";
    assert_eq!(
        database.query_row(query, [id.as_str()], |row| row.get(0)),
        Ok(1.25)
    );
}
