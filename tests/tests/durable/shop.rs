//! An agent that does as it is told. Its orders come in a request's `context`, which a retry may change.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CanAskForInput, CanSubmit, CreateMediaBuyWorking, Payload};
use adcp_a2a_runtime::{Running, Transaction};
use adcp_a2a_tests::agent::{A2a, eventually};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

/// Takes orders.
#[adcp_agent(
    name = "Shop",
    skills(
        get_adcp_capabilities,
        create_media_buy,
        update_media_buy,
        si_send_message
    )
)]
pub(crate) struct Shop {
    runs: AtomicUsize,
    waiting: AtomicUsize,
    gate: Semaphore,
}

impl Shop {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self {
            runs: 0.into(),
            waiting: 0.into(),
            gate: Semaphore::new(0),
        })
    }

    pub(crate) fn runs(&self) -> usize {
        self.runs.load(Ordering::SeqCst)
    }

    pub(crate) async fn until_waiting(&self, count: usize) {
        let reached = async || (self.waiting.load(Ordering::SeqCst) >= count).then_some(());
        eventually("handlers to reach the gate", reached).await;
    }

    pub(crate) fn open_gate(&self) {
        self.gate.add_permits(1000);
    }
}

/// Says what it serves.
#[adcp_skill]
pub(crate) fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(typed(json!({
        "status": "completed",
        "supported_protocols": ["media_buy"],
        "adcp": {"major_versions": [3], "idempotency": {"supported": true, "replay_ttl_seconds": 4000}},
    })))
}

/// The skill whose effects all lie in its transaction.
pub(crate) const INSIDE: &str = "create_media_buy";

/// Takes an order.
#[adcp_skill(transactional)]
async fn create_media_buy(
    cx: Context<Shop>,
    _: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    if let Some(attempts) = cx.input()["context"]["job"].as_array() {
        let attempts = attempts
            .iter()
            .map(|step| step.as_str().unwrap().to_owned())
            .collect();
        let delay =
            std::time::Duration::from_secs(cx.input()["context"]["delay"].as_u64().unwrap_or(0));
        cx.runs.fetch_add(1, Ordering::SeqCst);
        return Ok(Submitted::job(Approve { attempts }).after(delay).into());
    }
    take_order(cx, Reply::from).await
}

/// The skill whose effects may lie elsewhere.
pub(crate) const ELSEWHERE: &str = "update_media_buy";

/// Takes an order, too.
#[adcp_skill]
async fn update_media_buy(
    cx: Context<Shop>,
    _: UpdateMediaBuyRequest,
) -> Result<Reply<tasks::UpdateMediaBuy>, AdcpError> {
    take_order(cx, Reply::from).await
}

/// Answers in a session.
#[adcp_skill]
fn si_send_message(
    cx: Context<Shop>,
    _: SiSendMessageRequest,
) -> Result<SiSendMessageResponse, AdcpError> {
    Ok(typed(
        json!({"status": "completed", "session_id": cx.input()["session_id"], "session_status": "active"}),
    ))
}

async fn take_order<T: CanSubmit + CanAskForInput>(
    cx: Context<Shop>,
    done: fn(T::Response) -> Reply<T>,
) -> Result<Reply<T>, AdcpError> {
    cx.runs.fetch_add(1, Ordering::SeqCst);
    let steps = cx.input()["context"]["do"].as_str().unwrap_or_default();
    if steps.contains("external") {
        return Ok(Submitted::external()
            .with_message("Awaiting a signature")
            .into());
    }
    let response = work(&cx, steps).await?;
    if steps.contains("ask") {
        let reason: T::InputRequired = typed(json!({"reason": "APPROVAL_REQUIRED"}));
        return Ok(InputRequired::new(reason).into());
    }
    Ok(done(typed(response)))
}

async fn work(cx: &Context<Shop>, steps: &str) -> Result<Value, AdcpError> {
    cx.transaction().query("SELECT id FROM orders", &[]).await?;
    if steps.contains("wait") {
        cx.waiting.fetch_add(1, Ordering::SeqCst);
        cx.gate.acquire().await.unwrap().forget();
    }
    let id = format!("mb-{}", uuid::Uuid::new_v4());
    if !steps.contains("no-write") {
        add_order(cx.transaction(), &id).await;
    }
    let mut response = confirmation(&id);
    for step in steps.split(' ') {
        match step {
            "outside" => cx.transaction().begin_outside_effect(),
            "turned-down" => cx.transaction().cancel_outside_effect(),
            "hold" => std::future::pending().await,
            "refuse" => return Err(AdcpError::new(ErrorCode::BudgetTooLow, "too little")),
            "busy" => return Err(AdcpError::new(ErrorCode::ServiceUnavailable, "later")),
            "unknown" => return Err(cx.outcome_unknown("the ad server didn't answer")),
            "bad-sql" => drop(cx.transaction().execute("DELETE FROM nowhere", &[]).await?),
            "panic" => panic!("db login failed for user ads_rw"),
            "tenant" => response["ext"] = json!({"tenant": cx.database().tenant()}),
            "invalid" => response["revision"] = 0.into(),
            _ => {}
        }
    }
    Ok(response)
}

/// Follows one list of steps on each attempt.
#[derive(Serialize, Deserialize)]
pub(crate) struct Approve {
    attempts: Vec<String>,
}

