//! The profile's official invocation vectors over both bindings, and our output under its checkers.

use adcp_a2a_tests::agent::{json_of, message};
use adcp_a2a_wire::profile;
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{brief, serve};
use crate::wire::exchange;

#[tokio::test]
#[ignore = "needs the official vectors"]
async fn invocations_get_their_codes_and_labels() {
    let path = adcp_a2a_tests::shared().join("data/vectors/a2a-profile-extension-v3.json");
    let vectors: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors = vectors["invocation_vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 9);
    let agent = serve();
    for vector in vectors {
        let post = |path, body: Value| {
            let headers = vector["headers"].as_object().unwrap().iter();
            let request = agent.alice.bare(Method::POST, path).body(body.to_string());
            exchange(headers.fold(request, |request, (name, value)| {
                request.header(name, value.as_str().unwrap())
            }))
        };
        let params = json!({"message": vector["message"]});
        let (status, rpc) = post(
            "/a2a/jsonrpc",
            json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}),
        )
        .await;
        let (rest_status, rest) = post("/a2a/rest/message:send", params).await;
        assert_eq!(status, 200);
        let label = &vector["expected_error"];
        let (code, status) = match label.as_str() {
            Some("extension_not_activated") => (-32008, 400),
            Some("unsupported_part_type") => (-32005, 400),
            Some(_) => (-32602, 400),
            None if vector["message"]["taskId"].is_string() => (-32001, 404),
            None => {
                profile::check_response(&rpc["result"]).unwrap();
                profile::check_response(&rest).unwrap();
                continue;
            }
        };
        assert_eq!(
            (&rpc["error"]["code"], rest_status),
            (&json!(code), status),
            "{}",
            vector["id"]
        );
        assert_eq!(&rpc["error"]["data"][0]["metadata"]["profileError"], label);
        assert_eq!(
            &rest["error"]["details"][0]["metadata"]["profileError"],
            label
        );
    }
    assert_eq!(agent.probe.runs(), 4);
    assert_eq!(
        agent.alice.rpc("ListTasks", json!({})).await["result"]["totalSize"],
        6
    );
}

#[tokio::test]
async fn the_card_and_every_kind_of_answer_pass_the_profiles_checks() {
    let agent = serve();
    let card = agent
        .alice
        .bare(Method::GET, "/.well-known/agent-card.json")
        .send()
        .await
        .unwrap();
    profile::check_card(&json_of(card).await).unwrap();
    for kind in ["plain", "submit", "ask", "refuse", "panic"] {
        let response = agent
            .alice
            .rpc("SendMessage", message("get_products", brief(kind)))
            .await;
        profile::check_response(&response["result"]).unwrap();
    }
}
