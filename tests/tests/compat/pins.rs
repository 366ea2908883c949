//! Choosing a release, and submitted work under each.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{OpenTask, Release};
use adcp_a2a_tests::agent::{Process, eventually};
use serde_json::{Value, json};

use crate::stage::{Served, Stage, brief, media_buy, order, pinned, typed, with};
use crate::wire::{Via, assert_valid, code, release_named};

const RELEASES: [&str; 3] = ["3.0", "3.1", "3.2"];

#[tokio::test]
async fn only_listed_releases_are_served() {
    let served_as = async |served: &Served, pin: Value| {
        let answer = served.alice.call("get_adcp_capabilities", pin).await;
        match answer.get("adcp_error") {
            Some(error) => json!([error["code"], error["details"]["supported_versions"]]),
            None => json!([answer["adcp_version"], answer["adcp"]["supported_versions"]]),
        }
    };
    let pin = |release| json!({"adcp_version": release});
    let latest = Served::with(|server| server).await;
    assert_eq!(
        served_as(&latest, pin("3.1")).await,
        json!(["VERSION_UNSUPPORTED", ["3.2"]])
    );

    let some =
        Served::with(|server| server.releases([Release::V3_2, Release::V3_0, Release::V3_2])).await;
    for (asked, given) in [
        ("3.0", "3.0"),
        ("3.1", "3.0"),
        ("3.2-beta.5", "3.2"),
        ("3.9", "3.2"),
    ] {
        assert_eq!(
            served_as(&some, pin(asked)).await,
            json!([given, ["3.0", "3.2"]])
        );
        assert_eq!(some.last_seen().0, release_named(given));
    }
    assert_eq!(
        served_as(&some, json!({"adcp_major_version": 3})).await[0],
        "3.2"
    );

    let earlier = Served::with(|server| server.releases([Release::V3_1])).await;
    assert_eq!(
        served_as(&earlier, json!({})).await,
        json!(["3.1", ["3.1"]])
    );
    assert_eq!(
        served_as(&earlier, pin("3.0")).await,
        json!(["VERSION_UNSUPPORTED", ["3.1"]])
    );

    let error = Server::new(Stage::default())
        .releases([])
        .router()
        .await
        .unwrap_err();
    assert!(error.to_string().contains("at least one"));
}

#[tokio::test]
async fn a_task_that_the_pin_lacks_is_unsupported_except_polling_and_custom_skills() {
    let served = Served::whole().await;
    for via in Via::ALL {
        for (release, task) in [
            ("3.0", "search_brands"),
            ("3.0", "list_products"),
            ("3.1", "list_products"),
        ] {
            let answer = via
                .call(&served.alice, task, pinned(json!({}), release))
                .await;
            assert_eq!(
                (code(&answer), answer["adcp_version"].as_str()),
                ("UNSUPPORTED_FEATURE", Some(release))
            );
        }
        let list = via
            .call(&served.alice, "list_tasks", pinned(json!({}), "3.0"))
            .await;
        assert_eq!(list["adcp_version"], "3.0");
        assert_valid("3.1", "list_tasks", &list);
        assert_eq!(
            code(
                &via.call(&served.alice, "get_task_status", pinned(json!({}), "3.0"))
                    .await
            ),
            "INVALID_REQUEST"
        );
        let tree = pinned(json!({"leaf": "Green", "branches": []}), "3.0");
        assert_eq!(
            via.call(&served.alice, "acme_tree", tree).await["leaf"],
            "Green"
        );
    }
    assert_eq!(served.runs(), 0);
}

#[tokio::test]
async fn a_request_is_checked_against_the_pinned_schema() {
    let served = Served::whole().await;
    let later_field = with(brief("news"), json!({"fields": ["overlay_support"]}));
    let later_rule = json!({"buying_mode": "wholesale", "if_pricing_version": "v1"});
    for (input, valid_in, invalid_in) in [(later_field, "3.2", "3.0"), (later_rule, "3.0", "3.2")] {
        let call = async |release| {
            served
                .alice
                .call("get_products", pinned(input.clone(), release))
                .await
        };
        assert_valid(valid_in, "get_products", &call(valid_in).await);
        assert_eq!(code(&call(invalid_in).await), "INVALID_REQUEST");
    }
}

