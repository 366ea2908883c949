//! The released `example-seller` writes a database, and goes on running while it is migrated.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adcp_a2a_runtime::UnresolvedClaim;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_store::{NewJob, NewTask, OutboxEvent, Store, StoredKey, TaskKey};
use adcp_a2a_tests::agent::{A2a, Process, eventually, json_of};
use axum::http::StatusCode;
use axum::routing::post;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use crate::crash::request;
use crate::databases::{Scratch, run_script};
use crate::shop::{serve, typed, verdict};

macro_rules! with_the_released_seller {
    ($($test:ident),*) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs $ADCP_RELEASED_SELLER"]
            async fn sqlite() {
                super::$test(&super::Scratch::sqlite().url).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs $ADCP_RELEASED_SELLER, and PostgreSQL at $ADCP_TEST_POSTGRES"]
            async fn postgres() {
                let scratch = super::Scratch::postgres().await;
                super::$test(&scratch.url).await;
                scratch.remove().await;
            }
        }
    )*};
}

with_the_released_seller!(
    what_the_released_seller_left_is_finished,
    a_released_replica_serves_on_and_sees_no_other_tenant
);

const BUY: &str = "create_media_buy";

fn flags<'a>(url: &'a str, approval_delay: &'a str) -> [&'a str; 7] {
    let (token, delay) = ("acme=acme-token", approval_delay);
    [
        "--sandbox",
        "--database",
        url,
        "--token",
        token,
        "--approval-delay",
        delay,
    ]
}

fn released(url: &str, approval_delay: &str) -> Process {
    let program = std::env::var_os("ADCP_RELEASED_SELLER");
    let mut command = Command::new(program.expect("ADCP_RELEASED_SELLER is not set"));
    command
        .args(["--listen", "127.0.0.1:0"])
        .args(flags(url, approval_delay));
    block_in_place(|| Process::start(&mut command))
}

/// A receiver that refuses webhooks until it is opened.
struct Hook {
    url: String,
    is_open: Arc<AtomicBool>,
    /// Each with whether it was accepted.
    seen: Arc<Mutex<Vec<(bool, Value)>>>,
}

impl Hook {
    async fn new(is_open: bool) -> Self {
        let (is_open, seen) = (
            Arc::new(AtomicBool::new(is_open)),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let (state, log) = (Arc::clone(&is_open), Arc::clone(&seen));
        let receive = post(async move |body: String| {
            let accepts = state.load(Ordering::SeqCst);
            log.lock()
                .unwrap()
                .push((accepts, serde_json::from_str(&body).unwrap()));
            if accepts {
                StatusCode::OK
            } else {
                StatusCode::BAD_GATEWAY
            }
        });
        let url = serve(axum::Router::new().route("/", receive)).await;
        Self { url, is_open, seen }
    }

    async fn webhook(&self, task: &Value, accepted: bool) -> Value {
        let find = async || {
            let seen = self.seen.lock().unwrap();
            let mut bodies = seen
                .iter()
                .filter(|seen| seen.0 == accepted)
                .map(|seen| &seen.1);
            bodies
                .find(|body| body["task_id"] == task["task_id"])
                .cloned()
        };
        eventually("a webhook", find).await
    }
}

/// Makes buys. Even ones are confirmed at once, and odd ones are Submitted.
async fn buys(acme: &A2a, hook: &Hook) -> impl Fn(usize) -> Value + use<> {
    let listed = acme
        .call("get_products", json!({"buying_mode": "wholesale"}))
        .await;
    let url = hook.url.clone();
    move |number| {
        let mut buy = request(listed["products"].as_array().unwrap(), number);
        buy["push_notification_config"] = json!({"url": url, "operation_id": "op"});
        buy
    }
}

async fn keys(acme: &A2a) -> Value {
    let request = acme.bare(reqwest::Method::GET, "/.well-known/jwks.json");
    json_of(request.send().await.unwrap()).await["keys"].take()
}

async fn what_the_released_seller_left_is_finished(url: &str) {
    let hook = Hook::new(false).await;
    let mut old = released(url, "0");
    let acme = old.caller("acme-token");
    let buy = buys(&acme, &hook).await;
    // None of its skills can leave a claim unresolved, so one of its claims is set back to that.
    let doubtful = acme.call(BUY, buy(2)).await;
    let set_back = format!(
        "UPDATE adcp_claims SET state = 'running', token = 7, lease_until = 0, response = NULL,
             expires_at = NULL, purge_at = NULL, principal = 'acme', task_type = '{BUY}',
             adcp_release = '3.2', request = '{}'",
        buy(2)
    );
    run_script(url, &set_back).await;
    let (bought, announced) = (acme.call(BUY, buy(0)).await, acme.call(BUY, buy(1)).await);
    let undelivered = hook.webhook(&announced, false).await;
    let old_keys = keys(&acme).await;
    assert!(old.terminate().await.success());
    let mut old = released(url, "3600");
    let waiting = old.caller("acme-token").call(BUY, buy(3)).await;
    assert!(old.terminate().await.success());
    run_script(
        url,
        "UPDATE adcp_tasks SET run_at = 0 WHERE run_at IS NOT NULL",
    )
    .await;

    let refusal = Database::open_existing(url).await.unwrap_err();
    assert!(refusal.to_string().contains("is in format 1"), "{refusal}");
    hook.is_open.store(true, Ordering::SeqCst);
    let new = block_in_place(|| Process::seller(&flags(url, "0")));
    let acme = new.caller("acme-token");

    let mut replay = acme.call(BUY, buy(0)).await;
    assert_eq!(
        replay.as_object_mut().unwrap().remove("replayed"),
        Some(true.into())
    );
    assert_eq!(replay, bought);
    assert_eq!(hook.webhook(&waiting, true).await["status"], "completed");
    assert_eq!(hook.webhook(&announced, true).await, undelivered);
    assert_eq!(keys(&acme).await, old_keys);

    assert_eq!(
        verdict(&acme.call(BUY, buy(2)).await),
        "IDEMPOTENCY_IN_FLIGHT"
    );
    let database = Database::open_existing(url).await.unwrap();
    let claim = UnresolvedClaim::list(&database).await.unwrap().remove(0);
    claim
        .complete::<tasks::CreateMediaBuy>(typed(doubtful.clone()))
        .await
        .unwrap();
    assert_eq!(
        acme.call(BUY, buy(2)).await["media_buy_id"],
        doubtful["media_buy_id"]
    );
}

async fn a_released_replica_serves_on_and_sees_no_other_tenant(url: &str) {
    let hook = Hook::new(true).await;
    let old = released(url, "0");
    let acme = old.caller("acme-token");
    let buy = buys(&acme, &hook).await;
    let old_keys = keys(&acme).await;
    let submit = async |number| {
        let task = acme.call(BUY, buy(number)).await;
        assert_eq!(verdict(&task), "submitted", "{}", old.log());
        assert_eq!(hook.webhook(&task, true).await["status"], "completed");
        task
    };
    // It has prepared its statements before the migration, and is busy during it.
    let first = submit(1).await;
    let migrated = AtomicBool::new(false);
    let migrate = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let store = Store::open(url).await.unwrap();
        migrated.store(true, Ordering::SeqCst);
        store
    };
    let keep_busy = async |lane: usize| {
        let numbers = (1..).map(|round| 10 * round + lane);
        for number in numbers.take_while(|_| !migrated.load(Ordering::SeqCst)) {
            submit(number).await;
        }
    };
    let (store, ..) = tokio::join!(migrate, keep_busy(1), keep_busy(3), keep_busy(5));

