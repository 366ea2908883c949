//! Everything that is checked before a skill is chosen.

use adcp_a2a_tests::agent::{A2a, json_of, message, rpc_body};
use adcp_a2a_wire::{Method as A2aMethod, PROFILE_URI};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{brief, serve};
use crate::wire::{assert_error, exchange};

fn products() -> String {
    rpc_body("SendMessage", message("get_products", brief("plain")))
}

#[tokio::test]
async fn a_broken_request_gets_a_json_rpc_error_with_what_id_it_has() {
    let agent = serve();
    let cases: [(&[u8], i64, Value); 13] = [
        (br#"{"jsonrpc":"2.0","id":"#, -32700, Value::Null),
        (b"", -32700, Value::Null),
        (b"\xff\xfe{\0}\0", -32700, Value::Null),
        (
            br#"{"jsonrpc":"2.0","id":1,"method":"GetTask"} x"#,
            -32700,
            Value::Null,
        ),
        (
            br#"[{"jsonrpc":"2.0","id":1,"method":"GetTask"}]"#,
            -32600,
            Value::Null,
        ),
        (br#"["2.0",1,"ListTasks",{}]"#, -32600, Value::Null),
        (
            br#"{"jsonrpc":"1.0","id":"a","method":"GetTask"}"#,
            -32600,
            json!("a"),
        ),
        (
            br#"{"jsonrpc":"2.0","id":{},"method":"GetTask"}"#,
            -32600,
            Value::Null,
        ),
        (br#"{"jsonrpc":"2.0","id":2,"method":7}"#, -32600, json!(2)),
        (
            br#"{"jsonrpc":"2.0","method":"ListTasks"}"#,
            -32600,
            Value::Null,
        ),
        (
            br#"{"jsonrpc":"2.0","id":3,"method":"message/send"}"#,
            -32601,
            json!(3),
        ),
        (
            br#"{"jsonrpc":"2.0","id":4,"method":"GetTask","params":["x"]}"#,
            -32602,
            json!(4),
        ),
        (
            br#"{"jsonrpc":"2.0","id":5,"method":"GetTask"}"#,
            -32602,
            json!(5),
        ),
    ];
    for (body, code, id) in cases {
        let (status, response) =
            exchange(agent.alice.request(Method::POST, "/a2a/jsonrpc").body(body)).await;
        assert_error(&response, code);
        assert_eq!((status, response.get("id")), (200, Some(&id)));
        assert!(response["error"]["data"][0]["@type"].is_string());
    }
    let (status, response) = exchange(
        agent
            .alice
            .request(Method::POST, "/a2a/rest/message:send")
            .body("{"),
    )
    .await;
    assert_eq!(
        (status, &response["error"]["status"]),
        (400, &json!("INVALID_ARGUMENT"))
    );
}

#[tokio::test]
async fn only_version_1_0_is_served_and_the_header_beats_the_query() {
    let agent = serve();
    let cases = [
        (Some("7.0"), "", false),
        (Some("0.3"), "?A2A-Version=1.0", false),
        (Some("1.1"), "", false),
        (Some(""), "", false),
        (None, "", false),
        (Some("1.0.1"), "", true),
        (Some("1.0"), "?A2A-Version=7.0", true),
        (None, "?A2A-Version=1.0", true),
    ];
    for (header, query, is_served) in cases {
        let request = agent
            .alice
            .bare(Method::POST, &format!("/a2a/jsonrpc{query}"));
        let request = header.iter().fold(request, |request, version| {
            request.header("A2A-Version", *version)
        });
        let (_, response) = exchange(
            request
                .header("A2A-Extensions", PROFILE_URI)
                .body(products()),
        )
        .await;
        assert_eq!(
            response["error"]["code"].as_i64(),
            (!is_served).then_some(-32009),
            "{header:?} {query}"
        );
    }
    assert_eq!(agent.probe.runs(), 3);
}

#[tokio::test]
async fn the_profile_is_found_among_other_extensions_and_echoed_alone() {
    let agent = serve();
    let one_line = format!("https://other.example/x , {PROFILE_URI}");
    for lines in [
        vec![one_line.as_str()],
        vec!["https://other.example/x", PROFILE_URI],
    ] {
        let request = agent
            .alice
            .bare(Method::POST, "/a2a/jsonrpc")
            .header("a2a-version", "1.0");
        let request = lines.iter().fold(request, |request, line| {
            request.header("a2a-extensions", *line)
        });
        let response = request.body(products()).send().await.unwrap();
        assert_eq!(response.headers()["a2a-extensions"], PROFILE_URI);
        assert!(json_of(response).await["result"]["task"].is_object());
    }
}

#[tokio::test]
async fn every_method_needs_this_very_version_of_the_profile() {
    let agent = serve();
    for method in A2aMethod::ALL {
        let request = agent
            .alice
            .bare(Method::POST, "/a2a/jsonrpc")
            .header("a2a-version", "1.0");
        let request = request.header("a2a-extensions", PROFILE_URI.replace("v3", "v4"));
        let response = request
            .body(rpc_body(method.as_str(), json!({})))
            .send()
            .await
            .unwrap();
        assert!(!response.headers().contains_key("a2a-extensions"));
        assert_error(&json_of(response).await, -32008);
    }
}

#[tokio::test]
async fn a_final_slash_a_tenant_and_a_byte_order_mark_change_nothing() {
    let agent = serve();
    let params = message("get_products", brief("plain")).to_string();
    for (path, body) in [
        ("/a2a/jsonrpc/", products()),
        ("/a2a/jsonrpc", format!("\u{feff}{}\r\n", products())),
        ("/a2a/rest/message:send/", params.clone()),
        ("/a2a/rest/message%3Asend", params.clone()),
        ("/a2a/rest/acme/message:send", params),
    ] {
        let (status, response) = exchange(agent.alice.request(Method::POST, path).body(body)).await;
        assert_eq!((status, response.get("error")), (200, None), "{path}");
    }
    assert_eq!(agent.probe.runs(), 5);
}

#[tokio::test]
async fn protojson_is_read_in_all_its_spellings() {
    let agent = serve();
    let parts = json!([{"text": "ignore the input", "media_type": "text/plain"}, {"data": {"skill": "get_products", "input": brief("who")}}]);
    let params = json!({
        "message": {"message_id": "m", "role": 1, "context_id": "mine", "task_id": null, "parts": parts, "later": 1},
        "configuration": {"history_length": "0", "return_immediately": null},
    });
    let task = &agent.alice.rpc("SendMessage", params).await["result"]["task"];
    assert_eq!(task["contextId"], "mine");
    assert_eq!(
        task["artifacts"][0]["parts"][0]["data"]["ext"]["input"],
        brief("who")
    );
}

#[tokio::test]
async fn shape_comes_before_credentials_and_credentials_before_the_skill() {
    let agent = serve();
    let stranger = A2a::new(&agent.url, None);
    assert_error(
        &stranger.rpc("SendMessage", json!({"message": {}})).await,
        -32602,
    );
    assert_error(
        &stranger
            .rpc("SendMessage", message("get_rich", json!({})))
            .await,
        -32028,
    );
    assert_error(
        &agent
            .alice
            .rpc("SendMessage", message("get_rich", json!({})))
            .await,
        -32602,
    );
}

#[tokio::test]
async fn a_bad_parameter_is_named_and_not_quoted() {
    let agent = serve();
    let mut params = message("get_products", brief("plain"));
    params["message"]["parts"] = "hunter2".into();
    let response = agent.alice.rpc("SendMessage", params).await;
    assert_eq!(
        response["error"]["data"][1]["fieldViolations"][0]["field"],
        "message.parts"
    );
    assert!(!response.to_string().contains("hunter2"));
}

#[tokio::test]
async fn other_media_types_and_routes_get_a2a_errors() {
    let agent = serve();
    let form = agent
        .alice
        .bare(Method::POST, "/a2a/jsonrpc")
        .header("content-type", "text/plain");
    assert_error(&exchange(form.body(products())).await.1, -32005);
    for (method, path, status) in [
        (Method::GET, "/a2a/jsonrpc", 405),
        (Method::GET, "/a2a/rest/nothing", 404),
        (Method::PUT, "/a2a/rest/tasks/1", 404),
        (Method::GET, "/a2a/rest", 404),
    ] {
        assert_eq!(
            exchange(agent.alice.request(method, path)).await.0,
            status,
            "{path}"
        );
    }
}
