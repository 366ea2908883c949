//! What it takes to buy.

use adcp_a2a_runtime::media_buy::terms_digest;
use adcp_a2a_runtime::types::Payload;
use adcp_a2a_tests::agent::{data, message};
use serde_json::{Value, json};

use crate::flags::{product, selling};
use crate::shop::*;

async fn waiting_buys(shop: &Shop) -> Value {
    let found = shop
        .ask(
            "get_media_buys",
            json!({"status_filter": "pending_creatives"}),
        )
        .await;
    each(&found["media_buys"], "media_buy_id")
}

#[tokio::test]
async fn a_wrong_order_is_refused_at_its_member_and_buys_nothing() {
    let shop = Shop::open(&[]);
    let auction = json!({"product_id": "harbor_display_auction", "pricing_option_id": "auction_usd", "bid_price": 1.99});
    let terms = json!({"billing_measurement": {"vendor": {"domain": "count.example"}, "max_variance_percent": 2}});
    let goal = json!({"kind": "event", "event_sources": [{"event_source_id": "absent", "event_type": "purchase"}]});
    for (change, code, member) in [
        (
            json!({"product_id": "absent"}),
            "PRODUCT_NOT_FOUND",
            "product_id",
        ),
        (
            json!({"pricing_option_id": "absent"}),
            "INVALID_PRICING_OPTION",
            "pricing_option_id",
        ),
        (
            json!({"pricing_option_id": "cpm_eur"}),
            "INVALID_REQUEST",
            "pricing_option_id",
        ),
        (json!({"budget": 99.99}), "BUDGET_TOO_LOW", "budget"),
        (json!({"budget": 1e308}), "BUDGET_EXCEEDED", "budget"),
        (auction, "INVALID_REQUEST", "bid_price"),
        (
            json!({"start_time": "2020-01-01T00:00:00Z"}),
            "INVALID_REQUEST",
            "start_time",
        ),
        (
            json!({"end_time": "2100-01-01T00:00:00Z"}),
            "INVALID_REQUEST",
            "end_time",
        ),
        (
            json!({"format_kind": "video_hosted"}),
            "UNSUPPORTED_FEATURE",
            "format_kind",
        ),
        (
            json!({"measurement_terms": terms}),
            "TERMS_REJECTED",
            "measurement_terms.billing_measurement.max_variance_percent",
        ),
        (
            json!({"targeting_overlay": {"audience_exclude": ["absent"]}}),
            "INVALID_REQUEST",
            "targeting_overlay.audience_exclude[0]",
        ),
        (
            json!({"optimization_goals": [goal]}),
            "INVALID_REQUEST",
            "optimization_goals[0].event_sources[0].event_source_id",
        ),
    ] {
        let packages = json!([
            package(DISPLAY, 100.0),
            with(package(DISPLAY, 100.0), change)
        ]);
        assert_refused(
            &shop.ask("create_media_buy", order(packages)).await,
            code,
            &format!("packages[1].{member}"),
        );
    }
    for (change, code, field) in [
        (
            json!({"start_time": "2020-01-01T00:00:00Z"}),
            "INVALID_REQUEST",
            "start_time",
        ),
        (
            json!({"end_time": "2020-01-01T00:00:00Z"}),
            "INVALID_REQUEST",
            "end_time",
        ),
        // The same instant as the end, in another zone.
        (
            json!({"start_time": "2099-06-29T20:00:00-04:00"}),
            "INVALID_REQUEST",
            "end_time",
        ),
        (
            json!({"total_budget": {"amount": 101, "currency": "USD"}}),
            "VALIDATION_ERROR",
            "total_budget",
        ),
        (
            json!({"budget_cap_timezone": "UTC"}),
            "UNSUPPORTED_FEATURE",
            "budget_cap_timezone",
        ),
        (
            json!({"account": {"account_id": "absent"}}),
            "ACCOUNT_NOT_FOUND",
            "account",
        ),
    ] {
        let request = with(order(json!([package(DISPLAY, 100.0)])), change);
        assert_refused(&shop.ask("create_media_buy", request).await, code, field);
    }
    assert_eq!(waiting_buys(&shop).await, json!([]));
}

