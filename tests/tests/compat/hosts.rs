//! What LLM hosts need of MCP: a short list that each of them takes, and the stateless revision.

use adcp_a2a_runtime::Server;
use adcp_a2a_tests::agent::{Process, json_of, rpc_body};
use serde_json::{Value, json};

use crate::mcp::tools;
use crate::stage::{Served, Stage, brief, order, pinned, products, with};
use crate::wire::{MCP, Via, code, post};

/// Gemini's subset, which is the smallest.
const KEYWORDS: [&str; 15] = [
    "anyOf",
    "description",
    "enum",
    "format",
    "items",
    "maxItems",
    "maxLength",
    "maximum",
    "minItems",
    "minLength",
    "minimum",
    "pattern",
    "properties",
    "required",
    "type",
];

fn is_plain_name(name: &str, marks: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn assert_portable(schema: &Value, path: &str, depth: usize) {
    for keyword in schema.as_object().unwrap().keys() {
        assert!(KEYWORDS.contains(&keyword.as_str()), "{path} has {keyword}");
    }
    let kind = &schema["type"];
    assert_ne!(
        kind.is_string(),
        schema["anyOf"].is_array(),
        "{path} needs one type"
    );
    assert_eq!(
        kind == "array",
        schema["items"].is_object(),
        "{path} needs items"
    );
    assert!(
        items(&schema["enum"]).all(|value| value.is_string() && kind == "string"),
        "{path}"
    );
    assert!(
        schema
            .get("format")
            .is_none_or(|format| format == "date-time"),
        "{path}"
    );
    assert!(
        schema["description"]
            .as_str()
            .is_none_or(|it| it.len() <= 1024),
        "{path}"
    );
    let pattern = schema["pattern"].as_str().unwrap_or_default();
    assert!(
        !["(?=", "(?!", "(?<"].iter().any(|it| pattern.contains(it)),
        "{path}"
    );
    for name in items(&schema["required"]) {
        assert!(
            schema["properties"].get(name.as_str().unwrap()).is_some(),
            "{path} lacks {name}"
        );
    }
    for (name, member) in schema["properties"].as_object().into_iter().flatten() {
        assert!(is_plain_name(name, "_.-") && depth <= 5, "{path}/{name}");
        assert_portable(member, &format!("{path}/{name}"), depth + 1);
    }
    for inner in items(&schema["anyOf"]).chain(schema.get("items")) {
        assert_portable(inner, path, depth);
    }
}

fn assert_usable(tools: &[Value]) {
    assert!(tools.len() <= 128);
    let mut unexplained = Vec::new();
    for tool in tools {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!(is_plain_name(name, "_-") && tool["annotations"]["readOnlyHint"].is_boolean());
        assert!(
            (1..=1024).contains(&tool["description"].as_str().unwrap().len()),
            "{name}"
        );
        assert_eq!(schema["type"], "object");
        assert_portable(schema, name, 1);
        for (argument, schema) in schema["properties"].as_object().unwrap() {
            if adcp_schemas::task(name).is_some() && !schema["description"].is_string() {
                unexplained.push(format!("{name}/{argument}"));
            }
        }
    }
    assert_eq!(unexplained, [""; 0]);
}

fn schema_of<'a>(tools: &'a [Value], name: &str) -> &'a Value {
    &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"]
}

#[tokio::test]
async fn the_example_sellers_list_is_short_and_says_how_to_buy() {
    let seller = Process::seller(&["--token", "acme=buyer-token-0123456789"]);
    let tools = tools(&seller.caller("buyer-token-0123456789")).await;
    let bytes = json!(tools).to_string().len();
    println!("{} tools in {bytes} bytes", tools.len());
    assert!(bytes < 100_000);
    assert_usable(&tools);
    let buy = &schema_of(&tools, "create_media_buy")["properties"];
    assert!(
        buy["account"].to_string().contains("account_id"),
        "{}",
        buy["account"]
    );
    for member in ["product_id", "pricing_option_id", "budget"] {
        let member = &buy["packages"]["items"]["properties"][member];
        assert!(member["description"].is_string(), "{}", buy["packages"]);
    }
}

#[tokio::test]
async fn the_tool_of_every_task_suits_the_strictest_host() {
    let served = Served::with(|server| server.mcp().sandbox()).await;
    assert_usable(&tools(&served.nobody).await);
}

#[tokio::test]
async fn an_operator_lists_fewer_tools_or_whole_schemas() {
    let few = |server: Server<Stage>| server.mcp().mcp_tools(["create_media_buy"]);
    let served = Served::with(|server| few(server).mcp_full_schemas()).await;
    let [tool] = &tools(&served.nobody).await[..] else {
        panic!("one tool")
    };
    assert!(tool["inputSchema"]["$defs"].is_object());
    assert!(tool["inputSchema"]["properties"]["packages"]["description"].is_string());
    served.answer(products(json!([])));
    assert_eq!(
        code(
            &Via::Mcp
                .call(&served.alice, "get_products", brief("news"))
                .await
        ),
        "no error"
    );

    let server = Server::new(Stage::default())
        .database("sqlite::memory:")
        .mcp();
    let error = server
        .mcp_tools(["get_prodcuts"])
        .router()
        .await
        .unwrap_err();
    assert!(error.to_string().contains("get_prodcuts"), "{error}");
}

