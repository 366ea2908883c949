//! What holds alike on A2A 0.3 and MCP, and what they share with the profile's interface.

use adcp_a2a_runtime::OpenTask;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_tests::agent::{json_of, rpc_body};
use reqwest::Method;
use serde_json::json;

use crate::stage::{SECRET, Served, Stage, brief, media_buy, order, with};
use crate::wire::{COMPAT, MCP, Via, answer_to, code, message, post, rpc};

#[tokio::test]
async fn each_transport_is_off_until_it_is_turned_on() {
    let served = Served::with(|server| server).await;
    for (method, path) in [
        (Method::POST, COMPAT),
        (Method::POST, MCP),
        (Method::GET, "/.well-known/agent.json"),
    ] {
        assert_eq!(
            served
                .alice
                .bare(method, path)
                .send()
                .await
                .unwrap()
                .status(),
            404
        );
    }
}

#[tokio::test]
async fn a_final_slash_changes_nothing() {
    let served = Served::whole().await;
    let send = message("get_adcp_capabilities", json!({}));
    for (path, method, params) in [
        ("/compat/", "message/send", send),
        ("/mcp/", "ping", json!({})),
    ] {
        for path in [path, path.trim_end_matches('/')] {
            assert!(rpc(&served.alice, path, method, params.clone()).await["result"].is_object());
            let response = served.alice.bare(Method::GET, path).send().await.unwrap();
            assert_eq!(response.status(), 405);
            assert_eq!(response.headers()["allow"], "POST");
        }
    }
}

