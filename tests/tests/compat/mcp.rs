//! The MCP transport.

use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_runtime::{Limits, Server};
use adcp_a2a_tests::agent::{A2a, json_of, rpc_body};
use reqwest::Method;
use serde_json::{Value, json};

use crate::stage::{Served, Stage, brief, order, with};
use crate::wire::{MCP, Via, answer_to, code, post, rpc};

pub(crate) async fn tools(caller: &A2a) -> Vec<Value> {
    serde_json::from_value(
        rpc(caller, MCP, "tools/list", json!({})).await["result"]["tools"].take(),
    )
    .unwrap()
}

fn names(entries: &[Value], member: &str) -> Vec<String> {
    entries
        .iter()
        .map(|entry| entry[member].as_str().unwrap().to_owned())
        .collect()
}

async fn call(caller: &A2a, name: &str, arguments: Value) -> Value {
    rpc(
        caller,
        MCP,
        "tools/call",
        json!({"name": name, "arguments": arguments}),
    )
    .await
}

#[tokio::test]
async fn the_handshake_needs_neither_credentials_nor_a_session() {
    let served = Served::whole().await;
    for (asked, given) in [
        ("2025-11-25", "2025-11-25"),
        ("2025-06-18", "2025-06-18"),
        ("2099-01-01", "2025-11-25"),
    ] {
        let params = json!({"protocolVersion": asked, "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}});
        let response = post(&served.nobody, MCP)
            .body(rpc_body("initialize", params))
            .send()
            .await
            .unwrap();
        assert!(!response.headers().contains_key("mcp-session-id"));
        let result = &json_of(response).await["result"];
        assert_eq!(result["protocolVersion"], given);
        assert_eq!(result["capabilities"], json!({"tools": {}}));
        assert_eq!(result["serverInfo"]["name"], "Stage");
    }
    let notification =
        post(&served.nobody, MCP).body(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    let response = notification.send().await.unwrap();
    assert_eq!(response.status(), 202);
    assert_eq!(response.text().await.unwrap(), "");
    assert_eq!(
        rpc(&served.nobody, MCP, "ping", json!({})).await["result"],
        json!({})
    );
    assert_eq!(
        rpc(&served.nobody, MCP, "resources/list", json!({})).await["error"]["code"],
        -32601
    );
    let stranger = A2a::new(&served.url, Some("wrong"));
    assert_eq!(
        rpc(&stranger, MCP, "tools/list", json!({})).await["error"]["code"],
        -32028
    );
}

#[tokio::test]
async fn a_client_that_only_names_a_later_revision_gets_the_refusal_that_makes_it_fall_back() {
    let served = Served::whole().await;
    let request = |version| post(&served.alice, MCP).header("mcp-protocol-version", version);
    let response = request("2026-07-28")
        .body(rpc_body("server/discover", json!({})))
        .send()
        .await
        .unwrap();
    assert_eq!(response.status(), 400);
    assert_eq!(json_of(response).await["error"]["code"], -32600);
    assert_eq!(
        answer_to(request("2025-11-25").body(rpc_body("ping", json!({})))).await["result"],
        json!({})
    );
}

#[tokio::test]
async fn only_pages_of_the_agent_and_of_listed_origins_may_call() {
    let status = async |served: &Served, origin: &str| {
        let request = post(&served.alice, MCP)
            .header("origin", origin)
            .body(rpc_body("ping", json!({})));
        request.send().await.unwrap().status()
    };
    let local = Served::whole().await;
    assert_eq!(status(&local, &local.url).await, 200);
    let public = |server: Server<Stage>| server.mcp().public_url("https://Ads.example:443/sales");
    let public = Served::with(|server| public(server).mcp_origin("https://console.example/")).await;
    assert_eq!(status(&public, "https://ads.example").await, 200);
    assert_eq!(status(&public, "https://console.example").await, 200);
    for origin in [
        "https://other.example",
        "http://ads.example",
        "https://ads.example:8443",
        "null",
    ] {
        assert_eq!(status(&local, origin).await, 403);
        assert_eq!(status(&public, origin).await, 403);
    }
    for mistaken in [
        "console.example",
        "*",
        "https://*.example",
        "https://console.example/app",
    ] {
        let error = Server::new(Stage::default())
            .mcp_origin(mistaken)
            .router()
            .await
            .unwrap_err();
        assert!(error.to_string().contains(mistaken), "{error}");
    }
}

#[tokio::test]
async fn a_nested_router_does_not_take_its_origin_from_the_host_header() {
    use tower::ServiceExt;
    let router = Server::new(Stage::default())
        .database("sqlite::memory:")
        .mcp()
        .router()
        .await
        .unwrap();
    for (host, expected) in [("rebound.example:8080", 403), ("localhost:8080", 200)] {
        let request = axum::http::Request::post(MCP)
            .header("host", host)
            .header("origin", format!("http://{host}"));
        let response = router
            .clone()
            .oneshot(request.body(rpc_body("ping", json!({}))).unwrap())
            .await;
        assert_eq!(response.unwrap().status(), expected);
    }
}

#[tokio::test]
async fn the_tools_are_the_skills_that_can_be_called_in_order() {
    let served = Served::whole().await;
    let card = answer_to(
        served
            .nobody
            .bare(Method::GET, "/.well-known/agent-card.json"),
    )
    .await;
    let mut skills = names(card["skills"].as_array().unwrap(), "id");
    skills.sort();
    let listed = names(&tools(&served.nobody).await, "name");
    assert_eq!(listed, skills);
    for absent in ["acme_hidden", "comply_test_controller"] {
        assert!(!listed.iter().any(|name| name == absent));
        assert_eq!(
            call(&served.alice, absent, json!({})).await["error"]["code"],
            -32602
        );
    }
    let sandbox = Served::with(|server| server.mcp().sandbox()).await;
    assert!(
        names(&tools(&sandbox.nobody).await, "name")
            .iter()
            .any(|name| name == "comply_test_controller")
    );
}

fn assert_self_contained(root: &Value, value: &Value) {
    if let Some(reference) = value["$ref"].as_str() {
        let target = reference
            .strip_prefix('#')
            .and_then(|pointer| root.pointer(pointer));
        assert!(target.is_some_and(Value::is_object), "{reference}");
        assert_ne!(target, Some(&json!({})), "{reference}");
    }
    let members = value
        .as_object()
        .into_iter()
        .flat_map(|members| members.values());
    members
        .chain(value.as_array().into_iter().flatten())
        .for_each(|inner| assert_self_contained(root, inner));
}

#[tokio::test]
async fn each_input_schema_stands_alone_with_a_plain_root() {
    let served = Served::with(|server| server.mcp().sandbox()).await;
    let tools = tools(&served.nobody).await;
    assert_eq!(tools.len(), adcp_schemas::TASKS.len() + 1);
    for tool in &tools {
        let schema = &tool["inputSchema"];
        assert_eq!(tool.get("outputSchema"), None);
        assert_eq!(schema["type"], "object");
        let plain = ["$schema", "$defs", "type", "properties", "required"];
        assert!(
            schema
                .as_object()
                .unwrap()
                .keys()
                .all(|keyword| plain.contains(&keyword.as_str()))
        );
        assert!(
            schema["properties"]
                .as_object()
                .unwrap()
                .values()
                .all(Value::is_object)
        );
        assert_ne!(schema["properties"], json!({}), "{}", tool["name"]);
        assert_self_contained(schema, schema);
    }
    let schema = |name| &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"];
    // These come from a part of the root, and from one of its forms.
    assert!(schema("get_products")["properties"]["adcp_version"].is_object());
    assert!(schema("verify_brand_claim")["properties"]["claim"].is_object());

    let buy = Schema::compile(schema("create_media_buy").clone()).unwrap();
    buy.validate(&order("1")).unwrap();
    assert!(buy.validate(&json!({})).is_err());
    assert!(
        buy.validate(&with(
            order("1"),
            json!({"brand": {"domain": "not a domain"}})
        ))
        .is_err()
    );
    let tree = Schema::compile(schema("acme_tree").clone()).unwrap();
    let nested = |leaf| json!({"leaf": "Green", "branches": [{"leaf": leaf, "branches": []}]});
    tree.validate(&nested("Brown")).unwrap();
    assert!(tree.validate(&nested("Blue")).is_err());
}

#[tokio::test]
async fn a_result_is_structured_and_repeated_as_text_and_only_a_failure_is_an_error() {
    let served = Served::whole().await;
    for (name, arguments, status, error) in [
        ("get_products", brief("news"), "completed", "no error"),
        ("create_media_buy", order("submit"), "submitted", "no error"),
        (
            "create_media_buy",
            order("ask"),
            "input-required",
            "no error",
        ),
        (
            "get_products",
            brief("refuse"),
            "failed",
            "POLICY_VIOLATION",
        ),
        (
            "get_products",
            json!({"buying_mode": 1}),
            "failed",
            "INVALID_REQUEST",
        ),
    ] {
        let context = json!({"note": "\"quoted\"\n\u{2028}é"});
        let result = &call(
            &served.alice,
            name,
            with(arguments, json!({"context": context})),
        )
        .await["result"];
        let response = &result["structuredContent"];
        assert_eq!(
            (response["status"].as_str(), code(response)),
            (Some(status), error)
        );
        assert_eq!(response["context"], context);
        assert_eq!(result["isError"] == true, status == "failed");
        assert_eq!(result["content"][0]["type"], "text");
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(&serde_json::from_str::<Value>(text).unwrap(), response);
    }
}

#[tokio::test]
async fn a_call_needs_an_id_a_name_and_an_object() {
    let served = Served::whole().await;
    for params in [
        json!({}),
        json!([]),
        json!({"name": "get_products", "arguments": []}),
        json!({"name": 1}),
    ] {
        assert_eq!(
            rpc(&served.alice, MCP, "tools/call", params).await["error"]["code"],
            -32602
        );
    }
    let unanswerable = json!({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "create_media_buy", "arguments": order("1")}});
    assert_eq!(
        post(&served.alice, MCP)
            .body(unanswerable.to_string())
            .send()
            .await
            .unwrap()
            .status(),
        400
    );
    let as_text = served
        .alice
        .bare(Method::POST, MCP)
        .header("content-type", "text/plain")
        .body("{}");
    assert_eq!(as_text.send().await.unwrap().status(), 415);
    assert_eq!(served.runs(), 0);

    let bare = rpc(
        &served.nobody,
        MCP,
        "tools/call",
        json!({"name": "get_adcp_capabilities"}),
    )
    .await;
    assert_eq!(bare["result"]["structuredContent"]["status"], "completed");
}

#[tokio::test]
async fn a_caller_past_its_rate_is_refused_before_dispatch() {
    let mut limits = Limits::default();
    limits.rate_per_caller = Some(1);
    let served = Served::with(|server| server.mcp().limits(limits)).await;
    let send = || answer_to(Via::Mcp.request(&served.alice, "get_adcp_capabilities", "{}"));
    let answers = futures_util::future::join_all((0..100).map(|_| send())).await;
    let error = answers
        .iter()
        .find_map(|answer| answer.get("error"))
        .unwrap();
    assert_eq!(
        (&error["code"], code(&error["data"])),
        (&json!(-32029), "RATE_LIMITED")
    );
    assert_eq!(error["data"]["adcp_error"]["retry_after"], 1);
}
