//! Slow and surplus connections, and stopping.

use std::time::Duration;

use adcp_a2a_runtime::Limits;
use adcp_a2a_tests::agent::{PATIENCE, eventually, message, rpc_body};
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::probe::{Probe, Served, begin, brief, buy, counts, serve, serve_inside, serve_limited};
use crate::wire::{Stream, exchange};

const HEALTH: &str = "GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n";
const SHORT: Duration = Duration::from_millis(300);

async fn connect(agent: &Served, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(agent.url.trim_start_matches("http://"))
        .await
        .unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

async fn until_closed(mut stream: TcpStream) -> String {
    let mut text = String::new();
    timeout(PATIENCE, stream.read_to_string(&mut text))
        .await
        .unwrap()
        .unwrap();
    text
}

async fn read_health(stream: &mut TcpStream) {
    let mut text = Vec::new();
    while !text.ends_with(b"\r\n\r\nok\n") {
        text.push(timeout(PATIENCE, stream.read_u8()).await.unwrap().unwrap());
    }
}

fn post(length: usize, body: &str) -> String {
    format!("POST /a2a/jsonrpc HTTP/1.1\r\nhost: a\r\ncontent-length: {length}\r\n\r\n{body}")
}

#[tokio::test]
async fn slow_headers_are_cut_off_but_an_idle_connection_is_not() {
    assert!(Limits::default().idle_time >= Duration::from_secs(120));
    let agent = serve_limited(|limits| limits.header_time = SHORT);
    let mut idle = connect(&agent, HEALTH).await;
    read_health(&mut idle).await;

    for start in ["", "GET /healthz HTTP/1.1\r\nho"] {
        let answer = until_closed(connect(&agent, start).await).await;
        assert!(
            answer.starts_with("HTTP/1.1 408") && answer.contains("limit header_time"),
            "{answer}"
        );
    }
    // It has now been idle for twice the time that headers get.
    idle.write_all(HEALTH.as_bytes()).await.unwrap();
    read_health(&mut idle).await;
    idle.write_all(b"GET /hea").await.unwrap();
    assert!(until_closed(idle).await.contains("limit header_time"));
}

#[tokio::test]
async fn an_idle_connection_is_closed_in_the_end() {
    let agent = serve_limited(|limits| limits.idle_time = SHORT);
    assert!(
        until_closed(connect(&agent, HEALTH).await)
            .await
            .ends_with("ok\n")
    );
}

#[tokio::test]
async fn a_slow_body_is_cut_off_and_a_huge_one_is_refused_unread() {
    let agent = serve_limited(|limits| limits.body_time = SHORT);
    let slow = until_closed(connect(&agent, &post(100, "{")).await).await;
    assert!(
        slow.starts_with("HTTP/1.1 408") && slow.contains("limit body_time"),
        "{slow}"
    );
    let huge = until_closed(connect(&agent, &post(1 << 40, "")).await).await;
    assert!(huge.starts_with("HTTP/1.1 413"), "{huge}");
    let headers = format!("GET /healthz HTTP/1.1\r\nx: {}\r\n\r\n", "a".repeat(70_000));
    assert!(
        until_closed(connect(&agent, &headers).await)
            .await
            .starts_with("HTTP/1.1 431")
    );
}

#[tokio::test]
async fn unfinished_large_bodies_are_bounded_in_all_and_small_calls_pass() {
    let agent = serve_limited(|limits| limits.buffered_bytes = 1_000_000);
    let padding = " ".repeat(900_000);
    let large = rpc_body("ListTasks", json!({})) + &padding;
    let send_large = async || {
        exchange(
            agent
                .alice
                .request(Method::POST, "/a2a/jsonrpc")
                .body(large.clone()),
        )
        .await
        .1
        .to_string()
    };
    let crowded = async || {
        let as_alice = "host: a\r\nauthorization: Bearer alice-token";
        let holder = connect(
            &agent,
            &post(1_000_000, &padding).replace("host: a", as_alice),
        )
        .await;
        send_large()
            .await
            .contains("limit buffered_bytes")
            .then_some(holder)
    };
    let holder = eventually("a refusal", crowded).await;
    assert_eq!(
        agent.alice.call("get_products", brief("plain")).await["status"],
        "completed"
    );
    drop(holder);
    eventually("room again", async || {
        send_large().await.contains("totalSize").then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_reader_that_takes_nothing_loses_its_connection() {
    let agent = serve_limited(|limits| (limits.write_time, limits.streams_per_caller) = (SHORT, 1));
    let _stalled = Stream::open(
        &agent.alice,
        "SendStreamingMessage",
        message("get_products", brief("flood")),
    )
    .await;
    let another = async || {
        let request = agent.alice.rpc_request(
            "SendStreamingMessage",
            message("get_products", brief("plain")),
        );
        (request.send().await.unwrap().headers()["content-type"] == "text/event-stream")
            .then_some(())
    };
    eventually("the stalled stream to be closed", another).await;
}

#[tokio::test]
async fn a_surplus_connection_is_told_why() {
    let total = serve_limited(|limits| limits.connections = 1);
    let by_address = serve_limited(|limits| limits.connections_per_address = 1);
    for (agent, limit) in [
        (total, "(limit connections)"),
        (by_address, "(limit connections_per_address)"),
    ] {
        let mut first = connect(&agent, HEALTH).await;
        read_health(&mut first).await;
        let answer = until_closed(connect(&agent, HEALTH).await).await;
        assert!(
            answer.starts_with("HTTP/1.1 503") && answer.contains(limit),
            "{answer}"
        );
        drop(first);
        let health = async || {
            agent
                .alice
                .bare(Method::GET, "/healthz")
                .send()
                .await
                .unwrap()
                .error_for_status()
                .ok()
        };
        eventually("a free place", health).await;
    }
}

#[tokio::test]
async fn stopping_waits_for_running_calls_and_not_for_idle_connections() {
    let agent = serve();
    let mut idle = connect(&agent, HEALTH).await;
    read_health(&mut idle).await;
    begin(&agent.bob, "get_products", brief("hold")).await;
    let alice = agent.alice.clone();
    let buying = tokio::spawn(async move { alice.call("create_media_buy", buy("hold")).await });
    counts(&agent.probe.started, 2).await;

    agent.stop.send(()).unwrap();
    assert_eq!(until_closed(idle).await, "");
    assert!(!agent.serving.is_finished());
    agent.probe.release();
    agent.probe.release();
    assert_eq!(buying.await.unwrap()["status"], "completed");
    timeout(PATIENCE, agent.serving)
        .await
        .unwrap()
        .unwrap()
        .unwrap();
    assert_eq!(
        agent
            .probe
            .finished
            .load(std::sync::atomic::Ordering::SeqCst),
        2
    );
}

#[tokio::test]
async fn a_stopping_agent_is_alive_but_not_ready() {
    let mut running = None;
    let url = serve_inside(Probe::new().server(), |agent| {
        running.insert(agent.clone()).router()
    })
    .await;
    let status = async |path| {
        adcp_a2a_tests::agent::http()
            .get(format!("{url}{path}"))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    assert_eq!(
        (status("/healthz").await, status("/readyz").await),
        (200, 200)
    );
    running.unwrap().shutdown().await;
    assert_eq!(
        (status("/healthz").await, status("/readyz").await),
        (200, 503)
    );
}