#[tokio::test]
async fn broken_framing_gets_a_json_rpc_error() {
    let served = Served::whole().await;
    let batch = format!("[{}]", rpc_body("ping", json!({})));
    for path in [COMPAT, MCP] {
        for (body, expected) in [(r#"{"jsonrpc":"2.0","id":"#, -32700), (&batch, -32600)] {
            let response = answer_to(post(&served.alice, path).body(body.to_owned())).await;
            assert_eq!(
                (&response["error"]["code"], response.get("id")),
                (&json!(expected), Some(&json!(null)))
            );
        }
    }
    let deep = format!(r#"{{"ext":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    for via in Via::OLDER {
        let error = &answer_to(via.request(&served.alice, "get_products", &deep)).await["error"];
        assert!(
            error["message"].as_str().unwrap().contains("limit nesting"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_caller_without_good_credentials_gets_a_401_with_an_adcp_error() {
    let served = Served::whole().await;
    for via in Via::OLDER {
        let request = |skill| via.request(&served.nobody, skill, "{}");
        for (request, expected) in [
            (request("list_tasks"), "AUTH_MISSING"),
            (request("no_such_task"), "AUTH_MISSING"),
            (
                request("get_adcp_capabilities").bearer_auth("wrong"),
                "AUTH_INVALID",
            ),
            (
                request("list_tasks").header("x-adcp-auth", "wrong"),
                "AUTH_INVALID",
            ),
            (
                request("list_tasks")
                    .bearer_auth("wrong")
                    .header("x-adcp-auth", "alice-token"),
                "AUTH_INVALID",
            ),
        ] {
            let response = request.send().await.unwrap();
            assert_eq!(response.status(), 401);
            assert!(
                response.headers()["www-authenticate"]
                    .to_str()
                    .unwrap()
                    .starts_with("Bearer realm=")
            );
            let error = &json_of(response).await["error"];
            assert_eq!(
                (&error["code"], code(&error["data"])),
                (&json!(-32028), expected)
            );
        }
        for request in [
            request("get_adcp_capabilities"),
            request("list_tasks").header("x-adcp-auth", "alice-token"),
        ] {
            assert!(answer_to(request).await["result"].is_object());
        }
    }
}

#[tokio::test]
async fn a_key_is_replayed_across_transports_for_its_caller_alone() {
    let served = Served::whole().await;
    for first in Via::ALL {
        let (request, before) = (order("1"), served.runs());
        let answer = first
            .call(&served.alice, "create_media_buy", request.clone())
            .await;
        for via in Via::ALL {
            let context = json!({"context": {"retry": format!("{via:?}")}});
            let replay = via
                .call(
                    &served.alice,
                    "create_media_buy",
                    with(request.clone(), context.clone()),
                )
                .await;
            assert_eq!(
                replay,
                with(with(answer.clone(), context), json!({"replayed": true}))
            );
            let changed = with(request.clone(), json!({"po_number": "2"}));
            assert_eq!(
                code(&via.call(&served.alice, "create_media_buy", changed).await),
                "IDEMPOTENCY_CONFLICT"
            );
        }
        assert_eq!(served.runs(), before + 1);
        assert_eq!(
            first.call(&served.bob, "create_media_buy", request).await,
            answer
        );
        assert_eq!(served.runs(), before + 2);
    }
}

#[tokio::test]
async fn submitted_work_is_polled_on_any_transport_under_any_of_its_names() {
    let served = Served::whole().await;
    let submitted = Via::Mcp
        .call(&served.alice, "create_media_buy", order("submit"))
        .await;
    let id = submitted["task_id"].as_str().unwrap();
    let task = OpenTask::<tasks::CreateMediaBuy>::find(&served.database, id)
        .await
        .unwrap();
    task.fail(AdcpError::new(ErrorCode::PolicyViolation, "declined"))
        .await
        .unwrap();
    let poll = json!({"task_id": id, "include_result": true});
    let expected = served.alice.call("get_task_status", poll.clone()).await;
    assert_eq!(
        (&expected["status"], code(&expected)),
        (&json!("failed"), "no error")
    );
    for via in Via::OLDER {
        for name in ["get_task_status", "tasks/get", "tasks_get"] {
            assert_eq!(via.call(&served.alice, name, poll.clone()).await, expected);
            assert_eq!(
                code(&via.call(&served.bob, name, poll.clone()).await),
                "REFERENCE_NOT_FOUND"
            );
        }
        for name in ["list_tasks", "tasks/list", "tasks_list"] {
            assert_eq!(
                via.call(&served.alice, name, json!({})).await["tasks"][0]["task_id"],
                id
            );
        }
    }
    // The polled task has failed, and the poll has not.
    let over_mcp = answer_to(Via::Mcp.request(&served.alice, "tasks_get", &poll.to_string())).await;
    assert_eq!(over_mcp["result"].get("isError"), None);
    let over_a2a =
        answer_to(Via::Compat.request(&served.alice, "tasks/get", &poll.to_string())).await;
    assert_eq!(over_a2a["result"]["status"]["state"], "completed");
}

#[tokio::test]
async fn the_context_comes_back_as_written_and_whole_floats_are_integers() {
    const CONTEXT: &str = r#"{"z":7,"a":{"y":7.0,"b":123456789012345678901234567890}}"#;
    let served = Served::whole().await;
    for via in Via::OLDER {
        for (skill, input) in [
            ("create_media_buy", order("ask")),
            ("get_products", brief("refuse")),
            (
                "get_products",
                with(brief("news"), json!({"pagination": {"max_results": 5.0}})),
            ),
        ] {
            let input = input
                .to_string()
                .replacen('{', &format!(r#"{{"context":{CONTEXT},"#), 1);
            let body = via
                .request(&served.alice, skill, &input)
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();
            assert!(body.contains(CONTEXT), "{body}");
        }
        assert!(served.last_seen().1["pagination"]["max_results"].is_u64());
    }
}

#[tokio::test]
async fn an_unset_member_is_absent_and_a_required_null_is_written() {
    let served = Served::whole().await;
    for via in Via::ALL {
        let answer = via
            .call(&served.alice, "create_media_buy", order("1"))
            .await;
        assert_eq!(answer, with(media_buy(), json!({"adcp_version": "3.2"})));
    }
}

#[tokio::test]
async fn only_older_transports_drop_the_envelope_members_that_a_closed_schema_forgets() {
    let served = Served::whole().await;
    let request = json!({
        "idempotency_key": "0123456789abcdef",
        "account": {"account_id": "main"},
        "media_buy_id": "buy-1",
        "revision": 1,
        "paused": true,
    });
    let enveloped = with(request.clone(), json!({"context_id": "c"}));
    for via in Via::OLDER {
        assert_eq!(
            code(
                &via.call(&served.alice, "control_media_buy", enveloped.clone())
                    .await
            ),
            "X_STAGE_UNSET"
        );
        assert_eq!(served.last_seen().1, request);
        assert_eq!(
            code(
                &via.call(&served.alice, "list_products", json!({"ext": {}}))
                    .await
            ),
            "INVALID_REQUEST"
        );
    }
    assert_eq!(
        code(&served.alice.call("control_media_buy", enveloped).await),
        "INVALID_REQUEST"
    );
}

#[tokio::test]
async fn a_panic_is_a_generic_failure_and_the_next_call_is_served() {
    let served = Served::whole().await;
    for via in Via::OLDER {
        let failure = via
            .call(&served.alice, "get_products", brief("panic"))
            .await;
        assert_eq!(code(&failure), "SERVICE_UNAVAILABLE");
        assert!(!failure.to_string().contains(SECRET));
        assert_eq!(
            via.call(&served.alice, "get_products", brief("news")).await["status"],
            "completed"
        );
    }
}

#[tokio::test]
async fn a_hook_wraps_calls_on_every_transport() {
    let refuse = |cx: Context<Stage>, _| async move {
        Err(AdcpError::new(
            ErrorCode::PermissionDenied,
            cx.transport().as_str(),
        ))
    };
    let served = Served::with(|server| server.a2a_0_3().mcp().around(refuse)).await;
    for (via, name) in Via::ALL.into_iter().zip(["jsonrpc", "a2a-0.3", "mcp"]) {
        assert_eq!(
            via.call(&served.alice, "get_products", brief("news")).await["adcp_error"]["message"],
            name
        );
    }
}