impl Job for Approve {
    type Agent = Shop;
    type Task = tasks::CreateMediaBuy;
    const NAME: &'static str = "approve";
    const MAX_ATTEMPTS: u32 = 2;

    async fn run(self, cx: Context<Shop>) -> Result<CreateMediaBuyResponse, AdcpError> {
        let steps = &self.attempts[cx.attempt().unwrap() as usize - 1];
        if steps.contains("report") {
            let step = format!("{} for {}", cx.task_id().unwrap(), cx.caller().principal());
            cx.progress(typed::<CreateMediaBuyWorking>(
                json!({"percentage": 40, "current_step": step}),
            ));
        }
        work(&cx, steps).await.map(typed)
    }
}

pub(crate) fn typed<P: Payload>(json: Value) -> P {
    P::from_json(&json).unwrap()
}

/// A response that both skills may give.
pub(crate) fn confirmation(id: &str) -> Value {
    json!({"status": "completed", "media_buy_id": id, "revision": 1, "confirmed_at": null, "packages": []})
}

pub(crate) async fn add_order(transaction: &Transaction, id: &str) {
    transaction
        .execute("INSERT INTO orders VALUES ($1)", &[&id])
        .await
        .unwrap();
}

/// A request that both skills take, under a key made of `name`.
pub(crate) fn order(name: &str, context: Value) -> Value {
    json!({
        "idempotency_key": format!("key-{name:->16}"),
        "account": {"account_id": "main"},
        "brand": {"domain": "acme.example"},
        "media_buy_id": "mb-0",
        "proposal_id": "spring",
        "total_budget": {"amount": 1000, "currency": "USD"},
        "start_time": "asap",
        "end_time": "2099-01-01T00:00:00Z",
        "context": context,
    })
}

pub(crate) fn doing(name: &str, steps: &str) -> Value {
    order(name, json!({"do": steps}))
}

/// The error's code, or else the response's status.
pub(crate) fn verdict(response: &Value) -> &str {
    let code = response["adcp_error"]["code"].as_str();
    code.or(response["status"].as_str())
        .unwrap_or_else(|| panic!("{response}"))
}

/// One running server of the shop.
pub(crate) struct Replica {
    pub(crate) acme: A2a,
    pub(crate) rival: A2a,
    pub(crate) database: Database,
    shop: Arc<Shop>,
    running: Running,
}

impl Replica {
    pub(crate) async fn start(url: &str) -> Self {
        Self::start_with(url, |server| server).await
    }

    pub(crate) async fn start_with(
        url: &str,
        adjust: impl FnOnce(Server<Shop>) -> Server<Shop>,
    ) -> Self {
        let shop = Shop::new();
        let database = Database::open(url).await.unwrap();
        let server = Server::from_shared(Arc::clone(&shop))
            .bearer_token("acme", "acme-token")
            .bearer_token("rival", "rival-token")
            .with_database(database.clone())
            .migrations("shop", &["CREATE TABLE orders (id TEXT PRIMARY KEY)"])
            .job::<Approve>();
        let running = adjust(server).start().await.unwrap();
        let url = serve(running.router()).await;
        let (acme, rival) = (
            A2a::new(&url, Some("acme-token")),
            A2a::new(&url, Some("rival-token")),
        );
        Self {
            acme,
            rival,
            database,
            shop,
            running,
        }
    }

    pub(crate) async fn stop(&self) {
        self.running.clone().shutdown().await;
    }

    /// How often a handler has run here.
    pub(crate) fn runs(&self) -> usize {
        self.shop.runs()
    }

    /// The ids of the committed orders.
    pub(crate) async fn orders(&self) -> Vec<Value> {
        let rows = self
            .database
            .query("SELECT id FROM orders ORDER BY id", &[])
            .await
            .unwrap();
        rows.iter()
            .map(|row| row.get::<String>(0).unwrap().into())
            .collect()
    }

    pub(crate) async fn until_waiting(&self, count: usize) {
        self.shop.until_waiting(count).await;
    }

    pub(crate) fn open_gate(&self) {
        self.shop.open_gate();
    }

    /// Starts a call without waiting for its answer.
    pub(crate) fn begin(
        &self,
        skill: &'static str,
        input: Value,
    ) -> tokio::task::JoinHandle<Value> {
        let caller = self.acme.clone();
        tokio::spawn(async move { caller.call(skill, input).await })
    }

    /// Submits an order, and gives its `task_id`.
    pub(crate) async fn submit(&self, input: Value) -> String {
        let answer = self.acme.call(INSIDE, input).await;
        assert_eq!(verdict(&answer), "submitted");
        answer["task_id"].as_str().unwrap().to_owned()
    }

    pub(crate) async fn poll(&self, task_id: &str) -> Value {
        self.acme
            .call(
                "get_task_status",
                json!({"task_id": task_id, "include_result": true}),
            )
            .await
    }

    pub(crate) async fn until_finished(&self, task_id: &str) -> Value {
        let finished =
            async || Some(self.poll(task_id).await).filter(|poll| poll["completed_at"].is_string());
        eventually("the task to finish", finished).await
    }

    pub(crate) async fn is_ready(&self) -> bool {
        let response = self
            .acme
            .bare(reqwest::Method::GET, "/readyz")
            .send()
            .await
            .unwrap();
        response.status().is_success()
    }
}

/// Serves on a free port until the test ends, and gives the URL.
pub(crate) async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}
