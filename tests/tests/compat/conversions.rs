//! Requests and answers between the pinned release and the handlers' own.

use serde_json::{Value, json};

use crate::stage::{
    Served, brief, capabilities, media_buy, order, pinned, product, products, with,
};
use crate::wire::{assert_valid, code};

/// What a caller under `release` gets when the handler gives `answer`.
async fn fitted(served: &Served, release: &str, task: &str, answer: Value) -> Value {
    let request = match task {
        "get_products" => brief("news"),
        "create_media_buy" => order("1"),
        _ => json!({}),
    };
    served.answer(answer);
    served.alice.call(task, pinned(request, release)).await
}

#[tokio::test]
async fn in_3_0_status_is_that_of_the_media_buy_and_never_of_the_task() {
    let served = Served::whole().await;
    let answer = fitted(&served, "3.0", "create_media_buy", media_buy()).await;
    assert_valid("3.0", "create_media_buy", &answer);
    assert_eq!(
        (&answer["status"], answer.get("confirmed_at")),
        (&json!("pending_creatives"), None)
    );

    let mut unstated = media_buy();
    unstated.as_object_mut().unwrap().remove("media_buy_status");
    let answer = fitted(&served, "3.0", "create_media_buy", unstated).await;
    assert_eq!(
        (&answer["media_buy_id"], answer.get("status")),
        (&json!("buy-1"), None)
    );

    assert_eq!(
        fitted(&served, "3.1", "create_media_buy", media_buy()).await,
        pinned(media_buy(), "3.1")
    );
    let stamped = with(media_buy(), json!({"status": "failed"}));
    assert_eq!(
        code(&fitted(&served, "3.0", "create_media_buy", stamped).await),
        "SERVICE_UNAVAILABLE"
    );
}

#[tokio::test]
async fn a_verdict_was_a_status_in_3_0() {
    let served = Served::whole().await;
    served.answer(json!({
        "check_id": "c",
        "check_type": "intent",
        "governance_context": "g",
        "verdict": "approved",
        "explanation": "within the plan",
        "expires_at": "2099-01-01T00:00:00Z",
    }));
    let request = json!({"plan_id": "p", "caller": "https://buyer.example/", "tool": "create_media_buy", "payload": {}});
    let answer = served
        .alice
        .call("check_governance", pinned(request, "3.0"))
        .await;
    assert_valid("3.0", "check_governance", &answer);
    assert_eq!(
        (&answer["status"], &answer["plan_id"]),
        (&json!("approved"), &json!("p"))
    );
}

#[tokio::test]
async fn offers_that_a_release_cannot_name_are_left_out() {
    let served = Served::whole().await;
    let mut offered = product();
    offered["reporting_capabilities"]["available_metrics"] =
        json!(["impressions", "cpm", "quartile_25"]);
    offered["reporting_capabilities"]["available_reporting_frequencies"] =
        json!(["weekly", "daily"]);
    for (release, metrics, frequencies) in [
        ("3.0", json!(["impressions"]), json!(["daily"])),
        ("3.1", json!(["impressions", "cpm"]), json!(["daily"])),
        (
            "3.2",
            json!(["impressions", "cpm", "quartile_25"]),
            json!(["weekly", "daily"]),
        ),
    ] {
        let answer = fitted(&served, release, "get_products", products(json!([offered]))).await;
        assert_valid(release, "get_products", &answer);
        let reporting = &answer["products"][0]["reporting_capabilities"];
        assert_eq!(
            (
                &reporting["available_metrics"],
                &reporting["available_reporting_frequencies"]
            ),
            (&metrics, &frequencies)
        );
    }
    let buy = with(media_buy(), json!({"valid_actions": ["extend_flight"]}));
    assert_eq!(
        fitted(&served, "3.0", "create_media_buy", buy).await["valid_actions"],
        json!([])
    );
}

#[tokio::test]
async fn capabilities_claim_no_more_in_an_earlier_release() {
    let served = Served::whole().await;
    let targeting = json!({
        "geo_postal_areas": {"US": ["zip"], "BR": ["cep"], "de_plz": true},
        "language": {"supported": true, "supported_languages": ["fr"]},
    });
    let declared = json!({
        "supported_protocols": ["media_buy", "measurement"],
        "media_buy": {
            "supported_pricing_models": ["revenue_share"],
            "features": {"inline_creative_management": true, "bidding_policy": {"package": {"fixed": {"modes": ["automatic"]}}}},
            "execution": {"targeting": targeting},
        },
    });
    let answer = fitted(
        &served,
        "3.0",
        "get_adcp_capabilities",
        with(capabilities(), declared),
    )
    .await;
    assert_valid("3.0", "get_adcp_capabilities", &answer);
    assert_eq!(answer["supported_protocols"], json!(["media_buy"]));
    let targeting = json!({"geo_postal_areas": {"us_zip": true, "de_plz": true}});
    assert_eq!(
        answer["media_buy"],
        json!({"features": {"inline_creative_management": true}, "execution": {"targeting": targeting}})
    );
}

