//! Sellers as they are: without the profile, on an older release, and with flaws.

use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, Outcome, Protocol};
use adcp_a2a_runtime::types::{Payload, Release};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::mock::{Mock, PROFILE, capabilities, completed, poll, result, rpc_error, status, task};
use crate::other_sellers::*;
use crate::support::*;

#[tokio::test]
async fn a2a_1_0_without_the_profile_is_called_as_the_official_clients_call_it() {
    let answers = [
        json!({"task": task("COMPLETED", no_products())}),
        task("COMPLETED", no_products()),
        json!({"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"data": no_products()}]}}),
    ];
    for answer in answers {
        let agent = Mock::new(move |_| result(answer.clone()))
            .with(without_profile)
            .start()
            .await;
        assert!(matches!(
            agent.builder().connect().await,
            Err(ClientError::Card(_))
        ));
        assert_eq!(agent.any_client().await.protocol(), Protocol::A2a1_0);
        let ran = cli(&["call", &agent.url, "get_products", "-"], WHOLESALE).await;
        assert_eq!(ran.exits(0).json(), no_products());
        let call = &agent.calls()[0];
        assert_eq!(
            (call.method(), call.header("a2a-extensions")),
            ("SendMessage", None)
        );
        assert_eq!(call.arguments()["buying_mode"], "wholesale");
    }
}

#[tokio::test]
async fn a_profile_that_is_not_required_is_still_the_best_and_still_strict() {
    let mock = Mock::new(|_| completed(offering([product("a", 1.0), priceless("b")])));
    let mock =
        mock.with(|mock| mock.card["capabilities"]["extensions"][0]["required"] = json!(false));
    let agent = mock.start().await;
    let outcome = agent.any_client().await.call(wholesale()).salvaging().await;
    assert!(
        matches!(outcome, Err(ClientError::InvalidResponse { .. })),
        "{outcome:?}"
    );
    assert_eq!(agent.calls()[0].header("a2a-extensions"), Some(PROFILE));
    cli(&["card", &agent.url], "").await.exits(0);
}

#[tokio::test]
async fn a_valid_buy_of_3_0_is_a_success_on_every_interface() {
    let old = json!({"media_buy_id": "mb-1", "status": "pending_creatives", "packages": [{"package_id": "k-1"}]});
    let interfaces: [fn(&mut Mock); 3] = [|_| {}, without_profile, on_0_3];
    for interface in interfaces {
        let answer = old.clone();
        let mock = Mock::new(move |_| completed(answer.clone())).with(interface);
        let agent = mock
            .with(|mock| mock.capabilities = capabilities_of_3_0())
            .start()
            .await;
        let outcome = agent.any_client().await.call(buy(100)).await.unwrap();
        let response = outcome.completed().unwrap().to_json();
        assert_eq!(response["media_buy_status"], "pending_creatives");
        let ran = cli(
            &["call", &agent.url, "create_media_buy", "-"],
            order(100).to_string(),
        )
        .await;
        assert_eq!(ran.exits(0).json(), old);
    }
}

#[tokio::test]
async fn a_seller_of_3_0_gets_only_what_3_0_knows() {
    let agent = on_mcp(capabilities_of_3_0(), |call| {
        call.structured(json!({"products": []}))
    })
    .await;
    let client = agent.any_client().await;
    assert_eq!(client.release(), Release::V3_0);
    assert_eq!(
        *agent.calls_of("get_adcp_capabilities")[0].arguments(),
        json!({})
    );

    let request = json!({
        "buying_mode": "wholesale", "idempotency_key": "0123456789abcdef", "if_wholesale_feed_version": "v1",
        "own": 1, "ext": {"acme": {"paused": true}},
    });
    let ran = cli(
        &["call", &agent.url, "get_products", "-"],
        request.to_string(),
    )
    .await;
    ran.exits(0).says("/if_wholesale_feed_version is not sent");
    assert_eq!(
        *agent.calls_of("get_products")[0].arguments(),
        json!({"buying_mode": "wholesale", "adcp_major_version": 3, "own": 1, "ext": {"acme": {"paused": true}}})
    );

    let error = client.call(buy(100).with_paused(true)).await.unwrap_err();
    assert!(
        error
            .to_string()
            .contains("/paused: is unknown in AdCP 3.0"),
        "{error}"
    );
    let error = client
        .call_json("list_products", json!({}))
        .await
        .unwrap_err();
    assert!(matches!(error, ClientError::Version(_)), "{error}");
    assert!(agent.calls_of("create_media_buy").is_empty());
}

#[tokio::test]
async fn the_result_of_3_0_is_found_in_the_history_of_its_poll() {
    let agent = on_mcp(capabilities_of_3_0(), |call| {
        let made = json!({"media_buy_id": "mb-1", "packages": []});
        let history =
            json!([{"timestamp": "2031-01-01T00:00:00Z", "type": "response", "data": made}]);
        call.structured(match call.task() {
            "tasks_get" => poll("completed", json!({"history": history})),
            _ => submitted(),
        })
    });
    let agent = agent.await;
    let outcome = agent.any_client().await.call(buy(100)).await.unwrap();
    assert_eq!(
        outcome.wait(PATIENCE).await.unwrap().to_json()["media_buy_id"],
        "mb-1"
    );
}

#[tokio::test]
async fn a_buy_whose_task_stays_submitted_is_sent_once_and_found_again() {
    let waiting = Mock::new(|_| old_task("submitted", Value::Null))
        .with(on_0_3)
        .start()
        .await;
    let ran = cli(
        &["call", &waiting.url, "create_media_buy", "-"],
        order(100).to_string(),
    )
    .await;
    assert_eq!(
        ran.exits(4).says("--resume a2a-1").json()["a2a_task_id"],
        "a2a-1"
    );
    assert_eq!(waiting.calls_of("create_media_buy").len(), 1);

    let client = waiting.builder().a2a_0_3().timeout(Duration::from_secs(3));
    let outcome = client
        .connect()
        .await
        .unwrap()
        .call(buy(100))
        .await
        .unwrap();
    assert!(
        matches!(&outcome, Outcome::Submitted(it) if it.task_id() == "a2a-1"),
        "{outcome:?}"
    );
    assert_eq!(waiting.calls_of("create_media_buy").len(), 2);

    let approved = Mock::new(|call| match call.method() {
        "tasks/get" => old_task("completed", bought()),
        _ => rpc_error(-32601),
    });
    let approved = approved.with(on_0_3).start().await;
    let ran = cli(
        &[
            "call",
            &approved.url,
            "create_media_buy",
            "--resume",
            "a2a-1",
        ],
        "",
    )
    .await;
    assert_eq!(ran.exits(0).json(), bought());
}

#[tokio::test]
async fn a_submitted_task_that_cannot_be_fetched_is_not_sent_again() {
    let mock = Mock::new(|call| match call.method() {
        "tasks/get" => rpc_error(-32001),
        _ => old_task("submitted", Value::Null),
    });
    let agent = mock.with(on_0_3).start().await;
    let outcome = agent.any_client().await.call(buy(100)).await.unwrap();
    assert!(matches!(outcome, Outcome::Submitted(_)), "{outcome:?}");
    assert_eq!(agent.calls_of("create_media_buy").len(), 1);
}

#[tokio::test]
async fn a_submitted_answer_in_an_open_task_is_polled_by_its_task_id() {
    let mock = Mock::new(|call| match call.task() {
        "create_media_buy" => old_task("submitted", submitted()),
        _ => old_task("completed", poll("completed", json!({"result": bought()}))),
    });
    let agent = mock.with(on_0_3).start().await;
    let outcome = agent.any_client().await.call(buy(100)).await.unwrap();
    assert_eq!(outcome.wait(PATIENCE).await.unwrap().to_json(), bought());
}

#[tokio::test]
async fn a_flaw_in_the_capabilities_is_a_warning_except_under_the_profile() {
    let flawed = |mock: &mut Mock| mock.capabilities["media_buy"] = json!({"portfolio": {}});
    let seller = || Mock::new(|_| completed(no_products())).with(flawed);
    let agent = seller().with(on_0_3).start().await;
    let ran = cli(&["call", &agent.url, "get_products", "-"], WHOLESALE).await;
    assert_eq!(
        ran.exits(0)
            .says("warning")
            .says("publisher_domains")
            .json(),
        no_products()
    );
    let client = agent.any_client().await;
    assert_eq!(
        client.capability_issues()[0].pointer(),
        "/media_buy/portfolio/publisher_domains"
    );
    assert_eq!(client.capabilities().unwrap().supported_protocols.len(), 1);

    let strict = seller().start().await;
    for builder in [agent.builder().a2a_0_3(), strict.builder().any_transport()] {
        let error = builder.connect().await.unwrap_err();
        assert!(
            matches!(error, ClientError::InvalidResponse { .. }),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_bad_product_costs_no_good_one_and_is_not_hidden() {
    let mut with_null = product("c", 1.0);
    with_null["brief_relevance"] = Value::Null;
    let whole = offering([product("a", 1.0), priceless("b"), with_null, json!(7)]);
    let sent = whole.clone();
    let agent = on_mcp(capabilities(), move |call| call.structured(sent.clone())).await;
    let client = agent.any_client().await;
    assert!(matches!(
        client.call(wholesale()).await,
        Err(ClientError::InvalidResponse { .. })
    ));

    let found = client
        .call(wholesale())
        .salvaging()
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(product_ids(&found.response.unwrap().to_json()), ["a", "c"]);
    let pointers: Vec<_> = found.issues.iter().map(|issue| issue.pointer()).collect();
    assert_eq!(
        pointers,
        [
            "/products/1/pricing_options",
            "/products/2/brief_relevance",
            "/products/3"
        ]
    );
    assert_eq!(found.raw.get(), whole.to_string());

    let args = ["call", &agent.url, "get_products", "-", "--json"];
    let ran = cli(&args[..4], WHOLESALE)
        .await
        .exits(3)
        .says("/products/1/pricing_options");
    assert_eq!(ran.json(), whole);
    let report = cli(&args, WHOLESALE).await.exits(3).json();
    assert_eq!(report["response"], whole);
    assert_eq!(
        report["error"]["issues"][0]["pointer"],
        "/products/1/pricing_options"
    );
}

#[tokio::test]
async fn more_bad_products_than_the_issues_that_are_listed_are_all_left_out() {
    let mut products: Vec<_> = (0..300).map(|_| priceless("bad")).collect();
    products.push(product("good", 1.0));
    let agent = on_mcp(capabilities(), move |call| {
        call.structured(offering(products.clone()))
    })
    .await;
    let outcome = agent.any_client().await.call(wholesale()).salvaging().await;
    let found = outcome.unwrap().completed().unwrap();
    assert_eq!(product_ids(&found.response.unwrap().to_json()), ["good"]);
}

#[tokio::test]
async fn a_buy_that_was_made_keeps_its_id_whatever_its_flaws() {
    let answers = [
        json!({"media_buy_id": "mb-1"}),
        json!({"status": "active", "media_buy_id": "mb-1", "revision": "one", "packages": [{}], "errors": null}),
        json!({"status": "completed", "media_buy_id": "mb-1", "revision": 0, "confirmed_at": "today", "packages": []}),
    ];
    for answer in answers {
        let flawed_poll = json!({"task_id": "op-7", "status": "completed", "result": answer});
        let agent = on_mcp(capabilities(), move |call| match call.task() {
            "tasks_get" => call.structured(flawed_poll.clone()),
            _ => call.structured(submitted()),
        });
        let agent = agent.await;
        let outcome = agent
            .any_client()
            .await
            .call(buy(100))
            .salvaging()
            .await
            .unwrap();
        let made = outcome.wait(PATIENCE).await.unwrap();
        assert!(
            !made.issues.is_empty() && !made.poll_issues.is_empty(),
            "{made:?}"
        );
        let response = made.response.as_ref().and_then(|it| it.as_success());
        assert_eq!(
            response.map(|it| it.media_buy_id.as_str()),
            Some("mb-1"),
            "{made:?}"
        );
        let args = ["call", &agent.url, "create_media_buy", "-", "--wait"];
        cli(&args, order(100).to_string())
            .await
            .exits(3)
            .says("the buy was made, as mb-1");
    }
}

#[tokio::test]
async fn a_redirect_that_repeats_the_request_is_followed_within_the_origin_alone() {
    let elsewhere = bare(|_| status(500)).start().await;
    let cases = [
        (307, "/a2a/", 0),
        (308, "/a2a/", 0),
        (302, "/a2a/", 3),
        (307, "/a2a", 3),
        (307, &elsewhere.url, 3),
    ];
    for (code, location, exit) in cases {
        let location = location.to_owned();
        let mock = Mock::new(move |call| match call.uri.path() {
            "/a2a/" if call.header("authorization") == Some("Bearer t") => completed(no_products()),
            _ => ([("location", location.clone())], status(code)).into_response(),
        });
        let agent = mock.with(without_profile).start().await;
        cli(
            &["call", &agent.url, "get_products", "-", "--token", "t"],
            WHOLESALE,
        )
        .await
        .exits(exit);
    }
    assert!(elsewhere.calls().is_empty());
}

#[tokio::test]
async fn plain_http_needs_no_certificates() {
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let (file, folder) = (
        tempfile::NamedTempFile::new().unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let mut command = program("adcp-a2a");
    command
        .env("SSL_CERT_FILE", file.path())
        .env("SSL_CERT_DIR", folder.path());
    run(
        command.args(["call", &agent.url, "get_products", "-"]),
        WHOLESALE,
    )
    .await
    .exits(0);
}
