//! An agent whose handlers do what the request's `brief` or `po_number` tells them.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{GetProductsInputRequired, GetProductsWorking, Payload};
use adcp_a2a_runtime::{Limits, Running};
use adcp_a2a_tests::agent::{A2a, eventually, message};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};
use tokio::task::JoinHandle;

pub(crate) const SECRET: &str = "db login failed for user ads_rw";

/// Does as it is told.
#[adcp_agent(
    name = "Probe",
    skills(get_adcp_capabilities, get_products, create_media_buy)
)]
pub(crate) struct Probe {
    /// A held handler goes on when it gets a permit.
    gate: Semaphore,
    pub(crate) started: AtomicUsize,
    pub(crate) finished: AtomicUsize,
    pub(crate) cancelled: AtomicUsize,
}

/// Set by a tower layer.
#[derive(Clone)]
pub(crate) struct Region(pub(crate) &'static str);

fn typed<T: Payload>(json: Value) -> T {
    T::from_json(&json).unwrap()
}

fn step(number: usize) -> GetProductsWorking {
    typed(json!({"step_number": number}))
}

/// Says what the agent is.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let stale = json!({"major_versions": [2], "idempotency": {"supported": false}});
    Ok(typed(
        json!({"status": "completed", "adcp": stale, "supported_protocols": ["media_buy"]}),
    ))
}

/// Lists no products, in many ways.
#[adcp_skill]
async fn get_products(
    cx: Context<Probe>,
    request: GetProductsRequest,
) -> Result<Reply<tasks::GetProducts>, AdcpError> {
    cx.started.fetch_add(1, Ordering::SeqCst);
    let mut response = json!({"status": "completed", "cache_scope": "public", "products": []});
    match request.brief.as_deref().unwrap_or_default() {
        "panic" => panic!("{SECRET}"),
        "fail" => return Err(AdcpError::internal(SECRET)),
        "refuse" => return Err(AdcpError::new(ErrorCode::PolicyViolation, "not that")),
        "invalid" => response["governance_context"] = "".into(),
        "stamp" => response["status"] = "submitted".into(),
        "meddle" => {
            response["context"] = json!({"invented": true});
            response["replayed"] = false.into();
            response["context_id"] = "c".into();
        }
        "submit" => return Ok(Submitted::external().into()),
        "ask" => {
            let question: GetProductsInputRequired =
                typed(json!({"reason": "CLARIFICATION_NEEDED"}));
            return Ok(InputRequired::new(question).into());
        }
        "steps" => (1..=3).for_each(|number| cx.progress(step(number))),
        "flood" => {
            for _ in 0..2000 {
                cx.progress_text("x".repeat(16 * 1024));
                tokio::task::yield_now().await;
            }
        }
        "hold" => {
            cx.progress(step(1));
            tokio::select! {
                permit = cx.gate.acquire() => permit.unwrap().forget(),
                () = cx.cancelled() => drop(cx.cancelled.fetch_add(1, Ordering::SeqCst)),
            }
            cx.progress(step(2));
        }
        "large" => response["ext"] = json!({"padding": "x".repeat(100_000)}),
        "context" => response["ext"] = json!({"input": cx.input(), "context": request.context}),
        "who" => {
            response["ext"] = json!({
                "caller": cx.caller().principal(),
                "account": cx.account().map(ResolvedAccount::id),
                "header": cx.headers().get("x-trace").map(|value| value.to_str().unwrap()),
                "region": cx.extensions().get::<Region>().map(|region| region.0),
                "transport": cx.transport().as_str(),
                "input": cx.input(),
            });
        }
        _ => {}
    }
    cx.finished.fetch_add(1, Ordering::SeqCst);
    Ok(typed::<GetProductsResponse>(response).into())
}

/// Buys nothing.
#[adcp_skill]
async fn create_media_buy(
    cx: Context<Probe>,
    request: CreateMediaBuyRequest,
) -> Result<CreateMediaBuyResponse, AdcpError> {
    let number = cx.started.fetch_add(1, Ordering::SeqCst);
    if request.po_number.as_deref() == Some("hold") {
        cx.gate.acquire().await.unwrap().forget();
    }
    cx.cancelled
        .fetch_add(cx.is_cancelled().into(), Ordering::SeqCst);
    cx.finished.fetch_add(1, Ordering::SeqCst);
    let id = format!("buy-{number}");
    Ok(typed(
        json!({"status": "completed", "media_buy_id": id, "confirmed_at": null, "revision": 1, "packages": []}),
    ))
}