fn buy_in(country: &str, system: &str) -> Value {
    let areas = json!([{"country": country, "system": system, "values": ["10001"]}]);
    with(
        media_buy(),
        json!({"packages": [{"package_id": "k", "targeting_overlay": {"geo_postal_areas": areas}}]}),
    )
}

#[tokio::test]
async fn a_postal_area_gets_its_earlier_name() {
    let served = Served::whole().await;
    let answer = fitted(&served, "3.0", "create_media_buy", buy_in("US", "zip")).await;
    assert_valid("3.0", "create_media_buy", &answer);
    let areas = &answer["packages"][0]["targeting_overlay"]["geo_postal_areas"];
    assert_eq!(areas, &json!([{"system": "us_zip", "values": ["10001"]}]));
}

#[tokio::test]
async fn a_report_in_one_currency_names_it_at_its_root() {
    let served = Served::whole().await;
    let report = |currencies: &[&str]| {
        let totals = json!({"impressions": 0, "spend": 0, "completion_rate": null});
        let delivery = |currency| json!({"media_buy_id": "b", "status": "active", "currency": currency, "totals": totals, "by_package": []});
        json!({
            "status": "completed",
            "reporting_period": {"start": "2030-01-01T00:00:00Z", "end": "2030-02-01T00:00:00Z"},
            "media_buy_deliveries": currencies.iter().map(delivery).collect::<Value>(),
        })
    };
    for release in ["3.0", "3.1"] {
        let answer = fitted(
            &served,
            release,
            "get_media_buy_delivery",
            report(&["EUR", "EUR"]),
        )
        .await;
        assert_valid(release, "get_media_buy_delivery", &answer);
        assert_eq!(answer["currency"], "EUR");
        let mixed = fitted(
            &served,
            release,
            "get_media_buy_delivery",
            report(&["EUR", "USD"]),
        )
        .await;
        assert_eq!(code(&mixed), "VERSION_UNSUPPORTED");
    }
}

#[tokio::test]
async fn one_new_product_does_not_hide_the_others() {
    let served = Served::whole().await;
    let with_option = |id: &str, option: Value| {
        let mut product = with(
            product(),
            json!({"product_id": id, "format_options": [option]}),
        );
        product.as_object_mut().unwrap().remove("format_ids");
        product
    };
    let name = json!({"agent_url": "https://formats.example", "id": "spot"});
    let new = with_option("new", json!({"format_kind": "audio_vast", "params": {}}));
    let linked = with_option(
        "linked",
        json!({"format_kind": "audio_vast", "params": {}, "v1_format_ref": [name]}),
    );
    let mut weekly = product();
    weekly["reporting_capabilities"]["available_reporting_frequencies"] = json!(["weekly"]);
    for (release, other) in [("3.1", new), ("3.0", weekly)] {
        let answer = fitted(
            &served,
            release,
            "get_products",
            products(json!([other, linked])),
        )
        .await;
        assert_valid(release, "get_products", &answer);
        let shown = answer["products"].as_array().unwrap();
        assert_eq!((shown.len(), &shown[0]["format_ids"]), (1, &json!([name])));
    }
}

#[tokio::test]
async fn an_answer_that_the_release_cannot_express_is_an_error_that_names_the_place() {
    let served = Served::whole().await;
    let option = json!({"format_kind": "image", "params": {"width": 300, "height": 250}});
    let mut later = with(product(), json!({"format_options": [option]}));
    later.as_object_mut().unwrap().remove("format_ids");
    let answer = products(json!([product(), later]));
    assert_valid(
        "3.1",
        "get_products",
        &fitted(&served, "3.1", "get_products", answer.clone()).await,
    );
    let error = &fitted(&served, "3.0", "get_products", answer).await["adcp_error"];
    assert_eq!(
        (&error["code"], &error["recovery"]),
        (&json!("VERSION_UNSUPPORTED"), &json!("correctable"))
    );
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("AdCP 3.0, where products[1].format_ids"),
        "{error}"
    );
    assert_eq!(
        error["details"]["supported_versions"],
        json!(["3.0", "3.1", "3.2"])
    );

    // This handler's effects are not rolled back, so nothing may invite a second buy.
    let error =
        &fitted(&served, "3.0", "create_media_buy", buy_in("BR", "cep")).await["adcp_error"];
    assert_eq!(
        (&error["code"], &error["recovery"]),
        (&json!("VERSION_UNSUPPORTED"), &json!("terminal"))
    );
}

