//! The client over MCP.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use adcp_a2a_runtime::client::{Binding, Client, ClientError, Outcome, Protocol};
use adcp_a2a_runtime::types::Payload;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::mock::{capabilities, poll, status, stream_text};
use crate::other_sellers::{bare, handshake, on_mcp};
use crate::support::{
    Completes, PATIENCE, WHOLESALE, bought, buy, cli, no_products, submitted, wholesale,
};

#[tokio::test]
async fn mcp_is_found_when_asked_for_from_the_endpoint_or_the_base_url() {
    let agent = on_mcp(capabilities(), |call| call.structured(no_products())).await;
    let strict = agent.builder().connect().await.unwrap_err();
    assert!(matches!(strict, ClientError::Card(_)), "{strict}");
    assert!(agent.calls().is_empty());

    for url in [agent.url.clone(), format!("{}/mcp", agent.url)] {
        for builder in [
            Client::builder(&url).any_transport(),
            Client::builder(&url).binding(Binding::Mcp),
        ] {
            let client = builder.connect().await.unwrap();
            assert_eq!(
                (client.protocol(), client.card().name()),
                (Protocol::Mcp, "Toolbox")
            );
            client.call(wholesale()).await.completes();
            assert!(matches!(
                client.a2a_task("t").await,
                Err(ClientError::Usage(_))
            ));
        }
        let ran = cli(&["call", &url, "get_products", "-"], WHOLESALE).await;
        assert_eq!(ran.exits(0).json(), no_products());
        let card = cli(&["card", &url], "").await.exits(0).says("speaks MCP");
        assert!(card.stdout.contains("create_media_buy"), "{card:?}");
    }
    let call = &agent.calls_of("get_products")[0];
    assert_eq!(call.header("mcp-protocol-version"), Some("2025-06-18"));
    assert_eq!(
        call.header("accept"),
        Some("application/json, text/event-stream")
    );
}

#[tokio::test]
async fn a_session_is_kept_renewed_when_the_server_forgets_it_and_ended() {
    let sessions = AtomicUsize::new(0);
    let agent = bare(move |call| {
        if call.method() == "initialize" && call.uri.path() == "/mcp" {
            let id = format!("s{}", sessions.fetch_add(1, SeqCst));
            return ([("mcp-session-id", id)], handshake(call).unwrap()).into_response();
        }
        handshake(call).unwrap_or_else(|| match (call.task(), call.header("mcp-session-id")) {
            ("get_adcp_capabilities", Some("s0")) => call.structured(capabilities()),
            (_, Some("s1")) => call.structured(bought()),
            _ => status(404),
        })
    });
    let agent = agent.start().await;
    let client = agent.any_client().await;
    client.call(buy(100)).await.completes();
    client.close().await;
    let [first, second] = &agent.calls_of("create_media_buy")[..] else {
        panic!("two tries")
    };
    assert_eq!(first.arguments(), second.arguments());
    assert_ne!(first.body["id"], second.body["id"]);
    let last = agent.calls().pop().unwrap();
    assert_eq!(
        (last.header("mcp-session-id"), &last.body),
        (Some("s1"), &Value::Null)
    );
}

#[tokio::test]
async fn an_answer_may_come_as_events_after_progress_and_a_ping() {
    let agent = on_mcp(capabilities(), |call| {
        let token = &call.body["params"]["_meta"]["progressToken"];
        let progress =
            json!({"progressToken": token, "progress": 1, "total": 4, "message": "Matching."});
        let text = json!({"type": "text", "text": no_products().to_string()});
        let events = [
            json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}),
            json!({"jsonrpc": "2.0", "id": "from-server", "method": "ping"}),
            call.frame(json!({"content": [{"type": "text", "text": "Here you are."}, text]})),
        ];
        let events = events.map(|event| format!("event: message\ndata: {event}\n\n"));
        stream_text(format!("id: 0\ndata:\n\n{}", events.concat()))
    });
    let agent = agent.await;
    let client = agent.any_client().await;
    let mut seen = Vec::new();
    let call = client
        .call(wholesale())
        .on_progress(|it| seen.push(it.percentage()));
    assert_eq!(
        call.await.unwrap().completed().unwrap().to_json(),
        no_products()
    );
    assert_eq!(seen, [Some(25.0)]);
    let pong = agent.calls().pop().unwrap().body;
    assert_eq!(
        pong,
        json!({"jsonrpc": "2.0", "id": "from-server", "result": {}})
    );
}