#[tokio::test]
async fn a_buy_above_a_million_needs_an_insertion_order_or_a_lower_budget() {
    let shop = Shop::open(&[]);
    let of = |budget| {
        order(json!([
            package(DISPLAY, 500_000.0),
            package(DISPLAY, budget)
        ]))
    };
    let signed =
        json!({"io_acceptance": {"io_id": "io-1", "accepted_at": END, "signatory": "Sam"}});
    for (answer, total) in [
        (with(of(500_000.01), signed), 1_000_000.01),
        (of(500_000.0), 1_000_000.0),
    ] {
        let request = keyed(of(500_000.01));
        let held = shop.acme.send("create_media_buy", request.clone()).await;
        assert_eq!(held["status"]["state"], "TASK_STATE_INPUT_REQUIRED");
        assert_eq!(data(&held)["reason"], "APPROVAL_REQUIRED");

        let mut continuation = message("create_media_buy", with(request, answer));
        continuation["message"]["taskId"] = held["id"].clone();
        let task = shop.acme.rpc("SendMessage", continuation).await["result"]["task"].take();
        assert_eq!(
            (&task["id"], data(&task)["total_budget"].as_f64()),
            (&held["id"], Some(total))
        );
    }
    assert_eq!(waiting_buys(&shop).await.as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn a_guaranteed_buy_does_not_exist_before_its_approval() {
    let shop = Shop::open(&["--approval-delay", "3600"]);
    let mixed = order(json!([
        package(DISPLAY, 100.0),
        package(GUARANTEED, 5000.0)
    ]));
    assert_eq!(
        shop.ask("create_media_buy", mixed).await["status"],
        "submitted"
    );
    assert_eq!(waiting_buys(&shop).await, json!([]));
}

#[tokio::test]
async fn buys_are_listed_by_status_in_pages() {
    let shop = Shop::open(&[]);
    let mut ids = Vec::new();
    for _ in 0..4 {
        ids.push(shop.buy(&[100.0]).await["media_buy_id"].take());
    }
    let paused = ids.remove(1);
    shop.update(&json!({"media_buy_id": paused}), json!({"paused": true}))
        .await;
    let list = async |pagination| {
        shop.ask(
            "get_media_buys",
            json!({"status_filter": ["pending_creatives"], "pagination": pagination}),
        )
        .await
    };
    let first = list(json!({"max_results": 2})).await;
    let last = list(json!({"max_results": 2, "cursor": first["pagination"]["cursor"]})).await;
    assert_eq!(each(&first["media_buys"], "media_buy_id"), json!(ids[..2]));
    assert_eq!(each(&last["media_buys"], "media_buy_id"), json!(ids[2..]));
    assert_eq!(last["pagination"], json!({"has_more": false}));
    assert_refused(
        &list(json!({"cursor": "?"})).await,
        "INVALID_REQUEST",
        "pagination.cursor",
    );

    let named = shop
        .ask(
            "get_media_buys",
            json!({"media_buy_ids": [paused, "absent", paused]}),
        )
        .await;
    assert_eq!(each(&named["media_buys"], "status"), json!(["paused"]));
    assert_eq!(each(&named["errors"], "field"), json!(["media_buy_ids[1]"]));
}

#[tokio::test]
async fn a_listed_offer_is_bought_on_its_listed_terms() {
    let shop = Shop::open(&[]);
    let version = shop.acme.call("list_products", json!({})).await["feed_version"].take();
    let purchase = async |version: &Value, product: &str, budget| {
        let purchases = json!([package(product, budget)]);
        shop.ask("buy_products", json!({"feed_version": version, "purchases": purchases, "start_time": "asap", "end_time": END})).await
    };
    assert_refused(
        &purchase(&json!("old"), DISPLAY, 100.0).await,
        "PRODUCT_EXPIRED",
        "feed_version",
    );
    assert_refused(
        &purchase(&version, DISPLAY, 1.0).await,
        "BUDGET_TOO_LOW",
        "purchases[0].budget",
    );
    assert_refused(
        &purchase(&version, DISPLAY, 2e6).await,
        "IO_REQUIRED",
        "purchases",
    );

    let at_once = purchase(&version, DISPLAY, 100.0).await;
    let approved = shop
        .outcome(&purchase(&version, GUARANTEED, 5000.0).await)
        .await["result"]
        .take();
    for (bought, price) in [(at_once, 8.0), (approved, 32.5)] {
        let proposal = &bought["accepted_proposal"];
        let terms = &proposal["commercial_terms"];
        assert_eq!(
            terms["purchases"][0]["pricing"]["fixed_price"].as_f64(),
            Some(price),
            "{bought}"
        );
        assert_eq!(
            proposal["terms_digest"],
            terms_digest(&Payload::from_json(terms).unwrap()).unwrap()
        );
        let buy = shop.read(&bought).await;
        assert_eq!(buy["accepted_proposal"], *proposal);
        for release in ["3.0", "3.1"] {
            let input = json!({"adcp_version": release, "media_buy_ids": [bought["media_buy_id"]]});
            let found = shop.ask("get_media_buys", input).await;
            assert_eq!(
                found["media_buys"][0]["total_budget"], buy["total_budget"],
                "{found}"
            );
        }
        assert_eq!(
            buy["packages"][0]["package_id"],
            bought["purchase_bindings"][0]["package_id"]
        );
    }
}

#[tokio::test]
async fn a_package_starts_no_earlier_than_a_scheduled_buy() {
    let shop = Shop::open(&[]);
    let early = with(
        package(DISPLAY, 100.0),
        json!({"start_time": "2097-12-31T23:59:00Z"}),
    );
    let request = with(
        order(json!([early])),
        json!({"start_time": "2098-01-01T00:00:00Z"}),
    );
    assert_refused(
        &shop.ask("create_media_buy", request).await,
        "INVALID_REQUEST",
        "packages[0].start_time",
    );
}

#[tokio::test]
async fn a_flat_rate_is_not_sold_for_less() {
    let mut takeover = product("takeover");
    takeover["pricing_options"][0]["pricing_model"] = "flat_rate".into();
    takeover["pricing_options"][0]["fixed_price"] = 50_000.into();
    let shop = selling(json!([takeover]).to_string());
    let buy = |budget| {
        shop.ask(
            "create_media_buy",
            order(json!([package("takeover", budget)])),
        )
    };
    assert_refused(&buy(49_999.0).await, "BUDGET_TOO_LOW", "packages[0].budget");
    assert_eq!(buy(50_000.0).await["total_budget"], 50_000);
}

#[tokio::test]
async fn a_product_without_a_billing_window_is_billed_on_any_that_it_reports() {
    let mut product = crate::flags::product("p");
    product["reporting_capabilities"]["measurement_windows"] =
        json!([{"window_id": "c7", "duration_days": 7}]);
    let shop = crate::flags::selling(product.to_string());
    let buy = |window: &str| {
        let billing = json!({"vendor": {"domain": "counts.example"}, "measurement_window": window});
        let terms = json!({"measurement_terms": {"billing_measurement": billing}});
        shop.ask(
            "create_media_buy",
            order(json!([with(package("p", 100.0), terms)])),
        )
    };
    assert_eq!(buy("c7").await["revision"], 1);
    let field = "packages[0].measurement_terms.billing_measurement.measurement_window";
    assert_refused(&buy("c3").await, "TERMS_REJECTED", field);
}

#[tokio::test]
async fn the_selectors_of_a_package_must_choose_the_same_offered_formats() {
    let shop = Shop::open(&[]);
    let option =
        |id: &str| json!({"format_option_refs": [{"scope": "product", "format_option_id": id}]});
    let image = |width: u32, height: u32| json!({"format_kind": "image", "params": {"width": width, "height": height}});
    let named = |id: &str| json!({"format_ids": [{"agent_url": "https://creative.adcontextprotocol.org", "id": id}]});
    let buy = |selectors| {
        shop.ask(
            "create_media_buy",
            order(json!([with(package(DISPLAY, 100.0), selectors)])),
        )
    };
    let own = || option("display_300x250");
    for selectors in [
        own(),
        image(300, 250),
        named("display_300x250"),
        with(with(own(), image(300, 250)), named("display_300x250_image")),
    ] {
        let bought = buy(selectors.clone()).await;
        assert_eq!(bought["revision"], 1, "{bought}");
        assert_eq!(bought["packages"][0]["params"], selectors["params"]);
    }
    let (unsupported, conflicting) = ("UNSUPPORTED_FEATURE", "CONFLICTING_SELECTORS");
    for (selectors, code, member) in [
        (json!({"format_kind": "image"}), unsupported, ".format_kind"),
        (image(728, 90), unsupported, ".format_kind"),
        (named("display_728x90"), unsupported, ".format_ids"),
        (
            with(option("absent"), image(300, 250)),
            unsupported,
            ".format_option_refs",
        ),
        (with(own(), named("unknown")), unsupported, ".format_ids"),
        (with(own(), named("display_728x90")), conflicting, ""),
        (with(own(), image(728, 90)), conflicting, ""),
    ] {
        assert_refused(&buy(selectors).await, code, &format!("packages[0]{member}"));
    }
}

#[tokio::test]
async fn a_selectors_durations_must_all_lie_in_the_products_range() {
    let video = |params: Value| json!({"format_kind": "video_hosted", "params": params});
    let options = json!({"format_options": [video(json!({"duration_ms_range": [6000, 30_000]}))]});
    let shop = crate::flags::selling(with(crate::flags::product("p"), options).to_string());
    for (params, is_taken) in [
        (json!({"duration_ms_exact": 30_000}), true),
        (json!({"duration_ms_exact": 30_001}), false),
        (json!({"duration_ms_range": [6000, 15_000]}), true),
        (json!({"duration_ms_range": [5000, 15_000]}), false),
        (json!({}), false),
    ] {
        let package = with(package("p", 100.0), video(params));
        let answer = shop.ask("create_media_buy", order(json!([package]))).await;
        match is_taken {
            true => assert_eq!(answer["revision"], 1, "{answer}"),
            false => assert_refused(&answer, "UNSUPPORTED_FEATURE", "packages[0].format_kind"),
        }
    }
}