#[tokio::test]
async fn a_replay_keeps_its_release_and_another_pin_is_another_request() {
    let served = Served::whole().await;
    let request = pinned(order("1"), "3.0");
    let first = served.alice.call("create_media_buy", request.clone()).await;
    let replay = Via::Mcp
        .call(&served.alice, "create_media_buy", request.clone())
        .await;
    assert_eq!(replay, with(first, json!({"replayed": true})));
    assert_eq!(
        code(
            &served
                .alice
                .call("create_media_buy", pinned(request, "3.2"))
                .await
        ),
        "IDEMPOTENCY_CONFLICT"
    );
}

#[tokio::test]
async fn a_stored_result_is_given_in_the_release_of_the_poll() {
    const CONTEXT: &str = r#"{"z":1,"a":123456789012345678901234567890}"#;
    let served = Served::whole().await;
    for submitted_under in RELEASES {
        let request = pinned(order("submit"), submitted_under).to_string();
        let request = request.replacen('{', &format!(r#"{{"context":{CONTEXT},"#), 1);
        let answer =
            crate::wire::answer_to(Via::Mcp.request(&served.alice, "create_media_buy", &request))
                .await;
        let id = answer["result"]["structuredContent"]["task_id"]
            .as_str()
            .unwrap();
        let task = OpenTask::<tasks::CreateMediaBuy>::find(&served.database, id)
            .await
            .unwrap();
        task.complete(typed(media_buy())).await.unwrap();
        for release in RELEASES {
            let poll = pinned(json!({"task_id": id, "include_result": true}), release);
            let answer = served.alice.call("get_task_status", poll.clone()).await;
            assert_valid(release.max("3.1"), "get_task_status", &answer);
            let result = &answer["result"];
            assert_valid(release, "create_media_buy", result);
            assert_eq!(
                (&answer["status"], result["adcp_version"].as_str()),
                (&json!("completed"), Some(release))
            );
            assert_eq!(
                result["status"],
                if release == "3.0" {
                    "pending_creatives"
                } else {
                    "completed"
                }
            );
            let response = Via::Compat
                .request(&served.alice, "tasks/get", &poll.to_string())
                .send()
                .await;
            assert!(response.unwrap().text().await.unwrap().contains(CONTEXT));
        }
    }
}

#[tokio::test]
async fn a_failure_is_polled_under_every_pin() {
    let served = Served::whole().await;
    for submitted_under in RELEASES {
        let submitted = served
            .alice
            .call("create_media_buy", pinned(order("submit"), submitted_under))
            .await;
        let id = submitted["task_id"].as_str().unwrap();
        let task = OpenTask::<tasks::CreateMediaBuy>::find(&served.database, id)
            .await
            .unwrap();
        task.fail(AdcpError::new(ErrorCode::PolicyViolation, "declined"))
            .await
            .unwrap();
        for release in RELEASES {
            let poll = pinned(json!({"task_id": id, "include_result": true}), release);
            let answer = served.alice.call("get_task_status", poll).await;
            assert_eq!(
                (&answer["status"], &answer["result"]["status"]),
                (&json!("failed"), &json!("failed"))
            );
            assert_eq!(answer["result"]["errors"][0]["code"], "POLICY_VIOLATION");
        }
    }
}

/// Has one task that earlier releases lack.
#[adcp_agent(
    name = "Later",
    skills(later::get_adcp_capabilities, later::control_media_buy)
)]
struct Later;

mod later {
    use super::*;

