//! The A2A 0.3 interface.

use adcp_a2a_tests::agent::{A2a, data, json_of, rpc_body};
use adcp_a2a_wire::PROFILE_URI;
use reqwest::Method;
use serde_json::{Value, json};

use crate::stage::{Served, brief, order, with};
use crate::wire::{COMPAT, Via, answer_to, code, message, post, rpc};

const CARDS: [&str; 3] = [
    "/.well-known/agent.json",
    "/compat/.well-known/agent.json",
    "/compat/.well-known/agent-card.json",
];

async fn send(caller: &A2a, params: Value) -> Value {
    rpc(caller, COMPAT, "message/send", params).await
}

async fn stream(caller: &A2a, params: Value) -> Vec<Value> {
    let response = post(caller, COMPAT)
        .body(rpc_body("message/stream", params))
        .send()
        .await
        .unwrap();
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let text = response.text().await.unwrap();
    let events = text.lines().filter_map(|line| line.strip_prefix("data: "));
    events
        .map(|event| serde_json::from_str::<Value>(event).unwrap()["result"].take())
        .collect()
}

#[tokio::test]
async fn the_card_is_in_the_older_shape_with_the_same_skills() {
    let served = Served::whole().await;
    let current = answer_to(
        served
            .nobody
            .bare(Method::GET, "/.well-known/agent-card.json"),
    )
    .await;
    for path in CARDS {
        let response = served.nobody.bare(Method::GET, path).send().await.unwrap();
        let tag = response.headers()["etag"].clone();
        let expected = json!({
            "protocolVersion": "0.3.0",
            "url": format!("{}/compat", served.url),
            "preferredTransport": "JSONRPC",
            "name": "Stage",
            "description": current["description"],
            "version": current["version"],
            "capabilities": {"streaming": true, "pushNotifications": false},
            "defaultInputModes": ["application/json"],
            "defaultOutputModes": ["application/json"],
            "securitySchemes": {"bearerAuth": {"type": "http", "scheme": "bearer"}},
            "security": [{"bearerAuth": []}],
            "skills": current["skills"],
        });
        assert_eq!(json_of(response).await, expected);
        let again = served
            .nobody
            .bare(Method::GET, path)
            .header("if-none-match", tag);
        assert_eq!(again.send().await.unwrap().status(), 304);
    }
    assert!(!current.to_string().contains("/compat"));
}

#[tokio::test]
async fn the_card_names_the_public_address_and_believes_no_untrusted_proxy() {
    let url = async |served: &Served, path| {
        let request = served
            .nobody
            .bare(Method::GET, path)
            .header("x-forwarded-proto", "https");
        answer_to(request.header("x-forwarded-host", "proxy.example")).await["url"].take()
    };
    let public =
        Served::with(|server| server.a2a_0_3().public_url("https://ads.example/sales/")).await;
    let trusting = Served::with(|server| server.a2a_0_3().trust_forwarded_headers()).await;
    let plain = Served::whole().await;
    for path in CARDS {
        assert_eq!(url(&public, path).await, "https://ads.example/sales/compat");
        assert_eq!(url(&trusting, path).await, "https://proxy.example/compat");
        assert_eq!(url(&plain, path).await, format!("{}/compat", plain.url));
    }
}

#[tokio::test]
async fn a_send_gives_a_task_in_the_older_shape_whichever_name_the_input_has() {
    let served = Served::whole().await;
    for name in ["parameters", "input"] {
        let mut params = message("", json!({}));
        params["message"]["contextId"] = "talk \"1\"".into();
        params["message"]["parts"] = json!([
            {"kind": "text", "text": "ignore the data"},
            {"kind": "data", "data": {"skill": "get_products", name: brief("news")}},
        ]);
        let task = send(&served.alice, params).await["result"].take();
        let response = json!({"status": "completed", "adcp_version": "3.2", "cache_scope": "public", "products": []});
        let expected = json!({
            "kind": "task",
            "id": task["id"].as_str().unwrap(),
            "contextId": "talk \"1\"",
            "status": {"state": "completed", "timestamp": task["status"]["timestamp"].as_str().unwrap()},
            "artifacts": [{"artifactId": "adcp-result", "parts": [{"kind": "data", "data": response}]}],
        });
        assert_eq!(task, expected);
        assert_eq!(served.last_seen().1, brief("news"));
        assert_eq!(
            rpc(
                &served.alice,
                COMPAT,
                "tasks/get",
                json!({"id": task["id"]})
            )
            .await["result"],
            task
        );
    }
}

