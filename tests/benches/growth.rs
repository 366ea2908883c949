//! How a call's time and memory grow with its request: `cargo bench -p adcp-a2a-tests --bench growth`.
//!
//! Each measurement has a process of its own, so that its peak memory is its own. Linux only.

use std::process::Command;

use adcp_a2a_runtime::Limits;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CapabilitiesSupportedProtocol, Payload};
use adcp_a2a_tests::agent::{data, message, rpc_body};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower::ServiceExt;

/// Far above the usual, so that a call's fixed cost hides nothing.
const SIZES: [usize; 2] = [2_000, 20_000];
const MEASURED_MILLISECONDS: f64 = 1000.0;

/// A name, the status that the answer must have, and the call of a given size.
type Case = (
    &'static str,
    &'static str,
    fn(usize) -> (&'static str, Value),
);

const CASES: [Case; 6] = [
    ("members of `context`", "completed", |size| {
        products(
            "context",
            (0..size)
                .map(|index| (format!("key-{index}"), index))
                .collect(),
        )
    }),
    ("objects under `uniqueItems`", "completed", |size| {
        let reference =
            |index| json!({"scope": "product", "format_option_id": format!("option-{index}")});
        products(
            "filters",
            json!({"format_option_refs": (0..size).map(reference).collect::<Value>()}),
        )
    }),
    ("errors", "failed", |size| {
        products("filters", json!({"countries": vec!["nowhere"; size]}))
    }),
    ("strings under a look-around pattern", "completed", |size| {
        (
            "count_links",
            json!({"links": vec!["https://ads.example/a"; size]}),
        )
    }),
    ("labels of one string that fails it", "failed", |size| {
        (
            "count_links",
            json!({"links": [format!("https://{}!", "label-7.".repeat(size))]}),
        )
    }),
    ("words of one text", "completed", |size| {
        products(
            "ext",
            json!({"note": "a long brief in words ".repeat(size)}),
        )
    }),
];

fn products(member: &str, value: Value) -> (&'static str, Value) {
    (
        "get_products",
        json!({"buying_mode": "wholesale", member: value}),
    )
}

/// Answers at once.
#[adcp_agent(skills(get_adcp_capabilities, get_products, count_links))]
struct Idle;

/// Says what the agent is.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(GetAdcpCapabilitiesResponse::for_protocols([
        CapabilitiesSupportedProtocol::MediaBuy,
    ]))
}

/// Lists nothing.
#[adcp_skill]
async fn get_products(_: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> {
    let none = json!({"status": "completed", "cache_scope": "public", "products": []});
    GetProductsResponse::from_json(&none).map_err(|issue| AdcpError::internal(issue.message()))
}

/// AdCP's own pattern for a public URL, which has four look-aheads.
const PUBLIC_URL: &str = r"^https://(?![^/]*@)(?!localhost(?:[:/]|$))(?!\[)(?!\d+(?:\.\d+){3}(?::|/|$))(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}(?::\d+)?(?:/|$)";

#[derive(Deserialize, JsonSchema)]
struct Links {
    #[schemars(inner(regex(pattern = PUBLIC_URL)))]
    links: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Count {
    count: usize,
}

/// Counts links.
#[adcp_skill(custom)]
async fn count_links(request: Links) -> Result<Count, AdcpError> {
    Ok(Count {
        count: request.links.len(),
    })
}

fn memory_kib(line: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let rest = status.split_once(line).unwrap().1;
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

/// This thread's time on a core, which other work on the machine doesn't stretch.
fn cpu_milliseconds() -> f64 {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    statistics
        .split(' ')
        .next()
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1e6
}

fn body_of(case: &Case, size: usize) -> String {
    let (skill, input) = case.2(size);
    rpc_body("SendMessage", message(skill, input))
}

async fn post(router: &Router, body: bytes::Bytes) -> bytes::Bytes {
    let request = Request::post("/a2a/jsonrpc")
        .header("a2a-version", "1.0")
        .header("a2a-extensions", adcp_a2a_wire::PROFILE_URI);
    let response = router
        .clone()
        .oneshot(request.body(Body::from(body)).unwrap())
        .await
        .unwrap();
    to_bytes(response.into_body(), usize::MAX).await.unwrap()
}

/// Prints the mean CPU time in milliseconds, and the first call's memory in KiB.
#[tokio::main(flavor = "current_thread")]
async fn measure(case: &Case, file: &str) {
    let mut limits = Limits::default();
    limits.task_cache_bytes = 0;
    let router = Server::new(Idle).limits(limits).router().await.unwrap();
    post(&router, body_of(case, 100).into()).await;
    let before = memory_kib("VmHWM:");
    let body = bytes::Bytes::from(std::fs::read(file).unwrap());
    let answer = post(&router, body.clone()).await;
    let memory = memory_kib("VmHWM:") - before;
    let answer: Value = serde_json::from_slice(&answer).unwrap();
    assert_eq!(
        data(&answer["result"]["task"])["status"],
        case.1,
        "{answer}"
    );

    let (start, mut calls) = (cpu_milliseconds(), 0.0);
    while cpu_milliseconds() - start < MEASURED_MILLISECONDS {
        post(&router, body.clone()).await;
        calls += 1.0;
    }
    println!("{}", json!([(cpu_milliseconds() - start) / calls, memory]));
}

fn main() {
    if let [_, flag, case, file] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--measure"
    {
        return measure(&CASES[case.parse::<usize>().unwrap()], file);
    }
    println!(
        "| {} and then {} | time | ratio | memory | ratio |\n| --- | --- | --- | --- | --- |",
        SIZES[0], SIZES[1]
    );
    for (index, case) in CASES.iter().enumerate() {
        let [[time, memory], [more_time, more_memory]] = SIZES.map(|size| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, body_of(case, size)).unwrap();
            let mut child = Command::new(std::env::current_exe().unwrap());
            let output = child
                .args(["--measure", &index.to_string()])
                .arg(file.path())
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            serde_json::from_slice::<[f64; 2]>(&output.stdout).unwrap()
        });
        println!(
            "| {} | {time:.2}, {more_time:.2} ms | {:.1} | {memory}, {more_memory} KiB | {:.1} |",
            case.0,
            more_time / time,
            more_memory / memory,
        );
    }
}
