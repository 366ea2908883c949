//! An agent that submits work, calls another agent, or answers wrongly, as its brief says.

use adcp_a2a_runtime::client::Client;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Payload, tasks};
use adcp_a2a_runtime::{Database, Job, Running, Webhooks};
use adcp_a2a_tests::agent::A2a;
use axum::Router;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};

/// Knows its own URL, so that its job can call it.
#[adcp_agent(name = "Broker", skills(get_adcp_capabilities, get_products))]
struct Broker {
    url: String,
}

/// Declares the least that it may.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let adcp = json!({"major_versions": [3], "idempotency": {"supported": false}});
    let json = json!({"status": "completed", "supported_protocols": ["media_buy"], "adcp": adcp});
    Ok(Payload::from_json(&json).unwrap())
}

/// Does what the brief says.
#[adcp_skill]
async fn get_products(
    cx: Context<Broker>,
    _: GetProductsRequest,
) -> Result<Reply<tasks::GetProducts>, AdcpError> {
    let mut json = json!({"status": "completed", "cache_scope": "public", "products": []});
    match cx.input()["brief"].as_str() {
        Some("job") => return Ok(Submitted::job(AskAround).into()),
        Some("external") => return Ok(Submitted::<tasks::GetProducts>::external().into()),
        Some("fail") => return Err(AdcpError::internal("the catalog is down")),
        Some("invalid") => drop(json.as_object_mut().unwrap().remove("cache_scope")),
        _ => {}
    }
    Ok(GetProductsResponse::from_json(&json).unwrap().into())
}

/// Calls the agent again, through the client.
#[derive(Serialize, Deserialize)]
struct AskAround;

impl Job for AskAround {
    type Agent = Broker;
    type Task = tasks::GetProducts;
    const NAME: &'static str = "ask_around";

    async fn run(self, cx: Context<Broker>) -> Result<GetProductsResponse, AdcpError> {
        let client = Client::builder(&cx.url).connect().await.unwrap();
        let request = GetProductsRequest::from_json(&brief("now")).unwrap();
        Ok(client.call(request).await.unwrap().completed().unwrap())
    }
}

pub(crate) fn brief(brief: &str) -> Value {
    json!({"buying_mode": "brief", "brief": brief})
}

pub(crate) struct Started {
    pub(crate) caller: A2a,
    pub(crate) database: Database,
    pub(crate) running: Running,
    /// One agent runs at a time, since all would set the same gauges.
    _turn: MutexGuard<'static, ()>,
}

/// Starts the agent, with `receiver` beside it for its webhooks.
pub(crate) async fn start(receiver: Router) -> Started {
    static TURN: Mutex<()> = Mutex::const_new(());
    let turn = TURN.lock().await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let database = Database::open("sqlite::memory:").await.unwrap();
    let server = Server::new(Broker { url: url.clone() })
        .with_database(database.clone())
        .job::<AskAround>()
        .webhooks(Webhooks::new().allow_loopback());
    let running = server.start().await.unwrap();
    let router = running.router().merge(receiver);
    tokio::spawn(async move { axum::serve(listener, router).await });
    Started {
        caller: A2a::new(&url, None),
        database,
        running,
        _turn: turn,
    }
}
