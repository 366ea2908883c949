//! Webhooks that were registered over A2A 0.3 or MCP.

use adcp_a2a_runtime::types::tasks::GetProducts;
use adcp_a2a_runtime::{OpenTask, Webhook, WebhookSender, Webhooks};
use adcp_a2a_tests::agent::{json_of, rpc_body};
use axum::http::Method;
use axum::routing::post;
use serde_json::{Value, json};

use crate::agent::{Seller, later, memory, products};
use crate::hook::Hook;
use crate::receiving::{Post, receiver};
use crate::signing::new_key;

/// The task's id, and the body of its webhook.
async fn webhook_over(path: &str, operation_id: Option<&str>) -> (String, Value) {
    let hook = Hook::accepting().await;
    let seller = Seller::start(memory().await, |server| {
        server
            .webhooks(Webhooks::new().allow_loopback())
            .a2a_0_3()
            .mcp()
    })
    .await;
    let mut input = later(json!({"url": hook.url}));
    if let Some(id) = operation_id {
        input["push_notification_config"]["operation_id"] = id.into();
    }
    let (body, pointer) = if path == "/mcp" {
        let call = json!({"name": "get_products", "arguments": input});
        (
            rpc_body("tools/call", call),
            "/result/structuredContent/task_id",
        )
    } else {
        let parts = json!([{"data": {"skill": "get_products", "parameters": input}}]);
        let send = json!({"message": {"messageId": "m-1", "role": "user", "parts": parts}});
        (
            rpc_body("message/send", send),
            "/result/artifacts/0/parts/0/data/task_id",
        )
    };
    let response = seller
        .acme
        .bare(Method::POST, path)
        .body(body)
        .send()
        .await
        .unwrap();
    let answer = json_of(response).await;
    let task_id = answer.pointer(pointer).and_then(Value::as_str).unwrap();
    let task = OpenTask::<GetProducts>::find(&seller.database, task_id)
        .await
        .unwrap();
    task.complete(products(json!({}))).await.unwrap();
    (task_id.to_owned(), hook.request(0).await.json())
}

#[tokio::test]
async fn the_body_has_the_shape_of_its_transport_and_our_receiver_reads_each() {
    let (key, keys) = new_key();
    let handler = post(async |webhook: Webhook<GetProducts>| webhook.operation_id);
    let url = receiver(
        &memory().await,
        [WebhookSender::signed("seller", keys)],
        handler,
    )
    .await;
    for (path, operation_id, kind) in [
        ("/mcp", None, None),
        ("/mcp", Some("op-1"), None),
        ("/compat", None, Some("task")),
        ("/compat", Some("op-1"), None),
    ] {
        let (task_id, body) = webhook_over(path, operation_id).await;
        let shape = (body["operation_id"].as_str(), body["kind"].as_str());
        assert_eq!(shape, (operation_id, kind), "{body}");
        let expected = operation_id.map_or(task_id, str::to_owned);
        assert_eq!(
            Post::new(body).signed(&key).send(&url).await,
            (200, expected)
        );
    }
}
