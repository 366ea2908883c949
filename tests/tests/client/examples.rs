//! The example buyer and the command line against the example agents, each in its own process.

use std::process::Command;

use adcp_a2a_runtime::client::{Binding, Client, ClientBuilder, Outcome, Protocol};
use adcp_a2a_runtime::types::*;
use adcp_a2a_tests::agent::{Process, binary};
use serde_json::json;

use crate::mock::capabilities;
use crate::other_sellers::{offering, on_mcp, priceless, product};
use crate::support::{Completes, PATIENCE, bought, cli, closed_port, program, run};

const TOKEN: &str = "buyer-token-0123456789";

fn seller() -> Process {
    Process::seller(&["--token", &format!("acme={TOKEN}"), "--approval-delay", "1"])
}

fn signals() -> Process {
    Process::start(Command::new(binary("example-signals")).args(["--listen", "127.0.0.1:0"]))
}

#[tokio::test]
async fn the_buyer_completes_a_submitted_buy_over_both_bindings() {
    let seller = seller();
    for (flag, binding) in [("jsonrpc", "JsonRpc"), ("http-json", "HttpJson")] {
        let args = [&seller.url, "--token", TOKEN, "--binding", flag];
        let told = run(program("example-buyer").args(args), "")
            .await
            .exits(0)
            .stdout;
        assert!(
            told.contains(&format!("over {binding}")) && told.contains("Submitted as "),
            "{told}"
        );
        let (_, id) = told.trim_end().split_once("Bought ").unwrap();
        let found = seller
            .caller(TOKEN)
            .call("get_media_buys", json!({"media_buy_ids": [id]}))
            .await;
        assert_eq!(found["media_buys"][0]["media_buy_id"], id, "{found}");
    }
    run(program("example-buyer").arg(&seller.url), "")
        .await
        .exits(1)
        .says("AUTH_MISSING");
}

#[tokio::test]
async fn check_passes_on_every_example_agent() {
    let minimal = Process::start(Command::new(binary("example-minimal")).arg("127.0.0.1:0"));
    let (seller, signals) = (seller(), signals());
    let runs = [
        (vec![minimal.url.as_str()], vec!["credentials"]),
        (vec![&signals.url], vec!["credentials"]),
        (vec![&seller.url, "--token", TOKEN], vec![]),
        (
            vec![&seller.url],
            vec![
                "skills-answer",
                "unknown-skill",
                "id-not-name",
                "unknown-work",
                "unknown-task",
                "finished-task",
            ],
        ),
    ];
    for (args, may_skip) in runs {
        let report = cli(&[&["check", "--strict", "--json"], &args[..]].concat(), "")
            .await
            .exits(0)
            .json();
        let rules = report["rules"].as_array().unwrap();
        assert_eq!(
            rules
                .iter()
                .filter(|rule| rule["rule"] == "invocation")
                .count(),
            2,
            "both bindings"
        );
        for rule in rules.iter().filter(|rule| rule["result"] != "pass") {
            assert!(
                may_skip.iter().any(|id| rule["rule"] == *id),
                "{args:?}: {rule}"
            );
        }
    }
}

#[tokio::test]
async fn call_reaches_the_seller_over_a2a_0_3_and_under_each_release() {
    let seller = seller();
    let request = json!({"buying_mode": "brief", "brief": "sports video"}).to_string();
    for release in ["3.0", "3.1", "3.2"] {
        for flags in [&[][..], &["--a2a-0-3"], &["--a2a-0-3", "--stream"]] {
            let args = [
                "call",
                &seller.url,
                "get_products",
                "-",
                "--token",
                TOKEN,
                "--release",
                release,
            ];
            let response = cli(&[&args, flags].concat(), &request)
                .await
                .exits(0)
                .json();
            assert_eq!(response["adcp_version"], release);
            assert!(
                response["products"][0]["product_id"].is_string(),
                "{response}"
            );
        }
    }
}