#[tokio::test]
async fn json_that_a_host_sends_as_text_is_read_and_checked_like_any() {
    let served = Served::whole().await;
    let plain = with(
        order(r#"{"a":1}"#),
        json!({"paused": true, "context": {"n": 1}}),
    );
    let mut quoted = plain.clone();
    for name in ["account", "packages", "paused", "context"] {
        quoted[name] = json!(plain[name].to_string());
    }
    Via::Mcp
        .call(&served.alice, "create_media_buy", quoted.clone())
        .await;
    assert_eq!(served.last_seen().1, plain);
    let refused = Via::Profile
        .call(&served.alice, "create_media_buy", quoted)
        .await;
    assert_eq!(code(&refused), "INVALID_REQUEST");

    let lacking = with(order("1"), json!({"packages": r#"[{"product_id":"p"}]"#}));
    let refused = Via::Mcp
        .call(&served.alice, "create_media_buy", lacking)
        .await;
    assert_eq!(
        refused["adcp_error"]["field"],
        "packages[0].pricing_option_id"
    );
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    for (text, words) in [
        (r#"{"account_id":"a","account_id":"b"}"#, "given twice"),
        (&deep, "nested"),
    ] {
        let input = with(order("1"), json!({"account": text})).to_string();
        let answer = Via::Mcp
            .request(&served.alice, "create_media_buy", &input)
            .send()
            .await;
        let error = &json_of(answer.unwrap()).await["error"];
        assert!(
            error["message"].as_str().unwrap().contains(words),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_brief_needs_no_buying_mode_from_an_older_buyer_that_pins_nothing() {
    let served = Served::whole().await;
    let request = json!({"brief": "Sports video"});
    for via in Via::OLDER {
        served.answer(products(json!([])));
        assert_eq!(
            code(
                &via.call(&served.alice, "get_products", request.clone())
                    .await
            ),
            "no error"
        );
        assert_eq!(served.last_seen().1["buying_mode"], "brief");
        let refused = via
            .call(
                &served.alice,
                "get_products",
                pinned(request.clone(), "3.2"),
            )
            .await;
        assert_eq!(code(&refused), "INVALID_REQUEST");
    }
    assert_eq!(
        code(
            &Via::Profile
                .call(&served.alice, "get_products", request)
                .await
        ),
        "INVALID_REQUEST"
    );
}

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// Sends a request with the headers for its revision, its method and its tool.
async fn stateless(served: &Served, headers: [&str; 3], method: &str, meta: Value) -> (u16, Value) {
    let names = ["mcp-protocol-version", "mcp-method", "mcp-name"];
    let headers = names
        .into_iter()
        .zip(headers)
        .filter(|(_, value)| !value.is_empty());
    let request = headers.fold(post(&served.alice, MCP), |it, (name, value)| {
        it.header(name, value)
    });
    let params = json!({"name": "get_adcp_capabilities", "_meta": meta});
    let response = request.body(rpc_body(method, params)).send().await.unwrap();
    (response.status().as_u16(), json_of(response).await)
}

#[tokio::test]
async fn the_stateless_revision_is_served_by_its_own_rules() {
    const NOW: &str = "2026-07-28";
    const CALL: &str = "tools/call";
    const TOOL: &str = "get_adcp_capabilities";
    let served = Served::with(|server| server.mcp().mcp_tools([TOOL])).await;
    let meta = || json!({VERSION: NOW, CAPABILITIES: {}});
    let answered = [
        ("server/discover", "", "/supportedVersions/0", json!(NOW)),
        ("tools/list", "", "/tools/0/name", json!(TOOL)),
        ("tools/list", "", "/cacheScope", json!("public")),
        (CALL, TOOL, "/structuredContent/status", json!("completed")),
        (
            CALL,
            "=?base64?Z2V0X2FkY3BfY2FwYWJpbGl0aWVz?=",
            "/content/0/type",
            json!("text"),
        ),
    ];
    for (method, name, pointer, expected) in answered {
        let (status, answer) = stateless(&served, [NOW, method, name], method, meta()).await;
        let result = &answer["result"];
        assert_eq!(
            (status, result.pointer(pointer)),
            (200, Some(&expected)),
            "{answer}"
        );
        assert_eq!(result["resultType"], "complete");
        assert_eq!(
            result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"],
            "Stage"
        );
        assert_eq!(result["ttlMs"].is_u64(), method != CALL);
    }
    let later = json!({VERSION: "2099-01-01", CAPABILITIES: {}});
    let refused = [
        (["", CALL, TOOL], CALL, meta(), 400, -32020),
        (["2025-11-25", CALL, TOOL], CALL, meta(), 400, -32020),
        ([NOW, "", TOOL], CALL, meta(), 400, -32020),
        ([NOW, "tools/list", TOOL], CALL, meta(), 400, -32020),
        ([NOW, CALL, "get_products"], CALL, meta(), 400, -32020),
        ([NOW, CALL, TOOL], CALL, json!({}), 400, -32602),
        ([NOW, CALL, TOOL], CALL, json!({VERSION: NOW}), 400, -32602),
        (["2099-01-01", CALL, TOOL], CALL, later, 400, -32022),
        ([NOW, "ping", ""], "ping", meta(), 404, -32601),
    ];
    for (headers, method, meta, status, code) in refused {
        let (found, answer) = stateless(&served, headers, method, meta).await;
        assert_eq!(
            (found, &answer["error"]["code"]),
            (status, &json!(code)),
            "{headers:?}"
        );
        assert_eq!(
            answer["error"]["data"]["supported"][0] == NOW,
            code == -32022
        );
    }
}