pub(crate) fn brief(text: &str) -> Value {
    json!({"buying_mode": "brief", "brief": text})
}

pub(crate) fn buy(po_number: &str) -> Value {
    json!({
        "idempotency_key": "0123456789abcdef",
        "po_number": po_number,
        "account": {"account_id": "main"},
        "brand": {"domain": "acme.example"},
        "start_time": "asap",
        "end_time": "2099-01-01T00:00:00Z",
        "packages": [{"product_id": "p", "pricing_option_id": "o", "budget": 100}],
    })
}

/// Sends without waiting, and gives the parameters that name the Task.
pub(crate) async fn begin(caller: &A2a, skill: &str, input: Value) -> Value {
    let mut params = message(skill, input);
    params["configuration"] = json!({"returnImmediately": true});
    let task = &caller.rpc("SendMessage", params).await["result"]["task"];
    assert_eq!(task["status"]["state"], "TASK_STATE_WORKING");
    json!({"id": task["id"]})
}

pub(crate) async fn reaches(caller: &A2a, task: &Value, state: &str) -> Value {
    let check = async || {
        let task = caller.rpc("GetTask", task.clone()).await["result"].take();
        (task["status"]["state"] == state).then_some(task)
    };
    eventually(state, check).await
}

pub(crate) async fn counts(counter: &AtomicUsize, wanted: usize) {
    eventually("a handler", async || {
        (counter.load(Ordering::SeqCst) == wanted).then_some(())
    })
    .await;
}

impl Probe {
    pub(crate) fn new() -> Arc<Self> {
        let zero = || AtomicUsize::new(0);
        Arc::new(Self {
            gate: Semaphore::new(0),
            started: zero(),
            finished: zero(),
            cancelled: zero(),
        })
    }

    /// A server without an authenticator or a file.
    pub(crate) fn server(self: &Arc<Self>) -> Server<Self> {
        Server::from_shared(Arc::clone(self)).database("sqlite::memory:")
    }

    pub(crate) fn release(&self) {
        self.gate.add_permits(1);
    }

    pub(crate) fn runs(&self) -> usize {
        self.started.load(Ordering::SeqCst)
    }
}

/// A probe that serves itself on loopback, with two callers.
pub(crate) struct Served {
    pub(crate) probe: Arc<Probe>,
    pub(crate) url: String,
    pub(crate) alice: A2a,
    pub(crate) bob: A2a,
    pub(crate) stop: oneshot::Sender<()>,
    pub(crate) serving: JoinHandle<Result<(), StartError>>,
}

pub(crate) fn serve() -> Served {
    serve_with(|server| server)
}

pub(crate) fn serve_limited(change: impl FnOnce(&mut Limits)) -> Served {
    let mut limits = Limits::default();
    change(&mut limits);
    serve_with(|server| server.limits(limits))
}

pub(crate) fn serve_with(configure: impl FnOnce(Server<Probe>) -> Server<Probe>) -> Served {
    crate::operations::record();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let probe = Probe::new();
    let (stop, stopped) = oneshot::channel();
    let server = probe
        .server()
        .bearer_token("alice", "alice-token")
        .bearer_token("bob", "bob-token");
    let server = configure(server).shutdown_on(async { drop(stopped.await) });
    let (alice, bob) = (
        A2a::new(&url, Some("alice-token")),
        A2a::new(&url, Some("bob-token")),
    );
    Served {
        probe,
        url,
        alice,
        bob,
        stop,
        serving: tokio::spawn(server.serve_on(listener)),
    }
}

/// Serves an application that has the agent's routes somewhere in it, and gives its URL.
pub(crate) async fn serve_inside(
    server: Server<Probe>,
    app: impl FnOnce(&Running) -> axum::Router,
) -> String {
    let app = app(&server.start().await.unwrap());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}
