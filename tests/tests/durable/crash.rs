//! `example-seller` is killed again and again while buyers duplicate and retry their buys.
//!
//! `ADCP_CRASH_TEST=BUYS,KILLS,SEED` sets the size. The full one is `5000,50,1`.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use adcp_a2a_tests::agent::{A2a, PATIENCE, Process, data, message};
use serde_json::{Value, json};
use tokio::task::{JoinSet, block_in_place};
use tokio::time::sleep;

use crate::databases::{Cluster, Scratch, run_script};

const BUYERS: usize = 16;
const TOKEN: &str = "crash-test-token";

#[derive(Clone, Copy, Debug)]
struct Size {
    buys: usize,
    kills: usize,
    seed: u64,
}

impl Size {
    fn chosen() -> Self {
        let size = std::env::var("ADCP_CRASH_TEST").unwrap_or_else(|_| "200,6,1".to_owned());
        let numbers: Vec<usize> = size
            .split(',')
            .map(|number| number.parse().unwrap())
            .collect();
        Self {
            buys: numbers[0],
            kills: numbers[1],
            seed: numbers[2].try_into().unwrap(),
        }
    }
}

/// The replicas as a load balancer sees them: in turn, dead or alive.
#[derive(Default)]
struct Balancer {
    replicas: Mutex<Vec<A2a>>,
    turn: AtomicUsize,
    retries: AtomicUsize,
}

impl Balancer {
    /// Retries through broken connections and transient errors. Any other error fails the test.
    async fn call(&self, skill: &str, input: &Value) -> Value {
        let started = Instant::now();
        loop {
            let request = {
                let replicas = self.replicas.lock().unwrap();
                let replica = &replicas[self.turn.fetch_add(1, SeqCst) % replicas.len()];
                replica.rpc_request("SendMessage", message(skill, input.clone()))
            };
            let text = async { request.send().await?.text().await }.await;
            let response: Value =
                text.map_or(Value::Null, |text| serde_json::from_str(&text).unwrap());
            let answer = data(&response["result"]["task"]);
            match answer.get("adcp_error") {
                None if answer.is_object() => return answer.clone(),
                None => {}
                Some(error) => assert_eq!(error["recovery"], "transient", "{error}"),
            }
            assert!(
                started.elapsed() < PATIENCE,
                "{skill} was never answered: {response}"
            );
            self.retries.fetch_add(1, SeqCst);
            sleep(Duration::from_millis(25)).await;
        }
    }

    /// Sends a buy twice at once, and once more afterwards.
    async fn buy(&self, request: &Value) -> Vec<Value> {
        let send = || self.call("create_media_buy", request);
        let (first, second) = tokio::join!(send(), send());
        vec![first, second, send().await]
    }

    async fn media_buy_id(&self, answer: &Value) -> String {
        let (mut result, started) = (answer.clone(), Instant::now());
        while result["media_buy_id"].is_null() {
            let request = json!({"task_id": answer["task_id"], "include_result": true});
            let poll = self.call("get_task_status", &request).await;
            result = poll["result"].clone();
            if result["media_buy_id"].is_null() {
                assert!(
                    poll["completed_at"].is_null() && started.elapsed() < PATIENCE,
                    "{poll}"
                );
                sleep(Duration::from_millis(100)).await;
            }
        }
        result["media_buy_id"].as_str().unwrap().to_owned()
    }

    async fn all(&self, skill: &str, mut request: Value, list: &str) -> Vec<Value> {
        let mut items = Vec::new();
        request["pagination"] = json!({"max_results": 100});
        loop {
            let page = self.call(skill, &request).await;
            items.extend(page[list].as_array().unwrap().iter().cloned());
            if page["pagination"]["has_more"] != true {
                return items;
            }
            request["pagination"]["cursor"] = page["pagination"]["cursor"].clone();
        }
    }
}

fn account() -> Value {
    json!({"brand": {"domain": "acme.example"}, "operator": "agency.example"})
}

/// Even buys are confirmed at once, and odd ones are Submitted.
pub(crate) fn request(products: &[Value], number: usize) -> Value {
    let delivery = ["non_guaranteed", "guaranteed"][number % 2];
    let product = products
        .iter()
        .find(|product| product["delivery_type"] == delivery)
        .unwrap();
    let pricing = &product["pricing_options"][0];
    let mut package = json!({
        "product_id": product["product_id"],
        "pricing_option_id": pricing["pricing_option_id"],
        "budget": 50_000 + number,
    });
    if pricing.get("fixed_price").is_none() {
        package["bid_price"] = json!(100);
    }
    json!({
        "idempotency_key": format!("crash-test-{number:08}"),
        "account": account(),
        "brand": {"domain": "acme.example"},
        "start_time": "2099-01-01T00:00:00Z",
        "end_time": "2099-02-01T00:00:00Z",
        "packages": [package],
    })
}

