//! Connecting: the card, the interface, the release, and where the token goes.

use adcp_a2a_runtime::client::{Binding, Client, ClientError};
use adcp_a2a_runtime::types::{Payload, Release};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::mock::{Mock, PROFILE, capabilities, completed, failed, result, status, task};
use crate::support::{Completes, buy, no_products, submitted, wholesale};

fn seller() -> Mock {
    Mock::new(|_| completed(no_products()))
}

#[tokio::test]
async fn a_call_activates_the_profile_and_names_its_versions() {
    let agent = seller().start().await;
    let client = agent
        .builder()
        .token("secret-1\r\n")
        .connect()
        .await
        .unwrap();
    client.call(wholesale()).await.completes();

    let [call] = &agent.calls()[..] else {
        panic!("one call")
    };
    assert_eq!(call.method(), "SendMessage");
    assert_eq!(call.header("a2a-version"), Some("1.0"));
    assert_eq!(call.header("a2a-extensions"), Some(PROFILE));
    assert_eq!(call.header("authorization"), Some("Bearer secret-1"));
    let input = json!({"buying_mode": "wholesale", "adcp_version": "3.2", "adcp_major_version": 3});
    assert_eq!(
        call.message()["parts"],
        json!([{"data": {"skill": "get_products", "input": input}}])
    );
    assert!(!format!("{client:?} {:?}", agent.builder().token("secret-1")).contains("secret-1"));
}

