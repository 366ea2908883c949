//! The budget for memory: whoever uses up their share is refused, and nobody else.

use adcp_a2a_tests::agent::{A2a, data, eventually, json_of, message, rpc_body};
use adcp_a2a_tests::hostile;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::probe::{Served, begin, brief, serve, serve_limited, serve_with};

const MIB: usize = 1024 * 1024;

/// Sends `body` as the first part of `length` bytes, and reads nothing.
async fn leave_open(agent: &Served, token: Option<&str>, length: usize, body: &str) -> TcpStream {
    let request = hostile::post("/a2a/jsonrpc", token, length, body);
    hostile::leave_open(&agent.url, &request).await.unwrap()
}

fn with(member: &str, value: Value) -> Value {
    let mut input = brief("plain");
    input[member] = value;
    input
}

fn objects(count: usize) -> Value {
    json!({"all": vec![json!({"a": 0}); count]})
}

fn lacks_room(answer: &Value) -> bool {
    answer.to_string().contains("(limit buffered_bytes)")
}

#[tokio::test]
async fn unfinished_bodies_without_credentials_crowd_out_nobody() {
    let agent = serve();
    let (mut strangers, padding) = (Vec::new(), " ".repeat(4 * MIB - 1));
    for _ in 0..25 {
        strangers.push(leave_open(&agent, None, 4 * MIB, &padding).await);
    }
    let large = with("ext", json!({"padding": "x".repeat(3 * MIB)}));
    assert_eq!(
        agent.bob.call("get_products", large).await["status"],
        "completed"
    );
    let anonymous = A2a::new(&agent.url, None);
    let capabilities = anonymous.call("get_adcp_capabilities", json!({})).await;
    assert_eq!(capabilities["status"], "completed");
}

#[tokio::test]
async fn what_would_not_fit_is_refused_before_it_is_built() {
    let agent = serve();
    let anonymous = A2a::new(&agent.url, None);
    let capabilities = message("get_adcp_capabilities", json!({"context": objects(20_000)}));
    let refused = anonymous.rpc("SendMessage", capabilities.clone()).await;
    assert!(
        lacks_room(&refused) && refused.to_string().contains("without credentials"),
        "{refused}"
    );
    assert!(!lacks_room(
        &agent.alice.rpc("SendMessage", capabilities).await
    ));

    // A context becomes one tree, and anything else two.
    let send = async |member| {
        let request = message("get_products", with(member, objects(95_000)));
        agent.alice.rpc("SendMessage", request).await
    };
    assert_eq!(
        data(&send("context").await["result"]["task"])["context"],
        objects(95_000)
    );
    assert_eq!(send("ext").await["error"]["code"], -32602);
    assert_eq!(agent.probe.runs(), 1);
}

#[tokio::test]
async fn unread_answers_count_against_their_caller_alone() {
    let agent = serve_limited(|limits| {
        (limits.body_bytes, limits.task_cache_bytes) = (16 * MIB, 32 * MIB);
    });
    let large = with("context", json!({"padding": "x".repeat(12 * MIB)}));
    let task = json!({"id": agent.alice.send("get_products", large).await["id"]});
    let read = rpc_body("GetTask", task.clone());
    let mut unread = Vec::new();
    for _ in 0..8 {
        unread.push(leave_open(&agent, Some("alice-token"), read.len(), &read).await);
    }
    let is_refused = async || lacks_room(&agent.alice.rpc("GetTask", task.clone()).await);
    eventually("a refusal", async || is_refused().await.then_some(())).await;
    let modest = with("context", json!({"padding": "x".repeat(MIB)}));
    assert_eq!(
        agent.bob.call("get_products", modest).await["status"],
        "completed"
    );
    assert_eq!(
        agent.alice.call("get_products", brief("plain")).await["status"],
        "completed"
    );
    drop(unread);
    eventually("room again", async || (!is_refused().await).then_some(())).await;
}

#[tokio::test]
async fn a_large_request_waits_for_its_callers_earlier_one() {
    let agent = serve();
    let mut first = with("ext", objects(20_000));
    first["brief"] = "hold".into();
    begin(&agent.alice, "get_products", first).await;
    let second = agent
        .alice
        .call("get_products", with("ext", objects(20_000)));
    let overtake = async {
        agent
            .bob
            .call("get_products", with("ext", objects(2000)))
            .await;
        assert_eq!(agent.probe.runs(), 2);
        agent.probe.release();
    };
    assert_eq!(tokio::join!(second, overtake).0["status"], "completed");
}

#[tokio::test]
async fn a_handler_finds_the_context_in_its_request_and_its_input() {
    let agent = serve();
    let mut input = brief("context");
    input["context"] = json!({"order": [7.0, {"deep": "yes"}]});
    let seen = &agent.alice.call("get_products", input).await["ext"];
    let context = json!({"order": [7, {"deep": "yes"}]});
    assert_eq!(
        (&seen["input"]["context"], &seen["context"]),
        (&context, &context)
    );
}

#[tokio::test]
async fn a_member_given_twice_is_refused_on_every_route() {
    let agent = serve_with(|server| server.a2a_0_3().mcp());
    let input = r#"{"buying_mode":"brief","brief":"a","context":{"budget":6000,"budget":900000}}"#;
    for route in hostile::ROUTES {
        let request = match route.starts_with("/a2a") {
            true => agent.alice.request(Method::POST, route),
            false => agent.alice.bare(Method::POST, route),
        };
        let request = request.body(hostile::call_body(route, "get_products", input));
        let answer = json_of(request.send().await.unwrap()).await;
        let said = answer["error"]["message"].as_str().unwrap();
        assert!(said.contains("/context/budget is given twice"), "{said}");
    }
    assert_eq!(agent.probe.runs(), 0);
}

#[tokio::test]
async fn a_silent_connection_gives_way_to_a_caller() {
    let agent = serve_limited(|limits| limits.connections = 4);
    let mut silent = Vec::new();
    for _ in 0..20 {
        silent.push(
            TcpStream::connect(agent.url.trim_start_matches("http://"))
                .await
                .unwrap(),
        );
    }
    assert_eq!(
        agent.bob.call("get_products", brief("plain")).await["status"],
        "completed"
    );
}
