//! Versions, validation, the envelope, and handlers that go wrong.

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_tests::agent::{data, message, rpc_body};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{SECRET, brief, buy, serve};
use crate::wire::Stream;

fn with(mut input: Value, members: Value) -> Value {
    input
        .as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    input
}

#[tokio::test]
async fn context_comes_back_as_written_on_every_outcome() {
    let agent = serve();
    let context = r#"{"z":{"b":7,"a":7.0},"big":123456789012345678901234567890,"a":"\u00e9"}"#;
    let inputs = [
        "plain", "meddle", "submit", "ask", "refuse", "panic", "invalid",
    ]
    .map(brief);
    for input in inputs
        .into_iter()
        .chain([json!({}), json!({"adcp_version": "9.0"})])
    {
        let input = with(input, json!({"context": "HERE"}));
        let body =
            rpc_body("SendMessage", message("get_products", input)).replace("\"HERE\"", context);
        let response = agent
            .alice
            .request(Method::POST, "/a2a/jsonrpc")
            .body(body)
            .send()
            .await
            .unwrap();
        let text = response.text().await.unwrap();
        assert!(text.contains(&format!("\"context\":{context}")), "{text}");
    }
}

#[tokio::test]
async fn a_context_over_several_lines_survives_a_stream() {
    let agent = serve();
    let params = message(
        "get_products",
        with(brief("plain"), json!({"context": {"a": [1, 2]}})),
    );
    let request = agent
        .alice
        .request(Method::POST, "/a2a/rest/message:stream")
        .body(format!("{params:#}"));
    let events = Stream::of(request).await.rest().await;
    assert_eq!(
        events[1]["artifactUpdate"]["artifact"]["parts"][0]["data"]["context"],
        json!({"a": [1, 2]})
    );
}

#[tokio::test]
async fn the_envelope_is_the_runtimes_whatever_the_handler_wrote() {
    let response = serve().alice.call("get_products", brief("meddle")).await;
    assert_eq!(
        response,
        json!({"status": "completed", "adcp_version": "3.2", "cache_scope": "public", "products": []})
    );
}

#[tokio::test]
async fn pins_are_served_or_refused_with_what_is_supported() {
    let agent = serve();
    for pin in [
        json!({"adcp_version": "3.2"}),
        json!({"adcp_version": "3.2-beta.5", "adcp_major_version": 3.0}),
        json!({"adcp_version": "3.10"}),
        json!({"adcp_major_version": 3}),
    ] {
        let response = agent
            .alice
            .call("get_products", with(brief("plain"), pin))
            .await;
        assert_eq!(
            (&response["status"], &response["adcp_version"]),
            (&json!("completed"), &json!("3.2"))
        );
    }
    // These lack `buying_mode` too, but the version is the more useful complaint.
    for pin in [
        json!({"adcp_version": "4.0"}),
        json!({"adcp_version": "3.1"}),
        json!({"adcp_version": "3.3-beta.1"}),
        json!({"adcp_version": "99999999999999999999999.0"}),
        json!({"adcp_major_version": 2}),
        json!({"adcp_version": "3.2", "adcp_major_version": 4}),
    ] {
        let error = &agent.alice.call("get_products", pin).await["adcp_error"];
        assert_eq!(error["code"], "VERSION_UNSUPPORTED");
        assert_eq!(
            error["details"],
            json!({"supported_versions": ["3.2"], "supported_majors": [3]})
        );
    }
    let malformed = agent
        .alice
        .call(
            "get_products",
            with(brief("plain"), json!({"adcp_version": "3.2.7"})),
        )
        .await;
    assert_eq!(malformed["adcp_error"]["code"], "INVALID_REQUEST");
}

#[tokio::test]
async fn invalid_input_fails_the_task_and_names_the_member() {
    let agent = serve();
    let mut input = buy("plain");
    input["packages"] =
        vec![json!({"product_id": "p", "pricing_option_id": "o", "budget": -1}); 3000].into();
    let task = agent.alice.send("create_media_buy", input).await;
    assert_eq!(task["status"]["state"], "TASK_STATE_FAILED");
    let (failure, error) = (data(&task), &data(&task)["adcp_error"]);
    assert_eq!(
        (&error["code"], &error["field"]),
        (&json!("INVALID_REQUEST"), &json!("packages[0].budget"))
    );
    assert_eq!(error["issues"][0]["pointer"], "/packages/0/budget");
    assert_eq!(failure["errors"], json!([error]));
    assert!(error.to_string().len() < 4096);
    Schema::file(Release::LATEST, "core/protocol-envelope.json")
        .unwrap()
        .validate(failure)
        .unwrap();
    assert_eq!(agent.probe.runs(), 0);
}

#[tokio::test]
async fn a_handlers_own_fault_is_logged_and_never_told() {
    let agent = serve();
    for fault in ["panic", "fail", "invalid", "stamp"] {
        let task = agent.alice.send("get_products", brief(fault)).await;
        assert_eq!(task["status"]["state"], "TASK_STATE_FAILED");
        assert_eq!(data(&task)["adcp_error"]["code"], "SERVICE_UNAVAILABLE");
        assert!(
            !task.to_string().contains("ads_rw")
                && !task.to_string().contains("governance_context")
        );
    }
    let log = crate::operations::log();
    for cause in [
        &format!("panicked: {SECRET}"),
        "governance_context",
        "it must return Submitted",
    ] {
        assert!(log.contains(cause), "{cause}");
    }
    assert_eq!(
        agent.alice.call("get_products", brief("plain")).await["status"],
        "completed"
    );
}

#[tokio::test]
async fn a_credential_in_the_input_is_refused_and_not_echoed() {
    let agent = serve();
    for (members, field, is_echoed) in [
        (
            json!({"api_key": "hunter2", "context": {"a": 1}}),
            "api_key",
            true,
        ),
        (
            json!({"ext": {"v": [{"Meta_Access_Token": "hunter2"}]}, "context": {"a": 1}}),
            "ext.v[0].Meta_Access_Token",
            true,
        ),
        (
            json!({"context": {"deep": {"authorization": "hunter2"}}}),
            "context.deep.authorization",
            false,
        ),
        (
            json!({"bearer": 1, "context": {"jwk": "hunter2"}, "adcp_version": "9.0"}),
            "bearer",
            false,
        ),
    ] {
        let failure = agent
            .alice
            .call("get_products", with(brief("plain"), members))
            .await;
        assert_eq!(
            (
                &failure["adcp_error"]["code"],
                &failure["adcp_error"]["field"]
            ),
            (&json!("CREDENTIAL_IN_ARGS"), &json!(field))
        );
        assert_eq!(failure.get("context").is_some(), is_echoed);
        assert!(!failure.to_string().contains("hunter2"));
    }
    let innocent = json!({"ext": {"note": "api_key", "authorization_type": "x", "token": "y"}});
    assert_eq!(
        agent
            .alice
            .call("get_products", with(brief("plain"), innocent))
            .await["status"],
        "completed"
    );
}

#[tokio::test]
async fn capabilities_cannot_go_stale() {
    let adcp = &serve().alice.call("get_adcp_capabilities", json!({})).await["adcp"];
    assert_eq!(
        (&adcp["major_versions"], &adcp["supported_versions"]),
        (&json!([3]), &json!(["3.2"]))
    );
    assert_eq!(adcp["idempotency"]["supported"], true);
}