/// Runs the test, and returns what is wrong afterwards.
async fn run(url: &str, replicas: usize, size: Size, cluster: Option<&Cluster>) -> Vec<String> {
    let token = format!("buyer={TOKEN}");
    let flags = [
        "--database",
        url,
        "--token",
        &token,
        "--approval-delay",
        "0",
        "--no-rate-limit",
    ];
    let start = || block_in_place(|| Process::seller(&flags));
    let mut sellers: Vec<_> = (0..replicas).map(|_| start()).collect();
    let balancer = Arc::new(Balancer::default());
    let publish = |sellers: &[Process]| {
        *balancer.replicas.lock().unwrap() =
            sellers.iter().map(|seller| seller.caller(TOKEN)).collect();
    };
    publish(&sellers);
    let products = Arc::new(
        balancer
            .all(
                "get_products",
                json!({"buying_mode": "wholesale"}),
                "products",
            )
            .await,
    );

    let next = Arc::new(AtomicUsize::new(0));
    let mut buyers = JoinSet::new();
    for _ in 0..BUYERS {
        let (balancer, products, next) = (
            Arc::clone(&balancer),
            Arc::clone(&products),
            Arc::clone(&next),
        );
        buyers.spawn(async move {
            let mut answers = Vec::new();
            for number in
                std::iter::repeat_with(|| next.fetch_add(1, SeqCst)).take_while(|n| *n < size.buys)
            {
                answers.push((number, balancer.buy(&request(&products, number)).await));
            }
            answers
        });
    }

    // A moment is a number of buys begun, so that every kill finds calls in flight on any machine.
    let mut random = fastrand::Rng::with_seed(size.seed);
    let mut below = |bound: usize| random.usize(..bound);
    let stretch = size.buys / (size.kills + 1);
    for kill in 0..size.kills {
        let (moment, waited) = (kill * stretch + BUYERS + below(stretch), Instant::now());
        while next.load(SeqCst) < moment {
            assert!(
                waited.elapsed() < PATIENCE,
                "the buyers are stuck:\n{}",
                sellers[0].log()
            );
            sleep(Duration::from_millis(1)).await;
        }
        if let Some(cluster) = cluster.filter(|_| kill == size.kills / 2) {
            block_in_place(|| {
                cluster.crash();
                cluster.start("");
            });
        }
        // Dropping a process sends it SIGKILL.
        drop(sellers.swap_remove(below(replicas)));
        sellers.push(start());
        publish(&sellers);
    }
    let answers: HashMap<_, _> = buyers.join_all().await.into_iter().flatten().collect();
    let problems = audit(&balancer, &products, answers).await;
    let retries = balancer.retries.load(SeqCst);
    println!(
        "{size:?} on {replicas} replicas: {retries} retries, {} problems",
        problems.len()
    );
    problems
}

async fn audit(
    balancer: &Balancer,
    products: &[Value],
    answers: HashMap<usize, Vec<Value>>,
) -> Vec<String> {
    let (mut problems, mut promised) = (Vec::new(), BTreeSet::new());
    for (number, mut answers) in answers {
        answers.push(
            balancer
                .call("create_media_buy", &request(products, number))
                .await,
        );
        let replays = answers
            .iter_mut()
            .filter_map(|answer| answer.as_object_mut().unwrap().remove("replayed"));
        if replays.count() < answers.len() - 1 || answers.iter().any(|answer| *answer != answers[0])
        {
            problems.push(format!("the answers to buy {number} disagree"));
        }
        assert_eq!(answers[0]["status"], ["completed", "submitted"][number % 2]);
        if !promised.insert(balancer.media_buy_id(&answers[0]).await) {
            problems.push(format!("buy {number} was given another's media buy"));
        }
    }
    let tasks = balancer.all("list_tasks", json!({}), "tasks").await;
    if tasks.len() != promised.len() / 2 {
        problems.push(format!(
            "{} buys left {} tasks",
            promised.len(),
            tasks.len()
        ));
    }
    let statuses = [
        "pending_creatives",
        "pending_start",
        "active",
        "paused",
        "completed",
        "rejected",
        "canceled",
    ];
    let everything = json!({"account": account(), "status_filter": statuses});
    for buy in balancer
        .all("get_media_buys", everything, "media_buys")
        .await
    {
        if !promised.remove(buy["media_buy_id"].as_str().unwrap()) {
            problems.push(format!("{} was bought twice", buy["media_buy_id"]));
        }
    }
    problems.extend(promised.iter().map(|id| format!("{id} was lost")));
    problems
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_buy_exists_once_on_sqlite() {
    assert_eq!(
        run(&Scratch::sqlite().url, 1, Size::chosen(), None).await,
        [""; 0]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs"]
async fn every_buy_exists_once_on_three_replicas_over_postgres() {
    let cluster = Cluster::new();
    cluster.start("");
    assert_eq!(
        run(&cluster.url(), 3, Size::chosen(), Some(&cluster)).await,
        [""; 0]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn without_the_claim_the_test_fails() {
    let scratch = Scratch::sqlite();
    adcp_a2a_runtime::Database::open(&scratch.url)
        .await
        .unwrap();
    let forget = "CREATE TRIGGER forget AFTER INSERT ON adcp_claims
                  BEGIN DELETE FROM adcp_claims WHERE id = NEW.id; END";
    run_script(&scratch.url, forget).await;
    let problems = run(
        &scratch.url,
        1,
        Size {
            buys: 20,
            kills: 0,
            seed: 1,
        },
        None,
    )
    .await;
    for symptom in ["disagree", "bought twice"] {
        assert!(
            problems.iter().any(|problem| problem.contains(symptom)),
            "{problems:?}"
        );
    }
}