#[tokio::test]
async fn a_failure_is_a_failed_task() {
    let served = Served::whole().await;
    for (input, expected) in [
        (brief("refuse"), "POLICY_VIOLATION"),
        (json!({"buying_mode": 1}), "INVALID_REQUEST"),
    ] {
        let task = &send(&served.alice, message("get_products", input)).await["result"];
        assert_eq!(task["status"]["state"], "failed");
        assert_eq!(code(data(task)), expected);
    }
}

#[tokio::test]
async fn only_this_interface_repeats_a_submitted_handle_in_metadata() {
    let served = Served::whole().await;
    let request = order("submit");
    // The second is a replay.
    for _ in 0..2 {
        let task =
            &send(&served.alice, message("create_media_buy", request.clone())).await["result"];
        assert_eq!(task["status"]["state"], "completed");
        assert_eq!(data(task)["status"], "submitted");
        let handle = data(task)["task_id"].as_str().unwrap();
        assert_eq!(
            task["artifacts"][0]["metadata"],
            json!({"adcp_task_id": handle})
        );

        let id = json!({"id": task["id"]});
        assert_eq!(
            &rpc(&served.alice, COMPAT, "tasks/get", id.clone()).await["result"],
            task
        );
        let current = served.alice.rpc("GetTask", id).await;
        assert_eq!(data(&current["result"])["task_id"], handle);
        assert!(!current.to_string().contains("adcp_task_id"));

        let poll = &send(
            &served.alice,
            message("tasks/get", json!({"task_id": handle})),
        )
        .await["result"];
        assert_eq!(data(poll)["status"], "submitted");
        assert_eq!(poll["artifacts"][0].get("metadata"), None);
    }
    let events = stream(&served.alice, message("create_media_buy", order("submit"))).await;
    let artifact = &events[1]["artifact"];
    assert_eq!(
        artifact["metadata"]["adcp_task_id"],
        artifact["parts"][0]["data"]["task_id"].as_str().unwrap()
    );
}

#[tokio::test]
async fn a_stream_has_the_task_its_progress_its_artifact_and_a_final_status() {
    let served = Served::whole().await;
    let events = stream(&served.alice, message("get_products", brief("step"))).await;
    let outline: Vec<_> = events
        .iter()
        .map(|it| json!([it["kind"], it["status"]["state"], it["final"]]))
        .collect();
    let expected = json!([
        ["task", "working", null],
        ["status-update", "working", false],
        ["artifact-update", null, null],
        ["status-update", "completed", true],
    ]);
    assert_eq!(json!(outline), expected);
    let progress = &events[1]["status"]["message"];
    assert_eq!(
        (&progress["kind"], &progress["role"]),
        (&json!("message"), &json!("agent"))
    );
    assert_eq!(
        progress["parts"],
        json!([{"kind": "data", "data": {"step_number": 1}}])
    );
    assert_eq!(events[2]["lastChunk"], true);
    assert_eq!(
        events[2]["artifact"]["parts"][0]["data"]["products"],
        json!([])
    );
    assert!(
        events[1..]
            .iter()
            .all(|event| event["taskId"] == events[0]["id"])
    );
}