#[tokio::test]
async fn the_url_may_end_in_a_slash_or_name_the_card() {
    let agent = seller().start().await;
    for suffix in ["/", "/.well-known/agent-card.json"] {
        let client = Client::builder(format!("{}{suffix}", agent.url))
            .connect()
            .await
            .unwrap();
        assert_eq!(client.card().name(), "Mock");
    }
    for url in [
        "127.0.0.1:1",
        "localhost:1",
        "ftp://127.0.0.1",
        "http://me:secret-1@127.0.0.1:1",
    ] {
        let error = Client::builder(url).connect().await.unwrap_err();
        assert!(
            matches!(&error, ClientError::Usage(why) if !why.contains("secret-1")),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_card_that_breaks_the_profile_is_refused_before_any_call() {
    let faults = [
        (
            "/capabilities/extensions",
            json!([]),
            "extension_not_advertised",
        ),
        (
            "/capabilities/extensions/0/required",
            json!(false),
            "extension_not_required",
        ),
        (
            "/skills/0/id",
            json!("discovery"),
            "missing_get_adcp_capabilities_skill_id",
        ),
        (
            "/supportedInterfaces/0/protocolBinding",
            json!("GRPC"),
            "no A2A 1.0 interface",
        ),
        ("", Value::Null, "there is none at"),
    ];
    for (pointer, value, words) in faults {
        let mock = seller().with(|mock| {
            *mock.card.pointer_mut(pointer).unwrap() = value;
            mock.capabilities = Value::Null;
        });
        let agent = mock.start().await;
        let error = agent.builder().connect().await.unwrap_err();
        assert!(
            matches!(&error, ClientError::Card(why) if why.contains(words)),
            "{error}"
        );
        assert!(agent.calls().is_empty());
    }
}

#[tokio::test]
async fn the_first_supported_interface_is_taken_with_its_tenant() {
    let interface = |path: &str, binding: &str, version: &str| json!({"url": format!("{{url}}/{path}"), "protocolBinding": binding, "protocolVersion": version, "tenant": "a b"});
    let mock = Mock::new(|call| {
        let answer = json!({"task": task("COMPLETED", capabilities())});
        if call.method().is_empty() {
            axum::Json(answer).into_response()
        } else {
            result(answer)
        }
    });
    let mock = mock.with(|mock| {
        mock.capabilities = Value::Null;
        mock.card["supportedInterfaces"] = json!([
            interface("grpc", "GRPC", "1.0"),
            interface("old", "JSONRPC", "0.3"),
            interface("rest/", "HTTP+JSON", "1.0"),
            interface("rpc", "JSONRPC", "1.0"),
        ]);
    });
    let agent = mock.start().await;
    assert_eq!(agent.client().await.binding(), Binding::HttpJson);
    agent
        .builder()
        .binding(Binding::JsonRpc)
        .connect()
        .await
        .unwrap();

    let [rest, rpc] = &agent.calls()[..] else {
        panic!("two calls")
    };
    assert_eq!(rest.uri, "/rest/a%20b/message:send");
    assert_eq!(
        (rpc.uri.path(), &rpc.body["params"]["tenant"]),
        ("/rpc", &json!("a b"))
    );
}

#[tokio::test]
async fn the_token_goes_to_no_other_origin() {
    let elsewhere = Mock::new(|_| completed(capabilities()))
        .with(|mock| mock.capabilities = Value::Null)
        .start()
        .await;
    let target = format!("{}/rpc", elsewhere.url);
    let pointing = seller()
        .with(|mock| mock.card["supportedInterfaces"][0]["url"] = json!(target))
        .start()
        .await;
    let error = pointing
        .builder()
        .token("secret-1")
        .connect()
        .await
        .unwrap_err();
    assert!(
        matches!(&error, ClientError::Card(why) if why.contains("another origin")),
        "{error}"
    );

    let redirecting =
        Mock::new(move |_| ([("location", target.clone())], status(307)).into_response())
            .start()
            .await;
    let client = redirecting
        .builder()
        .token("secret-1")
        .connect()
        .await
        .unwrap();
    let error = client.call(wholesale()).await.unwrap_err();
    assert!(
        matches!(error, ClientError::Http { status: 307, .. }),
        "{error}"
    );
    assert!(elsewhere.calls().is_empty());

    pointing.client().await;
    pointing
        .builder()
        .token("secret-1")
        .trust_origin(&elsewhere.url)
        .connect()
        .await
        .unwrap();
    let calls = elsewhere.calls();
    let tokens: Vec<_> = calls
        .iter()
        .map(|call| call.header("authorization"))
        .collect();
    assert_eq!(tokens, [None, Some("Bearer secret-1")]);
}

#[tokio::test]
async fn the_latest_common_release_is_spoken() {
    let cases = [
        (json!(["3.0", "3.1", "3.9"]), Release::V3_1, "3.1"),
        (json!(["3.2", "3.2-rc.7"]), Release::V3_2, "3.2"),
        (json!(["3.1", "3.2-beta.5"]), Release::V3_2, "3.2-beta.5"),
    ];
    for (offered, release, version) in cases {
        let agent = seller()
            .with(|mock| mock.capabilities["adcp"]["supported_versions"] = offered)
            .start()
            .await;
        let client = agent.client().await;
        client.call(wholesale()).await.completes();
        assert_eq!(client.release(), release);
        assert_eq!(agent.calls()[0].input()["adcp_version"], version);
    }
}

#[tokio::test]
async fn a_refused_version_is_negotiated_down_unless_it_is_pinned() {
    let mock = Mock::new(|call| {
        if call.input()["adcp_version"] != "3.1" {
            let details = json!({"supported_versions": ["3.1"]});
            return failed(
                json!({"code": "VERSION_UNSUPPORTED", "message": "No.", "details": details}),
            );
        }
        let mut answer = capabilities();
        answer["adcp"]["supported_versions"] = json!(["3.1"]);
        completed(answer)
    });
    let agent = mock
        .with(|mock| mock.capabilities = Value::Null)
        .start()
        .await;
    assert_eq!(agent.client().await.release(), Release::V3_1);
    let error = agent
        .builder()
        .release(Release::V3_2)
        .connect()
        .await
        .unwrap_err();
    assert!(
        matches!(&error, ClientError::Version(why) if why.contains("pinned to 3.2")),
        "{error}"
    );
}

#[tokio::test]
async fn a_response_of_3_0_is_read_into_the_latest_types() {
    let old = json!({"media_buy_id": "mb-1", "status": "pending_creatives", "packages": []});
    let mock = Mock::new(move |_| completed(old.clone()));
    let agent = mock
        .with(|mock| mock.capabilities["adcp"]["supported_versions"] = json!(["3.0"]))
        .start()
        .await;
    let response = agent
        .client()
        .await
        .call(buy(100))
        .await
        .unwrap()
        .completed()
        .unwrap()
        .to_json();
    assert_eq!(response["status"], "completed");
    assert_eq!(response["media_buy_status"], "pending_creatives");
}

#[tokio::test]
async fn a_schema_of_3_0_that_is_older_than_the_pin_gets_it_only_if_the_agent_knows_it() {
    for (lists_releases, pin) in [(true, json!("3.0")), (false, Value::Null)] {
        let mock = Mock::new(|_| status(400)).with(|mock| {
            let adcp = mock.capabilities["adcp"].as_object_mut().unwrap();
            adcp["supported_versions"] = json!(["3.0", "3.2"]);
            adcp.retain(|member, _| lists_releases || member != "supported_versions");
        });
        let agent = mock.start().await;
        let client = agent
            .builder()
            .release(Release::V3_0)
            .connect()
            .await
            .unwrap();
        client
            .call_json("list_property_lists", json!({}))
            .await
            .unwrap_err();
        assert_eq!(agent.calls()[0].input()["adcp_version"], pin);
    }
}

#[tokio::test]
async fn an_a2a_0_3_agent_is_called_only_when_asked_for() {
    let mock = Mock::new(|call| {
        let is_first = call.skill() == "get_adcp_capabilities";
        let data = match call.skill() {
            "get_adcp_capabilities" => capabilities(),
            "create_media_buy" => json!({"message": submitted()["message"]}),
            _ => crate::mock::poll("completed", json!({"result": crate::support::bought()})),
        };
        let metadata = if is_first || call.skill() == "tasks/get" {
            json!({})
        } else {
            json!({"adcp_task_id": "op-7"})
        };
        let parts =
            json!([{"kind": "file", "file": {"uri": "data:,"}}, {"kind": "data", "data": data}]);
        result(json!({
            "kind": "task", "id": "a2a-1", "contextId": "c", "status": {"state": "completed"},
            "artifacts": [{"artifactId": "r", "parts": parts, "metadata": metadata}],
        }))
    });
    let mock = mock.with(|mock| {
        mock.capabilities = Value::Null;
        mock.card =
            json!({"name": "Old", "url": "{url}/", "protocolVersion": "0.3.0", "skills": []});
    });
    let agent = mock.start().await;
    let error = agent.builder().connect().await.unwrap_err();
    assert!(error.to_string().contains("It offers A2A 0.3"), "{error}");

    let client = agent.builder().a2a_0_3().connect().await.unwrap();
    let response = client
        .call(buy(100))
        .await
        .unwrap()
        .wait(crate::support::PATIENCE)
        .await
        .unwrap();
    assert_eq!(response.to_json()["media_buy_id"], "mb-1");
    let poll = &agent.calls()[2];
    assert_eq!(
        (poll.method(), poll.header("a2a-extensions")),
        ("message/send", None)
    );
    assert_eq!(poll.message()["role"], "user");
    assert_eq!(
        poll.message()["parts"][0]["data"]["parameters"]["task_id"],
        "op-7"
    );
}