#[tokio::test]
async fn a_mistake_of_the_handler_is_neither_dropped_nor_blamed_on_the_pin() {
    let served = Served::whole().await;
    let mut mistaken = product();
    let wrong = with(
        mistaken["pricing_options"][0].clone(),
        json!({"currency": "usd"}),
    );
    mistaken["pricing_options"]
        .as_array_mut()
        .unwrap()
        .push(wrong);
    for release in ["3.0", "3.1"] {
        let answer = fitted(
            &served,
            release,
            "get_products",
            products(json!([mistaken])),
        )
        .await;
        assert_eq!(code(&answer), "SERVICE_UNAVAILABLE");
    }
}

#[tokio::test]
async fn a_metric_that_was_renamed_reaches_the_handler_under_its_present_name() {
    let served = Served::whole().await;
    for asked in [
        json!(["spend", "video_completions"]),
        json!(["spend", "completed_views", "video_completions"]),
    ] {
        let webhook = json!({
            "url": "https://buyer.example/reports",
            "authentication": {"schemes": ["Bearer"], "credentials": "c".repeat(32)},
            "reporting_frequency": "daily",
            "requested_metrics": asked,
        });
        let request = pinned(
            with(order("1"), json!({"reporting_webhook": webhook})),
            "3.0",
        );
        assert_valid(
            "3.0",
            "create_media_buy",
            &served.alice.call("create_media_buy", request).await,
        );
        assert_eq!(
            served.last_seen().1["reporting_webhook"]["requested_metrics"],
            json!(["spend", "completed_views"])
        );
    }
}

#[tokio::test]
async fn a_later_member_reaches_the_handler_only_if_the_latest_release_accepts_it() {
    let served = Served::whole().await;
    let expected = pinned(
        with(order("1"), json!({"name": "Spring", "next_year": 1})),
        "3.0",
    );
    let mut request = with(expected.clone(), json!({"daily_budget_cap": -5}));
    request["packages"][0]["bidding"] = "keenly".into();
    assert_valid(
        "3.0",
        "create_media_buy",
        &served.alice.call("create_media_buy", request).await,
    );
    assert_eq!(served.last_seen().1, expected);

    // Each of these is sound alone; together with the mode they break a later rule.
    let expected = pinned(
        with(brief("news"), json!({"next_year": 1, "context": {"a": 1}})),
        "3.0",
    );
    let request = with(
        expected.clone(),
        json!({"if_wholesale_feed_version": "1", "if_pricing_version": "1"}),
    );
    assert_valid(
        "3.0",
        "get_products",
        &served.alice.call("get_products", request).await,
    );
    assert_eq!(served.last_seen().1, expected);
}

#[tokio::test]
async fn a_request_that_the_latest_types_cannot_hold_is_unsupported_and_not_invalid() {
    let served = Served::whole().await;
    let request = |scheme| {
        let authentication = json!({"schemes": [scheme], "credentials": "c".repeat(32)});
        let agent = json!({"url": "https://rules.example/", "authentication": authentication, "categories": ["budget"]});
        let accounts = json!([{"account": {"account_id": "main"}, "governance_agents": [agent]}]);
        pinned(
            json!({"idempotency_key": "0123456789abcdef", "accounts": accounts}),
            "3.0",
        )
    };
    assert_eq!(
        code(
            &served
                .alice
                .call("sync_governance", request("Bearer"))
                .await
        ),
        "X_STAGE_UNSET"
    );
    assert_eq!(
        served.last_seen().1["accounts"][0]["governance_agents"][0].get("categories"),
        None
    );

    let outcome = json!({
        "idempotency_key": "0123456789abcdef",
        "plan_id": "p",
        "outcome": "delivery",
        "governance_context": "g",
        "delivery": {"spend": 10},
    });
    let error = &served
        .alice
        .call("report_plan_outcome", pinned(outcome, "3.0"))
        .await["adcp_error"];
    assert_eq!(error["code"], "UNSUPPORTED_FEATURE", "{error}");
    assert!(
        error["field"].as_str().unwrap().starts_with("delivery."),
        "{error}"
    );
}