#[tokio::test]
async fn a_signal_is_found_activated_and_deactivated() {
    let agent = signals();
    let client = Client::builder(&agent.url).connect().await.unwrap();
    let deployments = async || {
        let request = GetSignalsRequest::new().with_signal_spec("people who cycle");
        let signals = client
            .call(request)
            .await
            .unwrap()
            .completed()
            .unwrap()
            .signals
            .unwrap();
        let [signal] = &signals[..] else {
            panic!("{signals:?}")
        };
        signal.deployments.len()
    };
    let platform = || Destination::from(DestinationPlatform::new("the-dsp").with_account("seat-1"));
    let activate = || ActivateSignalRequest::new("cyclists", [platform()]);

    let mixed = ActivateSignalRequest::new(
        "cyclists",
        [
            platform(),
            DestinationAgent::new("https://agent.example").into(),
        ],
    );
    assert_eq!(
        client
            .call(mixed)
            .await
            .unwrap_err()
            .as_adcp()
            .unwrap()
            .field(),
        Some("destinations[1].type")
    );
    assert_eq!(deployments().await, 0);
    client.call(activate()).await.completes();
    assert_eq!(deployments().await, 1);
    client
        .call(activate().with_action(ActivateSignalRequestAction::Deactivate))
        .await
        .completes();
    assert_eq!(deployments().await, 0);
}

#[tokio::test]
async fn the_buyer_asks_three_sellers_and_buys_the_cheapest_fit() {
    let seller = seller();
    let (_socket, down) = closed_port();
    for (price, winner) in [(0.5, "Bought mb-1"), (9000.0, "Submitted as ")] {
        let flawed = on_mcp(capabilities(), move |call| match call.task() {
            "get_products" => {
                call.structured(offering([priceless("free"), product("fair", price)]))
            }
            _ => call.structured(bought()),
        });
        let flawed = flawed.await;
        let args = [&seller.url, &flawed.url, &down, "--token", TOKEN];
        let ran = run(program("example-buyer").args(args), "").await.exits(0);
        let told = ran
            .says("/products/0/pricing_options")
            .says("could not connect")
            .stdout;
        assert!(
            told.contains("over Mcp") && told.contains("over JsonRpc") && told.contains(winner),
            "{told}"
        );
        assert_eq!(
            flawed.calls_of("create_media_buy").len(),
            usize::from(price < 1.0)
        );
        assert!(
            flawed
                .calls()
                .iter()
                .all(|call| call.header("authorization").is_none())
        );
    }
}

#[tokio::test]
async fn a_submitted_buy_completes_over_every_transport_and_release() {
    type Choose = fn(ClientBuilder) -> ClientBuilder;
    let transports: [(&str, Choose, Protocol); 4] = [
        (
            "--binding=jsonrpc",
            |it| it.binding(Binding::JsonRpc),
            Protocol::Profile,
        ),
        (
            "--binding=http-json",
            |it| it.binding(Binding::HttpJson),
            Protocol::Profile,
        ),
        ("--a2a-0-3", ClientBuilder::a2a_0_3, Protocol::A2a0_3),
        (
            "--binding=mcp",
            |it| it.binding(Binding::Mcp),
            Protocol::Mcp,
        ),
    ];
    let seller = &seller();
    let buy = async |(flag, choose, protocol): (&str, Choose, Protocol), release: Release| {
        let builder = choose(Client::builder(&seller.url))
            .token(TOKEN)
            .release(release);
        let client = builder.connect().await.unwrap();
        assert_eq!(client.protocol(), protocol);
        let found = client.call_json("get_products", json!({"buying_mode": "wholesale"}));
        let found = found.await.unwrap().completed().unwrap();
        let mut products = found["products"].as_array().unwrap().iter();
        let product = products
            .find(|it| it["delivery_type"] == "guaranteed")
            .unwrap();
        let price = &product["pricing_options"][0]["pricing_option_id"];
        let mut order = json!({
            "account": {"brand": {"domain": "acme.example"}, "operator": "agency.example"},
            "brand": {"domain": "acme.example"}, "start_time": "asap",
            "end_time": (chrono::Utc::now() + chrono::Days::new(30)).to_rfc3339(),
            "packages": [{"product_id": product["product_id"], "pricing_option_id": price, "budget": 25000}],
        });
        let args = [
            "call",
            &seller.url,
            "create_media_buy",
            "-",
            "--wait",
            "--token",
            TOKEN,
            "--release",
            release.as_str(),
            flag,
        ];
        let printed = cli(&args, order.to_string())
            .await
            .exits(0)
            .says("submitted as")
            .json();
        assert!(printed["media_buy_id"].is_string(), "{printed}");

        order["idempotency_key"] = json!(uuid::Uuid::new_v4().to_string());
        let outcome = client
            .call(CreateMediaBuyRequest::from_json(&order).unwrap())
            .await
            .unwrap();
        assert!(
            matches!(outcome, Outcome::Submitted(_)),
            "{flag} {release}: {outcome:?}"
        );
        assert!(outcome.wait(PATIENCE).await.unwrap().as_success().is_some());
    };
    for release in Release::ALL {
        futures_util::future::join_all(transports.map(|transport| buy(transport, *release))).await;
    }
}
