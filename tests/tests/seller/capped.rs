//! The seller under a cap on memory and on open files: whoever causes a load is refused or slowed.

use adcp_a2a_tests::agent::{A2a, Process, binary, data, eventually};
use adcp_a2a_tests::hostile::{
    MEMORY_CAP, call_body, leave_open, limited, order, post, repeated, with_text,
};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

fn start(limits: &str, arguments: &[&str]) -> Process {
    let mut command = limited(limits);
    command.arg(binary("example-seller")).args(arguments);
    command.args([
        "--listen",
        "127.0.0.1:0",
        "--token",
        "alice=alice",
        "--token",
        "bob=bob",
    ]);
    Process::start(&mut command)
}

async fn assert_bob_is_served(seller: &Process) {
    let bought = seller
        .caller("bob")
        .call("create_media_buy", order("harbor_display_standard"))
        .await;
    assert!(
        bought["media_buy_id"].is_string(),
        "{bought}\n{}",
        seller.log()
    );
}

async fn send(caller: &A2a, skill: &str, input: &str) -> Value {
    let request = caller.request(Method::POST, "/a2a/jsonrpc");
    let response = request
        .body(call_body("/a2a/jsonrpc", skill, input))
        .send()
        .await;
    serde_json::from_slice(&response.unwrap().bytes().await.unwrap()).unwrap()
}

#[tokio::test]
async fn answers_that_nobody_reads_do_not_fill_the_memory() {
    let seller = start(MEMORY_CAP, &[]);
    let input = format!(r#"{{"context":{{"padding":"{}"}}}}"#, "x".repeat(4_000_000));
    let body = call_body("/mcp", "get_adcp_capabilities", &input);
    let requests = [None, Some("alice")].map(|token| post("/mcp", token, body.len(), &body));
    let sending = requests.iter().cycle().take(60);
    let _unread = join_all(sending.map(|request| leave_open(&seller.url, request))).await;
    assert_bob_is_served(&seller).await;
}

#[tokio::test]
async fn the_densest_request_does_not_fill_the_memory() {
    let seller = start(MEMORY_CAP, &[]);
    let dense = format!(
        r#"{{"a":{},"b":{}}}"#,
        repeated(r#"{"a":0}"#, 99_000),
        repeated("[0]", 150_000)
    );
    let anonymous = A2a::new(&seller.url, None);
    let input = with_text(&json!({}), "context", &dense);
    let refused = send(&anonymous, "get_adcp_capabilities", &input).await;
    assert!(
        refused.to_string().contains("limit buffered_bytes"),
        "{refused}"
    );
    let lighter = format!(r#"{{"a":{}}}"#, repeated(r#"{"a":0}"#, 99_000));
    for (member, text, is_served) in [
        ("context", &dense, false),
        ("context", &lighter, true),
        ("ext", &lighter, false),
    ] {
        let input = with_text(&json!({}), member, text);
        for _ in 0..2 {
            let answer = send(&seller.caller("alice"), "get_adcp_capabilities", &input).await;
            assert_eq!(answer["result"].is_object(), is_served);
        }
    }
    assert_bob_is_served(&seller).await;
}

#[tokio::test]
async fn large_jobs_that_are_all_due_at_a_start_are_all_done() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}", folder.path().join("seller.db").display());
    let mut first = start(
        MEMORY_CAP,
        &["--database", &url, "--approval-delay", "3600"],
    );
    let context = format!(r#"{{"all":{}}}"#, repeated(r#"{"a":0}"#, 20_000));
    for _ in 0..32 {
        let input = with_text(&order("harbor_ctv_primetime"), "context", &context);
        let answer = send(&first.caller("alice"), "create_media_buy", &input).await;
        assert_eq!(data(&answer["result"]["task"])["status"], "submitted");
    }
    first.terminate().await;
    let database = adcp_a2a_runtime::Database::open(&url).await.unwrap();
    database
        .execute("UPDATE adcp_tasks SET run_at = 0", &[])
        .await
        .unwrap();

    let second = start(MEMORY_CAP, &["--database", &url]);
    assert_bob_is_served(&second).await;
    let alice = second.caller("alice");
    let all_done = async || {
        let listed = alice.call("list_tasks", json!({})).await;
        (listed["query_summary"]["status_breakdown"] == json!({"completed": 32})).then_some(())
    };
    eventually("every job to end", all_done).await;
}

#[tokio::test]
async fn idle_connections_do_not_use_up_the_open_files() {
    let seller = start("ulimit -n 256", &[]);
    let _idle = join_all((0..300).map(|_| leave_open(&seller.url, ""))).await;
    assert_bob_is_served(&seller).await;
    assert!(
        seller.log().contains("it takes 128 connections"),
        "{}",
        seller.log()
    );
}
