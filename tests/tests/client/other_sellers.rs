//! Scripted sellers without the profile: on MCP, on plain A2A 1.0 and on A2A 0.3.

use adcp_a2a_runtime::client::Client;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::mock::{Mock, Received, Running, result, status};

impl Received {
    /// The task that a call names, on MCP or on A2A.
    pub(crate) fn task(&self) -> &str {
        self.body["params"]["name"].as_str().unwrap_or(self.skill())
    }

    /// The request of a call without the profile.
    pub(crate) fn arguments(&self) -> &Value {
        let on_a2a = &self.message()["parts"][0]["data"]["parameters"];
        self.body["params"].get("arguments").unwrap_or(on_a2a)
    }

    pub(crate) fn frame(&self, result: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": self.body["id"], "result": result})
    }

    pub(crate) fn answer(&self, result: Value) -> Response {
        axum::Json(self.frame(result)).into_response()
    }

    /// A tool's result.
    pub(crate) fn structured(&self, data: Value) -> Response {
        self.answer(json!({"content": [], "structuredContent": data}))
    }
}

impl Running {
    pub(crate) async fn any_client(&self) -> Client {
        self.builder().any_transport().connect().await.unwrap()
    }

    pub(crate) fn calls_of(&self, task: &str) -> Vec<Received> {
        let mut calls = self.calls();
        calls.retain(|call| call.task() == task);
        calls
    }
}

/// MCP's handshake and list of tools, or nothing for any other call.
pub(crate) fn handshake(call: &Received) -> Option<Response> {
    let tools = [
        "get_adcp_capabilities",
        "get_products",
        "create_media_buy",
        "tasks_get",
    ];
    let tools = tools.map(|name| json!({"name": name, "inputSchema": {"type": "object"}}));
    Some(match call.method() {
        _ if call.uri.path() != "/mcp" => status(404),
        "initialize" => call.answer(json!({
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
            "serverInfo": {"name": "Toolbox", "version": "1"},
        })),
        "tools/list" => call.answer(json!({"tools": tools})),
        "tools/call" => return None,
        _ => status(202),
    })
}

/// A server with no card, whose script gets every request.
pub(crate) fn bare(script: impl Fn(&Received) -> Response + Send + Sync + 'static) -> Mock {
    Mock::new(script).with(|mock| (mock.card, mock.capabilities) = (Value::Null, Value::Null))
}

/// A seller that serves MCP alone, at `/mcp`. The script gets the calls of its other tools.
pub(crate) async fn on_mcp(
    capabilities: Value,
    script: impl Fn(&Received) -> Response + Send + Sync + 'static,
) -> Running {
    let serve = move |call: &Received| {
        handshake(call).unwrap_or_else(|| match call.task() {
            "get_adcp_capabilities" => call.structured(capabilities.clone()),
            _ => script(call),
        })
    };
    bare(serve).start().await
}

/// Gives a mock the card of an A2A 1.0 agent without the profile, which names no binding.
pub(crate) fn without_profile(mock: &mut Mock) {
    mock.card["capabilities"] = json!({});
    mock.card["supportedInterfaces"] = json!([{"url": "{url}/a2a", "protocolVersion": "1.0"}]);
}

pub(crate) fn on_0_3(mock: &mut Mock) {
    mock.card = json!({"name": "Old", "url": "{url}/", "protocolVersion": "0.3.0", "skills": []});
}

/// The Task `a2a-1` of A2A 0.3, with no artifact if `data` is null.
pub(crate) fn old_task(state: &str, data: Value) -> Response {
    let mut task =
        json!({"kind": "task", "id": "a2a-1", "contextId": "c", "status": {"state": state}});
    if !data.is_null() {
        task["artifacts"] = json!([{"artifactId": "r", "parts": [{"kind": "data", "data": data}]}]);
    }
    result(task)
}

/// The capabilities of a seller on AdCP 3.0, which can't name its release.
pub(crate) fn capabilities_of_3_0() -> Value {
    let idempotency = json!({"supported": true, "replay_ttl_seconds": 86400});
    json!({"supported_protocols": ["media_buy"], "adcp": {"major_versions": [3], "idempotency": idempotency}})
}

pub(crate) fn product(id: &str, price: f64) -> Value {
    json!({
        "product_id": id, "name": id, "description": "Sports video.", "delivery_type": "guaranteed",
        "publisher_properties": [{"publisher_domain": "news.example", "selection_type": "all"}],
        "format_ids": [{"agent_url": "https://formats.example", "id": "video_30s"}],
        "pricing_options": [{"pricing_option_id": "cpm", "pricing_model": "cpm", "currency": "USD", "fixed_price": price}],
        "reporting_capabilities": {
            "available_reporting_frequencies": ["daily"], "expected_delay_minutes": 60, "timezone": "UTC",
            "supports_webhooks": false, "available_metrics": ["impressions"], "date_range_support": "date_range",
        },
    })
}

pub(crate) fn priceless(id: &str) -> Value {
    let mut product = product(id, 1.0);
    product["pricing_options"] = json!([]);
    product
}

pub(crate) fn offering(products: impl Into<Value>) -> Value {
    json!({"status": "completed", "cache_scope": "public", "products": products.into()})
}

pub(crate) fn product_ids(response: &Value) -> Vec<&str> {
    let products = response["products"].as_array().unwrap().iter();
    products
        .map(|it| it["product_id"].as_str().unwrap())
        .collect()
}
