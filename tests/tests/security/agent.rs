//! The agent under test, and a loopback port for any router.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Payload, tasks};
use adcp_a2a_runtime::{Database, JwtClaims, OpenTask, Running, SignedBy, Webhooks};
use adcp_a2a_tests::agent::A2a;
use axum::Router;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Notify;

pub(crate) const PUBLIC_URL: &str = "https://ads.example/sales";
pub(crate) const TOKEN: &str = "acme-token";

/// Answers with what it knows of its caller.
#[adcp_agent(name = "Witness", skills(get_adcp_capabilities, get_products))]
#[derive(Default)]
pub(crate) struct Witness {
    pub(crate) go_on: std::sync::Arc<Notify>,
}

/// Claims a signing posture that the runtime must correct.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let capabilities = json!({
        "status": "completed",
        "supported_protocols": ["media_buy"],
        "adcp": {"major_versions": [3], "idempotency": {"supported": false}},
        "webhook_signing": {"supported": false},
    });
    Ok(GetAdcpCapabilitiesResponse::from_json(&capabilities).unwrap())
}

/// The brief `later` is Submitted, and `wait` blocks until the test lets it go on.
#[adcp_skill]
async fn get_products(
    cx: Context<Witness>,
    _: GetProductsRequest,
) -> Result<Reply<tasks::GetProducts>, AdcpError> {
    match cx.input()["brief"].as_str() {
        Some("later") => return Ok(Submitted::<tasks::GetProducts>::external().into()),
        Some("wait") => cx.go_on.notified().await,
        _ => {}
    }
    let caller = cx.caller();
    let seen = json!({
        "principal": caller.principal(),
        "key_id": caller.attribute::<SignedBy>().map(SignedBy::key_id),
        "may_buy": caller.attribute::<JwtClaims>().map(|claims| claims.has_scope("buy")),
    });
    Ok(products(json!({"seen": seen})).into())
}

pub(crate) fn products(ext: Value) -> GetProductsResponse {
    let response =
        json!({"status": "completed", "cache_scope": "public", "products": [], "ext": ext});
    GetProductsResponse::from_json(&response).unwrap()
}

pub(crate) fn brief(brief: &str) -> Value {
    json!({"buying_mode": "brief", "brief": brief})
}

/// A request that will be Submitted, with this webhook registration.
pub(crate) fn later(config: Value) -> Value {
    json!({"buying_mode": "brief", "brief": "later", "push_notification_config": config})
}

pub(crate) async fn memory() -> Database {
    Database::open("sqlite::memory:").await.unwrap()
}

pub(crate) fn server(database: &Database) -> Server<Witness> {
    server_of(Witness::default(), database)
}

pub(crate) fn server_of(agent: Witness, database: &Database) -> Server<Witness> {
    Server::new(agent)
        .with_database(database.clone())
        .bearer_token("acme", TOKEN)
        .public_url(PUBLIC_URL)
}

pub(crate) async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub(crate) async fn serve(router: Router) -> String {
    let (listener, url) = listen().await;
    tokio::spawn(async move { axum::serve(listener, router).await });
    url
}

pub(crate) struct Seller {
    pub(crate) acme: A2a,
    pub(crate) database: Database,
    pub(crate) running: Running,
}

impl Seller {
    pub(crate) async fn start(
        database: Database,
        configure: impl FnOnce(Server<Witness>) -> Server<Witness>,
    ) -> Self {
        let running = configure(server(&database)).start().await.unwrap();
        Self {
            acme: A2a::new(&serve(running.router()).await, Some(TOKEN)),
            database,
            running,
        }
    }

    /// A seller whose webhooks may reach the test's own listeners.
    pub(crate) async fn with_webhooks() -> Self {
        Self::start(memory().await, |server| {
            server.webhooks(Webhooks::new().allow_loopback())
        })
        .await
    }

    pub(crate) async fn submit(&self, input: Value) -> OpenTask<tasks::GetProducts> {
        let answer = self.acme.call("get_products", input).await;
        let task_id = answer["task_id"]
            .as_str()
            .unwrap_or_else(|| panic!("{answer}"));
        OpenTask::find(&self.database, task_id).await.unwrap()
    }

    /// Submits a task with this registration, and completes it.
    pub(crate) async fn notify(&self, config: Value) {
        self.submit(later(config))
            .await
            .complete(products(json!({})))
            .await
            .unwrap();
    }

    pub(crate) async fn document(&self, path: &str) -> Value {
        let response = self
            .acme
            .bare(reqwest::Method::GET, path)
            .send()
            .await
            .unwrap();
        adcp_a2a_tests::agent::json_of(response).await
    }

    pub(crate) async fn jwks(&self) -> Value {
        self.document("/.well-known/jwks.json").await
    }

    /// Stops the agent, and counts the events that it has left undelivered.
    pub(crate) async fn stop(self) -> i64 {
        self.running.shutdown().await;
        outbox_size(&self.database).await
    }

    pub(crate) async fn wait_for_empty_outbox(&self) {
        let is_empty = async || (outbox_size(&self.database).await == 0).then_some(());
        adcp_a2a_tests::agent::eventually("an empty outbox", is_empty).await;
    }
}

pub(crate) async fn outbox_size(database: &Database) -> i64 {
    database
        .query("SELECT COUNT(*) FROM adcp_outbox", &[])
        .await
        .unwrap()[0]
        .get(0)
        .unwrap()
}

/// A new, empty database on the server at `ADCP_TEST_POSTGRES`.
pub(crate) async fn postgres() -> Database {
    let url = adcp_a2a_tests::outside::fresh_database().await;
    Database::open(&url).await.unwrap()
}