#[tokio::test]
async fn a_buy_is_retried_under_its_key_and_polled_by_the_tool_that_the_seller_has() {
    let orders = AtomicUsize::new(0);
    let agent = on_mcp(capabilities(), move |call| match call.task() {
        "tasks_get" => call.structured(poll("completed", json!({"result": bought()}))),
        _ => match orders.fetch_add(1, SeqCst) {
            0 => stream_text(": closed before the answer\n\n".into()),
            1 => {
                let error =
                    json!({"adcp_error": {"code": "SERVICE_UNAVAILABLE", "message": "Later."}});
                call.answer(json!({"isError": true, "structuredContent": error}))
            }
            _ => call.structured(submitted()),
        },
    });
    let agent = agent.await;
    let outcome = agent.any_client().await.call(buy(100)).await.unwrap();
    assert_eq!(outcome.wait(PATIENCE).await.unwrap().to_json(), bought());
    let [first, _, third] = &agent.calls_of("create_media_buy")[..] else {
        panic!("three tries")
    };
    assert_eq!(first.arguments(), third.arguments());
}

#[tokio::test]
async fn a_question_is_answered_with_the_whole_request() {
    let agent = on_mcp(capabilities(), |call| {
        call.structured(match call.arguments()["packages"][0]["budget"].as_f64() {
            Some(100.0) => bought(),
            _ => json!({"status": "input-required", "reason": "APPROVAL_REQUIRED"}),
        })
    });
    let agent = agent.await;
    let outcome = agent.any_client().await.call(buy(2_000_000)).await.unwrap();
    let Outcome::InputRequired(question) = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!(
        question.details().unwrap().to_json()["reason"],
        "APPROVAL_REQUIRED"
    );
    question.answer(buy(100)).await.completes();
}

#[tokio::test]
async fn a_server_with_only_the_stateless_revision_and_paged_closed_tools_is_called() {
    let agent = bare(|call| {
        let params = &call.body["params"];
        if params["_meta"]["io.modelcontextprotocol/protocolVersion"] != "2026-07-28"
            || call.header("mcp-method") != Some(call.method())
            || call.header("mcp-name") != params["name"].as_str()
        {
            let error =
                json!({"id": call.body["id"], "error": {"code": -32020, "message": "Mismatch."}});
            return (axum::http::StatusCode::BAD_REQUEST, axum::Json(error)).into_response();
        }
        let closed = json!({"type": "object", "properties": {"buying_mode": {}}, "additionalProperties": false});
        match (call.method(), call.task(), params["cursor"].as_str()) {
            ("server/discover", ..) => call.answer(json!({"supportedVersions": ["2026-07-28"]})),
            ("tools/list", _, None) => call.answer(json!({"tools": [], "nextCursor": "2"})),
            ("tools/list", ..) => {
                call.answer(json!({"tools": [{"name": "get_products", "inputSchema": closed}]}))
            }
            (_, "get_products", _) => call.structured(no_products()),
            _ => call.structured(capabilities()),
        }
    });
    let agent = agent.start().await;
    agent.any_client().await.call(wholesale()).await.completes();
    assert_eq!(
        *agent.calls_of("get_products")[0].arguments(),
        json!({"buying_mode": "wholesale"})
    );
}

#[tokio::test]
async fn an_endpoint_that_wants_credentials_says_more_than_the_missing_card() {
    let agent = bare(|call| status(if call.uri.path() == "/mcp" { 401 } else { 404 }));
    let agent = agent.start().await;
    cli(&["call", &agent.url, "get_products", "-"], WHOLESALE)
        .await
        .exits(1)
        .says("--token");
}
