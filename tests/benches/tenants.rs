//! What 1,000 idle tenants cost: `cargo test -p adcp-a2a-tests --bench tenants`.
//!
//! Three hosts run side by side, each on a database of its own at `$ADCP_TEST_POSTGRES`, behind a
//! relay that counts connections and queries. One has a single tenant, and one has 1,000 more. The
//! third has started and removed those, to tell the cost of starting from that of idling. Linux only.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use adcp_a2a_runtime::Webhooks;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::tenants::{Host, Tenant};
use adcp_a2a_runtime::types::CapabilitiesSupportedProtocol;
use adcp_a2a_tests::agent::{data, message, rpc_body};
use adcp_a2a_tests::outside::fresh_database;
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tower::ServiceExt;

const IDLE_TENANTS: usize = 1000;
/// Long enough for the slowest periodic work of an idle host to come round.
const IDLE_TIME: Duration = Duration::from_secs(60);
const ROUNDS: usize = 301;
const CALLS_IN_A_ROUND: usize = 10;

/// Has something for every worker to look for.
#[adcp_agent(name = "Publisher", skills(get_adcp_capabilities, create_media_buy))]
struct Publisher;

/// Says what it serves.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let protocols = [CapabilitiesSupportedProtocol::MediaBuy];
    Ok(GetAdcpCapabilitiesResponse::for_protocols(protocols))
}

/// Leaves the order to a job.
#[adcp_skill(transactional)]
async fn create_media_buy(
    _: CreateMediaBuyRequest,
) -> Result<Submitted<tasks::CreateMediaBuy>, AdcpError> {
    Ok(Submitted::job(Decline))
}

#[derive(Serialize, Deserialize)]
struct Decline;

impl Job for Decline {
    type Agent = Publisher;
    type Task = tasks::CreateMediaBuy;
    const NAME: &'static str = "decline";

    async fn run(self, _: Context<Publisher>) -> Result<CreateMediaBuyResponse, AdcpError> {
        Err(AdcpError::new(ErrorCode::BudgetTooLow, "too little"))
    }
}

fn server(name: &str) -> Server<Publisher> {
    let mut limits = adcp_a2a_runtime::Limits::default();
    limits.rate_per_caller = None;
    let server = Server::new(Publisher)
        .name(name)
        .limits(limits)
        .bearer_token("acme", "token");
    server
        .job::<Decline>()
        .webhooks(Webhooks::new())
        .a2a_0_3()
        .mcp()
}

#[derive(Default)]
struct Counts {
    connections: AtomicUsize,
    queries: AtomicUsize,
}

/// Passes on what a client sends. Each query ends with a Sync message, or is one Query message.
async fn relay(mut client: TcpStream, server: String, counts: &Counts) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let mut from_client = BufReader::new(from_client);
    let requests = async {
        // The first message has no tag.
        let mut message = Vec::new();
        loop {
            let length = from_client.read_u32().await?;
            message.extend(length.to_be_bytes());
            let mut rest = (&mut from_client).take(u64::from(length) - 4);
            rest.read_to_end(&mut message).await?;
            to_server.write_all(&message).await?;
            message = vec![from_client.read_u8().await?];
            counts
                .queries
                .fetch_add(usize::from(b"SQ".contains(&message[0])), Relaxed);
        }
    };
    tokio::select! {
        ended = requests => ended,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}

/// A host with one tenant.
async fn counted_host() -> (Host, Arc<Counts>) {
    let url = fresh_database().await;
    let uri: axum::http::Uri = url.parse().unwrap();
    let server = format!(
        "{}:{}",
        uri.host().unwrap(),
        uri.port_u16().expect("name the port")
    );
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = url.replacen(&server, &listener.local_addr().unwrap().to_string(), 1);
    let counts = Arc::<Counts>::default();
    let shared = Arc::clone(&counts);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (server, counts) = (server.clone(), Arc::clone(&shared));
            tokio::spawn(async move {
                counts.connections.fetch_add(1, Relaxed);
                drop(relay(client, server, &counts).await);
                counts.connections.fetch_sub(1, Relaxed);
            });
        }
    });
    let database = Database::open(&format!("{url}?sslmode=disable")).await;
    let host = Host::new(database.unwrap());
    add(&host, 0).await;
    (host, counts)
}

async fn add(host: &Host, number: usize) -> String {
    let name = format!("publisher-{number}.example");
    let tenant = Tenant::new(&name).host(&name);
    host.add(tenant, server(&name)).await.unwrap();
    name
}

fn resident_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let (_, rest) = status.split_once("VmRSS:").unwrap();
    let kibibytes: f64 = rest.split_whitespace().next().unwrap().parse().unwrap();
    kibibytes * 1024.0 / 1e6
}

/// The smallest call, in which the choice of a tenant weighs most.
async fn time_round(router: &Router) -> f64 {
    let body = rpc_body("SendMessage", message("get_adcp_capabilities", json!({})));
    let started = Instant::now();
    for _ in 0..CALLS_IN_A_ROUND {
        let request = Request::post("/a2a/jsonrpc")
            .header("host", "publisher-0.example")
            .header("authorization", "Bearer token")
            .header("a2a-version", "1.0")
            .header("a2a-extensions", adcp_a2a_wire::PROFILE_URI);
        let request = request.body(Body::from(body.clone())).unwrap();
        let response = router.clone().oneshot(request).await.unwrap();
        let response = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        let response: Value = serde_json::from_slice(&response).unwrap();
        assert_eq!(data(&response["result"]["task"])["status"], "completed");
    }
    started.elapsed().as_secs_f64()
}

/// The median over rounds that take turns, so that a busy machine weighs on both alike.
async fn cost_ratio(measured: &Router, base: &Router) -> f64 {
    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        ratios.push(time_round(measured).await / time_round(base).await);
    }
    ratios.sort_by(f64::total_cmp);
    ratios[ROUNDS / 2]
}

#[tokio::main]
async fn main() {
    let (one, one_counts) = counted_host().await;
    let (many, many_counts) = counted_host().await;
    let (emptied, emptied_counts) = counted_host().await;
    let before = resident_megabytes();
    for number in 1..=IDLE_TENANTS {
        add(&many, number).await;
    }
    tokio::time::sleep(Duration::from_secs(3)).await;
    let added = resident_megabytes() - before;
    for number in 1..=IDLE_TENANTS {
        assert!(emptied.remove(&add(&emptied, number).await).await);
    }
    let counts = [one_counts, emptied_counts, many_counts];
    counts.iter().for_each(|it| it.queries.store(0, Relaxed));
    tokio::time::sleep(IDLE_TIME).await;
    let queries = counts.each_ref().map(|it| it.queries.load(Relaxed));
    let connections = counts.each_ref().map(|it| it.connections.load(Relaxed));

    let lone = server("Publisher")
        .database("sqlite::memory:")
        .router()
        .await
        .unwrap();
    let cost = cost_ratio(&many.router(), &one.router()).await;
    let row = |[a, b, c]: [usize; 3]| format!("{a} | {b} | {c}");
    println!("| | one tenant | after 1,000 came and went | with 1,000 idle ones |");
    println!("| --- | --- | --- | --- |");
    println!("| resident memory | | | {added:.1} MB more |");
    println!("| open database connections | {} |", row(connections));
    println!(
        "| queries in {IDLE_TIME:?} without calls | {} |",
        row(queries)
    );
    println!("| time of a call | 1 | | {cost:.2} |");
    let against_lone = cost_ratio(&many.router(), &lone).await;
    println!("\nAgainst a lone server, the call takes {against_lone:.2} times as long.");
}