    /// Says what the agent is.
    #[adcp_skill]
    pub(super) async fn get_adcp_capabilities(
        _: GetAdcpCapabilitiesRequest,
    ) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
        Ok(typed(crate::stage::capabilities()))
    }

    /// Leaves it to a person.
    #[adcp_skill]
    pub(super) async fn control_media_buy(
        _: ControlMediaBuyRequest,
    ) -> Result<Submitted<tasks::ControlMediaBuy>, AdcpError> {
        Ok(Submitted::external())
    }
}

#[tokio::test]
async fn work_of_a_later_task_is_left_out_of_a_pinned_list() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let caller = adcp_a2a_tests::agent::A2a::new(
        &format!("http://{}", listener.local_addr().unwrap()),
        None,
    );
    let server = Server::new(Later)
        .database("sqlite::memory:")
        .releases([Release::V3_1, Release::V3_2]);
    tokio::spawn(
        server
            .shutdown_on(std::future::pending())
            .serve_on(listener),
    );
    let pause = json!({
        "idempotency_key": "0123456789abcdef",
        "account": {"account_id": "main"},
        "media_buy_id": "buy-1",
        "revision": 1,
        "paused": true,
    });
    let id = caller.call("control_media_buy", pause).await["task_id"].take();
    assert_eq!(
        caller.call("list_tasks", json!({})).await["tasks"][0]["task_id"],
        id.as_str().unwrap()
    );
    assert_eq!(
        caller.call("list_tasks", pinned(json!({}), "3.1")).await["tasks"],
        json!([])
    );
    let poll = caller
        .call("get_task_status", pinned(json!({"task_id": id}), "3.1"))
        .await;
    assert_eq!(code(&poll), "VERSION_UNSUPPORTED");
}

#[tokio::test]
async fn the_seller_completes_a_submitted_buy_under_each_pin_on_each_transport() {
    let seller = Process::seller(&["--token", "acme=token", "--approval-delay", "0"]);
    let buyer = seller.caller("token");
    for (release, via) in RELEASES
        .into_iter()
        .flat_map(|release| Via::ALL.map(|via| (release, via)))
    {
        let call = async |task, input| via.call(&buyer, task, pinned(input, release)).await;
        assert_valid(
            release,
            "get_adcp_capabilities",
            &call("get_adcp_capabilities", json!({})).await,
        );
        let listing = call("get_products", json!({"buying_mode": "wholesale"})).await;
        assert_valid(release, "get_products", &listing);
        let mut products = listing["products"].as_array().unwrap().iter();
        let product = products
            .find(|product| product["delivery_type"] == "guaranteed")
            .unwrap();
        let option = &product["pricing_options"][0]["pricing_option_id"];
        let request = json!({
            "account": {"brand": {"domain": "acme.example"}, "operator": "acme.example"},
            "packages": [{"product_id": product["product_id"], "pricing_option_id": option, "budget": 50_000}],
        });
        let submitted = call("create_media_buy", with(order("1"), request)).await;
        assert_eq!(submitted["status"], "submitted", "{submitted}");
        assert_valid(release, "create_media_buy", &submitted);

        let poll = json!({"task_id": submitted["task_id"], "include_result": true});
        let ended = async || {
            Some(call("get_task_status", poll.clone()).await)
                .filter(|it| it.get("result").is_some())
        };
        let answer = eventually("the approval", ended).await;
        assert_eq!(
            (&answer["status"], answer["adcp_version"].as_str()),
            (&json!("completed"), Some(release))
        );
        assert_valid(release, "create_media_buy", &answer["result"]);

        let id = &answer["result"]["media_buy_id"];
        let buys = call("get_media_buys", json!({"media_buy_ids": [id]})).await;
        assert_valid(release, "get_media_buys", &buys);
        assert_eq!(buys["media_buys"][0]["media_buy_id"], id.as_str().unwrap());
        let delivery = call("get_media_buy_delivery", json!({"media_buy_ids": [id]})).await;
        assert_valid(release, "get_media_buy_delivery", &delivery);
    }
}
