//! An example agent is killed again and again while buyers duplicate and retry their buys.
//!
//! `ADCP_CRASH_TEST=BUYS,KILLS,SEED` sets the size. The full one is `5000,50,1`.

mod balancer;
mod subject;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use adcp_a2a_tests::agent::{PATIENCE, Process};
use serde_json::{Value, json};
use tokio::task::{JoinSet, block_in_place};
use tokio::time::sleep;

use self::balancer::Balancer;
use self::subject::{Subject, TOKEN, account};
use crate::databases::{Cluster, Scratch, run_script};
use crate::servers::Bouncer;

const BUYERS: usize = 16;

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
async fn run(
    subject: Subject<'_>,
    replicas: usize,
    size: Size,
    cluster: Option<&Cluster>,
) -> Vec<String> {
    let start = || block_in_place(|| subject.start());
    let mut sellers: Vec<_> = (0..replicas).map(|_| start()).collect();
    let balancer = Arc::new(Balancer::default());
    let publish = |sellers: &[Process]| {
        *balancer.replicas.lock().unwrap() =
            sellers.iter().map(|seller| seller.caller(TOKEN)).collect();
    };
    publish(&sellers);
    let products = Arc::new(subject.products(&balancer).await);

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
    let problems = audit(subject, &balancer, &products, answers).await;
    let retries = balancer.retries.load(SeqCst);
    println!(
        "{size:?} on {replicas} replicas: {retries} retries, {} problems",
        problems.len()
    );
    problems
}

async fn audit(
    subject: Subject<'_>,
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
    for id in subject.bought(balancer).await {
        if !promised.remove(&id) {
            problems.push(format!("{id} was bought twice"));
        }
    }
    problems.extend(promised.iter().map(|id| format!("{id} was lost")));
    problems
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_buy_exists_once_on_sqlite() {
    assert_eq!(
        run(
            Subject::Seller(&Scratch::sqlite().url),
            1,
            Size::chosen(),
            None
        )
        .await,
        [""; 0]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs"]
async fn every_buy_exists_once_on_three_replicas_over_postgres() {
    let cluster = Cluster::new();
    cluster.start("");
    assert_eq!(
        run(
            Subject::Seller(&cluster.url()),
            3,
            Size::chosen(),
            Some(&cluster)
        )
        .await,
        [""; 0]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs, and PgBouncer"]
async fn every_buy_exists_once_behind_a_pooler_in_transaction_mode() {
    let cluster = Cluster::new();
    cluster.start("");
    let bouncer = Bouncer::start(&cluster.url(), 20);
    let subject = Subject::Seller(&bouncer.url(&cluster.url()));
    assert_eq!(run(subject, 3, Size::chosen(), None).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs"]
async fn every_buy_exists_once_in_the_table_that_sqlx_writes() {
    let cluster = Cluster::new();
    cluster.start("");
    let subject = Subject::Sqlx(&cluster.url());
    assert_eq!(
        run(subject, 3, Size::chosen(), Some(&cluster)).await,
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
        Subject::Seller(&scratch.url),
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