#[tokio::test]
async fn a_task_that_asks_for_input_ends_its_stream_and_can_be_continued_once() {
    let served = Served::whole().await;
    let paused = stream(&served.alice, message("create_media_buy", order("ask")))
        .await
        .pop()
        .unwrap();
    assert_eq!(
        (&paused["status"]["state"], &paused["final"]),
        (&json!("input-required"), &json!(true))
    );
    assert_eq!(data(&paused)["reason"], "APPROVAL_REQUIRED");

    let mut params = message("create_media_buy", order("approved"));
    params["message"]["taskId"] = paused["taskId"].clone();
    let task = &send(&served.alice, params.clone()).await["result"];
    assert_eq!(
        (&task["id"], &task["status"]["state"]),
        (&paused["taskId"], &json!("completed"))
    );
    assert_eq!(send(&served.alice, params).await["error"]["code"], -32004);
}

#[tokio::test]
async fn only_its_caller_reads_follows_and_cancels_a_running_task() {
    let served = Served::whole().await;
    let params = with(
        message("get_products", brief("hold")),
        json!({"configuration": {"blocking": false}}),
    );
    let task = &send(&served.alice, params).await["result"];
    assert_eq!(task["status"]["state"], "working");
    let id = json!({"id": task["id"]});
    for method in ["tasks/get", "tasks/cancel", "tasks/resubscribe"] {
        let unknown = rpc(&served.bob, COMPAT, method, json!({"id": "none"})).await;
        assert_eq!(unknown["error"]["code"], -32001);
        assert_eq!(rpc(&served.bob, COMPAT, method, id.clone()).await, unknown);
        assert_eq!(
            rpc(&served.nobody, COMPAT, method, id.clone()).await["error"]["code"],
            -32028
        );
    }
    let following = post(&served.alice, COMPAT)
        .body(rpc_body("tasks/resubscribe", id.clone()))
        .send()
        .await
        .unwrap();
    let cancelled = rpc(&served.alice, COMPAT, "tasks/cancel", id.clone()).await;
    assert_eq!(cancelled["result"]["status"]["state"], "canceled");
    assert!(following.text().await.unwrap().contains(r#""final":true"#));
    assert_eq!(
        rpc(&served.alice, COMPAT, "tasks/cancel", id).await["error"]["code"],
        -32002
    );
}

#[tokio::test]
async fn a_misshapen_message_is_refused_and_runs_nothing() {
    let served = Served::whole().await;
    let input = brief("news");
    let part = |data: Value| json!({"kind": "data", "data": data});
    let good = part(json!({"skill": "get_products", "parameters": input}));
    let text = json!({"kind": "text", "text": "get_products"});
    let many: Vec<_> = std::iter::repeat_n(&text, 16).chain([&good]).collect();
    for (change, expected) in [
        (json!({"parts": []}), -32602),
        (json!({"parts": [text]}), -32602),
        (json!({"parts": many}), -32602),
        (json!({"parts": [good, good]}), -32602),
        (json!({"parts": [good, {"kind": "data"}]}), -32602),
        (
            json!({"parts": [good, {"kind": "file", "file": {"bytes": "AA=="}}]}),
            -32005,
        ),
        (
            json!({"parts": [part(json!(["get_products", input]))]}),
            -32602,
        ),
        (
            json!({"parts": [part(json!({"skill": "get_products"}))]}),
            -32602,
        ),
        (
            json!({"parts": [part(json!({"skill": "get_products", "parameters": []}))]}),
            -32602,
        ),
        (
            json!({"parts": [part(json!({"skill": "get_products", "parameters": input, "input": input}))]}),
            -32602,
        ),
        (
            json!({"parts": [part(json!({"skill": "get_products", "parameters": input, "brief": "b"}))]}),
            -32602,
        ),
        (
            json!({"parts": [part(json!({"skill": "get_product", "parameters": input}))]}),
            -32602,
        ),
        (json!({"role": "agent"}), -32602),
        (json!({"messageId": ""}), -32602),
        (json!({"taskId": "none"}), -32001),
    ] {
        let sent = with(
            json!({"messageId": "m", "role": "user", "parts": [good]}),
            change.clone(),
        );
        assert_eq!(
            send(&served.alice, json!({"message": sent})).await["error"]["code"],
            expected,
            "{change}"
        );
    }
    assert_eq!(served.runs(), 0);
}

#[tokio::test]
async fn what_the_card_does_not_claim_is_refused() {
    let served = Served::whole().await;
    for (method, expected) in [
        ("SendMessage", -32601),
        ("tasks/pushNotificationConfig/set", -32003),
        ("agent/getAuthenticatedExtendedCard", -32007),
    ] {
        assert_eq!(
            rpc(&served.alice, COMPAT, method, json!({})).await["error"]["code"],
            expected
        );
    }
    for (version, expected) in [
        ("0.3", None),
        ("0.3.0", None),
        ("1.0", Some(-32009)),
        ("7.0", Some(-32009)),
    ] {
        let request = Via::Compat.request(&served.alice, "get_adcp_capabilities", "{}");
        assert_eq!(
            answer_to(request.header("a2a-version", version)).await["error"]["code"].as_i64(),
            expected
        );
    }
    assert_eq!(served.runs(), 2);
}

#[tokio::test]
async fn the_profile_is_echoed_alone_under_either_name_of_the_header() {
    let served = Served::whole().await;
    let request = || Via::Compat.request(&served.alice, "get_adcp_capabilities", "{}");
    let other = "https://other.example/x";
    for name in ["x-a2a-extensions", "a2a-extensions"] {
        let one_line = request().header(name, format!("{other}, {PROFILE_URI}"));
        for request in [
            one_line,
            request().header(name, other).header(name, PROFILE_URI),
        ] {
            let response = request.send().await.unwrap();
            assert_eq!(
                Vec::from_iter(response.headers().get_all(name)),
                [PROFILE_URI]
            );
            assert_eq!(
                json_of(response).await["result"]["status"]["state"],
                "completed"
            );
        }
        assert!(
            !request()
                .header(name, other)
                .send()
                .await
                .unwrap()
                .headers()
                .contains_key(name)
        );
    }
}

#[tokio::test]
async fn a_push_config_beside_the_message_is_the_adcp_webhook() {
    let served = Served::whole().await;
    let configured = |params, config| {
        with(
            params,
            json!({"configuration": {"pushNotificationConfig": config}}),
        )
    };
    let config = json!({"id": "1", "url": "https://buyer.example/hook", "token": null});
    let task = &send(
        &served.alice,
        configured(message("get_products", brief("news")), &config),
    )
    .await["result"];
    assert_eq!(task["status"]["state"], "completed", "{task}");
    assert_eq!(
        served.last_seen().1["push_notification_config"],
        json!({"url": "https://buyer.example/hook"})
    );

    // This agent sends no webhooks, and must not let the buyer wait for one.
    let task = &send(
        &served.alice,
        configured(message("create_media_buy", order("submit")), &config),
    )
    .await["result"];
    assert_eq!(code(data(task)), "UNSUPPORTED_FEATURE");
}

#[tokio::test]
async fn the_profile_interface_stays_strict() {
    let served = Served::whole().await;
    let older = message("get_products", brief("news"));
    assert_eq!(
        rpc(&served.alice, "/a2a/jsonrpc", "message/send", older.clone()).await["error"]["code"],
        -32009
    );
    assert_eq!(
        served.alice.rpc("message/send", older.clone()).await["error"]["code"],
        -32601
    );
    let mut with_parameters = older;
    with_parameters["message"]["role"] = "ROLE_USER".into();
    assert_eq!(
        served.alice.rpc("SendMessage", with_parameters).await["error"]["code"],
        -32602
    );
    let alias = Via::Profile.request(&served.alice, "tasks/get", r#"{"task_id":"t"}"#);
    assert_eq!(answer_to(alias).await["error"]["code"], -32602);
    let old_header = Via::Profile
        .request(&served.nobody, "list_tasks", "{}")
        .header("x-adcp-auth", "alice-token");
    assert_eq!(old_header.send().await.unwrap().status(), 401);
    assert_eq!(served.runs(), 0);
}