    let other = store.for_tenant("other").for_caller("acme");
    let key = give_work_to(&other, &store, &first, &hook).await;
    // Work that is due later than the other tenant's gets done, so the workers have passed that by.
    submit(3).await;
    assert_eq!(acme.call(BUY, buy(1)).await["task_id"], first["task_id"]);
    let ready = acme
        .bare(reqwest::Method::GET, "/readyz")
        .send()
        .await
        .unwrap();
    assert!(ready.status().is_success());

    let poll = acme
        .call("get_task_status", json!({"task_id": key.task_id}))
        .await;
    assert_eq!(verdict(&poll), "REFERENCE_NOT_FOUND");
    let open = acme
        .call(
            "list_tasks",
            json!({"filters": {"statuses": ["submitted"]}}),
        )
        .await;
    assert_eq!(open["tasks"], json!([]));
    assert_eq!(keys(&acme).await, old_keys);
    let job = other
        .lease_job(&key, Duration::ZERO)
        .await
        .unwrap()
        .unwrap();
    let event = other
        .due_deliveries(&[], &mut String::new(), 9)
        .await
        .unwrap()
        .remove(0);
    let event = other
        .lease_delivery(event.id, Duration::ZERO)
        .await
        .unwrap()
        .unwrap();
    assert_eq!((job.attempt, event.attempts), (1, 1), "it tried them");
}

/// A due job, a due webhook and a signing key, each of a kind that the released seller would take.
async fn give_work_to(other: &Store, default: &Store, model: &Value, hook: &Hook) -> TaskKey {
    let model = default
        .task_by_id(model["task_id"].as_str().unwrap())
        .await
        .unwrap()
        .unwrap();
    let names = default
        .database()
        .query("SELECT job_name FROM adcp_tasks", &[])
        .await;
    let name: String = names.unwrap()[0].get(0).unwrap();
    let key = TaskKey {
        task_id: "others".into(),
        ..model.key
    };
    let task = NewTask {
        key: &key,
        account: model.account.as_deref(),
        task_type: BUY,
        protocol: &model.protocol,
        release: &model.release,
        retention: Duration::ZERO,
        search: "",
        detail: &model.detail.unwrap(),
        job: Some(NewJob {
            name: &name,
            data: "{}",
            delay: Duration::ZERO,
        }),
    };
    let event = OutboxEvent {
        receiver: "buyer/".into(),
        target: json!({"url": hook.url, "mode": "signed"}).to_string(),
        body: b"{}".to_vec(),
    };
    let transaction = other.database().transaction();
    other.insert_task(&transaction, &task).await.unwrap();
    other.enqueue_for(&transaction, &event, &key).await.unwrap();
    transaction.commit().await.unwrap();
    let signing_key = StoredKey {
        generation: 2,
        key_id: "others".into(),
        ..default.signing_keys().await.unwrap().remove(0)
    };
    assert!(other.add_signing_key(signing_key).await.unwrap());
    key
}
