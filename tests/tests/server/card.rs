//! The served Agent Card.

use adcp_a2a_tests::agent::{A2a, json_of};
use axum::Router;
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{Probe, brief, serve, serve_inside, serve_with};
use crate::wire::{assert_error, exchange};

const CARD: &str = "/.well-known/agent-card.json";
const PROXY: [(&str, &str); 3] = [
    ("x-forwarded-proto", "https"),
    ("x-forwarded-host", "lie.example, ads.example"),
    ("x-forwarded-prefix", "/sales/"),
];

/// The base URL that both of the card's interfaces start with.
async fn base_url(url: &str, headers: &[(&str, &str)]) -> String {
    let request = A2a::new(url, None).bare(Method::GET, CARD);
    let (_, card) = exchange(headers.iter().fold(request, |request, (name, value)| {
        request.header(*name, *value)
    }))
    .await;
    let interfaces = &card["supportedInterfaces"];
    let base = interfaces[0]["url"]
        .as_str()
        .unwrap()
        .strip_suffix("/a2a/jsonrpc")
        .unwrap();
    assert_eq!(interfaces[1]["url"], format!("{base}/a2a/rest"));
    base.to_owned()
}

#[tokio::test]
async fn it_claims_what_is_in_force_and_no_more() {
    let agent = serve();
    let (_, card) = exchange(agent.alice.bare(Method::GET, CARD)).await;
    let skills: Vec<_> = card["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| &skill["id"])
        .collect();
    assert_eq!(
        skills,
        [
            "get_adcp_capabilities",
            "get_products",
            "create_media_buy",
            "get_task_status",
            "list_tasks"
        ]
    );
    assert_eq!(
        card["securitySchemes"],
        json!({"bearerAuth": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}})
    );
    assert_eq!(
        card["securityRequirements"],
        json!([{"schemes": {"bearerAuth": {"list": []}}}])
    );
    assert_eq!(card["capabilities"]["pushNotifications"], false);
    assert_error(
        &agent
            .alice
            .rpc("ListTaskPushNotificationConfigs", json!({"taskId": "t"}))
            .await,
        -32003,
    );
    assert_error(
        &agent.alice.rpc("GetExtendedAgentCard", Value::Null).await,
        -32004,
    );

    let unstarted = Probe::new()
        .server()
        .bearer_token("a", "t")
        .public_url(&agent.url);
    assert_eq!(unstarted.into_agent_card().unwrap(), card);
}

#[tokio::test]
async fn its_etag_earns_a_304() {
    let agent = serve();
    let first = agent.alice.bare(Method::GET, CARD).send().await.unwrap();
    assert_eq!(first.headers()["cache-control"], "max-age=300");
    let tag = first.headers()["etag"].to_str().unwrap();
    for (known, status) in [
        (tag.to_owned(), 304),
        (format!("\"old\", W/{tag}"), 304),
        ("\"old\"".into(), 200),
    ] {
        let again = agent
            .alice
            .bare(Method::GET, CARD)
            .header("if-none-match", known)
            .send()
            .await
            .unwrap();
        assert_eq!(
            (
                again.status().as_u16(),
                again.headers()["etag"].to_str().unwrap()
            ),
            (status, tag)
        );
    }
}

#[tokio::test]
async fn forwarding_headers_count_only_when_trusted() {
    let plain = serve();
    assert_eq!(base_url(&plain.url, &PROXY).await, plain.url);
    assert_eq!(
        base_url(&plain.url, &[("host", "lie.example")]).await,
        plain.url
    );

    let trusting = serve_with(|server| server.trust_forwarded_headers());
    assert_eq!(
        base_url(&trusting.url, &PROXY).await,
        "https://ads.example/sales"
    );
    let standard = [(
        "forwarded",
        "host=lie.example, for=192.0.2.1;proto=https;host=\"ads.example:8443\"",
    )];
    assert_eq!(
        base_url(&trusting.url, &standard).await,
        "https://ads.example:8443"
    );

    let told = serve_with(|server| {
        server
            .trust_forwarded_headers()
            .public_url("https://public.example/x/")
    });
    assert_eq!(
        base_url(&told.url, &PROXY).await,
        "https://public.example/x"
    );
}

#[tokio::test]
async fn a_nested_agent_names_its_place_and_answers_there() {
    let nest = |agent: &adcp_a2a_runtime::Running| {
        Router::new().nest("/a", Router::new().nest("/sales", agent.router()))
    };
    let url = serve_inside(Probe::new().server(), nest).await + "/a/sales";
    assert_eq!(base_url(&url, &[]).await, url);
    let caller = A2a::new(&url, None);
    assert_eq!(
        caller.call("get_products", brief("plain")).await["status"],
        "completed"
    );
    assert_eq!(
        exchange(caller.request(Method::GET, "/a2a/rest/tasks"))
            .await
            .1["totalSize"],
        1
    );
}

#[tokio::test]
async fn the_extended_card_is_for_known_callers() {
    let agent = serve_with(|server| {
        server.extended_card(|caller, card| card["description"] = caller.principal().into())
    });
    let (_, card) = exchange(agent.alice.bare(Method::GET, CARD)).await;
    assert_eq!(card["capabilities"]["extendedAgentCard"], true);
    assert_eq!(
        agent.alice.rpc("GetExtendedAgentCard", Value::Null).await["result"]["description"],
        "alice"
    );
    let rest = agent
        .bob
        .request(Method::GET, "/a2a/rest/extendedAgentCard")
        .send()
        .await
        .unwrap();
    assert_eq!(json_of(rest).await["description"], "bob");
    assert_error(
        &A2a::new(&agent.url, None)
            .rpc("GetExtendedAgentCard", Value::Null)
            .await,
        -32028,
    );
}
