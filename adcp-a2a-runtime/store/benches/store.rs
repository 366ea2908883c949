//! What the store's part of a buy, a replay and a poll costs as the database grows, and how many
//! durable buys a second SQLite takes. Every figure is a ratio within one run.
//!
//! ```sh
//! cargo bench -p adcp-a2a-store --bench store
//! cargo bench -p adcp-a2a-store --bench store --features postgres -- --postgres URL
//! ```
//!
//! `--tasks N` sets the larger size. It exits with 1 if a ratio misses its target.

use std::error::Error;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use adcp_a2a_store::*;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use uuid::Uuid;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const FEW_TASKS: usize = 10_000;
const MANY_TASKS: usize = 1_000_000;
const ROUNDS: usize = 9;
const GROWTH_CALLS: usize = 5_000;
const CALLS_A_ROUND: usize = 200;
const CALLERS: usize = 64;
const DAY: Duration = Duration::from_secs(86_400);

/// Adds `$2` tasks that differ from the task `$1` in their caller and the random end of their id.
const COPY_TASK: &str = "
    INSERT INTO adcp_tasks (task_id, principal, account, task_type, protocol, adcp_release, status,
        created_at, updated_at, retention, job_name, job, run_at, attempts, search, caller,
        submitted, request)
    SELECT left(task_id, 24) || left(md5(task_id || n), 12), 'buyer-' || n % 100, account,
        task_type, protocol, adcp_release, status, created_at, updated_at, retention, job_name,
        job, run_at, attempts, search, caller, submitted, request
    FROM adcp_tasks, generate_series(1, $2::BIGINT) AS n WHERE task_id = $1";

/// Adds `$2` replay records that differ from the record `$1` in their id.
const COPY_CLAIM: &str = "
    INSERT INTO adcp_claims (id, fingerprint, state, recorded_at, expires_at, purge_at, response)
    SELECT sha256(id || int8send(n)), fingerprint, state, recorded_at, expires_at, purge_at, response
    FROM adcp_claims, generate_series(1, $2::BIGINT) AS n WHERE id = decode($1, 'hex')";

/// A stored buy.
#[derive(Clone, Copy)]
struct Buy {
    key: Uuid,
    task_id: Uuid,
}

impl Buy {
    fn new() -> Self {
        Self {
            key: Uuid::new_v4(),
            task_id: Uuid::now_v7(),
        }
    }

    fn principal(&self) -> String {
        format!("buyer-{}", self.key.as_u128() % 100)
    }

    fn request(&self) -> Value {
        json!({
            "idempotency_key": self.key.to_string(),
            "account": {"account_id": "account-1"},
            "brand": {"domain": "acme.example"},
            "start_time": "2031-06-01T00:00:00Z",
            "end_time": "2031-06-30T00:00:00Z",
            "packages": [{"product_id": "ctv", "pricing_option_id": "cpm", "budget": 25_000}],
        })
    }

    fn claim(&self) -> Result<NewClaim> {
        Ok(NewClaim {
            id: ClaimId::new(
                &self.principal(),
                Some("account-1"),
                None,
                &self.key.to_string(),
            ),
            fingerprint: Fingerprint::of("create_media_buy", &self.request())?,
            token: fencing_token(),
        })
    }

    fn task(&self) -> TaskKey {
        TaskKey {
            task_id: self.task_id.to_string(),
            principal: self.principal(),
        }
    }

    /// The records of a Submitted buy: its task and its replay.
    async fn write(
        &self,
        store: &Store,
        transaction: &Transaction,
        claim: &NewClaim,
        is_claimed: bool,
    ) -> Result<()> {
        let key = self.task();
        let detail = TaskDetail {
            submitted: json!({"status": "submitted", "task_id": key.task_id}).to_string(),
            request: self.request().to_string(),
            ..TaskDetail::default()
        };
        let task = NewTask {
            key: &key,
            account: Some("account-1"),
            task_type: "create_media_buy",
            protocol: "media-buy",
            release: "3.2",
            retention: DAY,
            search: "account-1\nctv\ncpm",
            detail: &detail,
            job: Some(NewJob {
                name: "approve",
                data: "{}",
                delay: DAY,
            }),
        };
        store.insert_task(transaction, &task).await?;
        let replay = Some(detail.submitted.as_bytes());
        check(
            store
                .finish_claim(transaction, claim, is_claimed, replay, DAY)
                .await?,
        )
    }
}

fn check(as_expected: bool) -> Result<()> {
    as_expected
        .then_some(())
        .ok_or_else(|| "the store gave a wrong answer".into())
}

/// The steps that the runtime takes for a transactional skill.
async fn buy(store: &Store) -> Result<()> {
    let buy = Buy::new();
    let claim = buy.claim()?;
    check(store.claim(&claim.id).await?.is_none())?;
    // Where there may be replicas, the key is claimed before the handler runs.
    let is_claimed = store.is_shared();
    if is_claimed {
        check(store.insert_claim(&claim, DAY, None).await?)?;
    }
    let transaction = store.database().transaction();
    buy.write(store, &transaction, &claim, is_claimed).await?;
    Ok(transaction.commit().await?)
}

async fn replay(store: &Store, buy: Buy) -> Result<()> {
    let claim = buy.claim()?;
    let found = store.claim(&claim.id).await?.ok_or("a key is missing")?;
    check(found.fingerprint == claim.fingerprint && matches!(found.state, ClaimState::Finished(_)))
}

async fn poll(store: &Store, buy: Buy) -> Result<()> {
    let task = store.task(&buy.task(), true, false).await?;
    check(task.is_some_and(|task| task.status == "submitted"))
}

async fn fill(url: &str, size: usize) -> Result<(Store, Vec<Buy>)> {
    eprintln!("storing {size} tasks");
    let store = Store::open(url).await?;
    let buys: Vec<_> = (0..size).map(|_| Buy::new()).collect();
    for chunk in buys.chunks(50_000) {
        let transaction = store.database().transaction();
        for buy in chunk {
            buy.write(&store, &transaction, &buy.claim()?, false)
                .await?;
        }
        transaction.commit().await?;
    }
    Ok((store, buys))
}

/// Stores as many buys as the small database has, and lets PostgreSQL make the rest as copies.
///
/// Each buy is followed by its copies, so the buys lie evenly through the tables and indexes.
async fn fill_with_copies(url: &str, size: usize) -> Result<(Store, Vec<Buy>)> {
    eprintln!("storing {size} tasks");
    let store = Store::open(url).await?;
    let (database, copies) = (store.database(), (size / FEW_TASKS - 1) as i64);
    let mut buys = Vec::new();
    while buys.len() < FEW_TASKS {
        let transaction = database.transaction();
        for buy in std::iter::repeat_with(Buy::new).take(100) {
            let claim = buy.claim()?;
            buy.write(&store, &transaction, &claim, false).await?;
            let (task, key) = (buy.task().task_id, claim.id.to_string());
            check(transaction.execute(COPY_TASK, &[&task, &copies]).await? == copies as u64)?;
            check(transaction.execute(COPY_CLAIM, &[&key, &copies]).await? == copies as u64)?;
            buys.push(buy);
        }
        transaction.commit().await?;
    }
    Ok((store, buys))
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The cost of `operation` in µs on each database, for one caller who takes them in turn.
///
/// A read's figure is the median call. A buy's is the median of rounds' means, so that it includes
/// checkpoints.
async fn measure(
    stores: &[(Store, Vec<Buy>); 2],
    operation: &str,
    draws: &[usize],
) -> Result<[f64; 2]> {
    let mut rounds = [Vec::new(), Vec::new()];
    for round in draws.chunks(if operation == "buy" { CALLS_A_ROUND } else { 1 }) {
        let mut spent = [Duration::ZERO; 2];
        for draw in round {
            for ((store, buys), spent) in stores.iter().zip(&mut spent) {
                let old = buys[draw % buys.len()];
                let started = Instant::now();
                match operation {
                    "buy" => buy(store).await?,
                    "replay" => replay(store, old).await?,
                    _ => poll(store, old).await?,
                }
                *spent += started.elapsed();
            }
        }
        for (rounds, spent) in rounds.iter_mut().zip(spent) {
            rounds.push(spent.as_secs_f64() * 1e6 / round.len() as f64);
        }
    }
    Ok(rounds.map(median))
}

/// Keys and tasks are drawn at random from the buys, and each is read twice.
///
/// The first read may have to go to the disk, if the system has dropped that part of the file from
/// its cache, and has no target. The second finds it in the system's cache, as with any record in
/// use; the draws are too many for SQLite's own.
async fn growth(stores: [(Store, Vec<Buy>); 2], many: usize) -> Result<bool> {
    let draws = (0..GROWTH_CALLS).map(|_| fencing_token().unsigned_abs() as usize);
    let draws: Vec<_> = draws.collect();
    let mut met = true;
    println!("| µs a call | {FEW_TASKS} tasks | {many} tasks | ratio (at most 1.5) |");
    println!("| --- | --- | --- | --- |");
    for (operation, is_first_read) in [
        ("buy", false),
        ("replay", true),
        ("replay", false),
        ("poll", true),
        ("poll", false),
    ] {
        let [small, large] = measure(&stores, operation, &draws).await?;
        let note = if is_first_read { ", first read" } else { "" };
        println!(
            "| {operation}{note} | {small:.0} | {large:.0} | {:.2} |",
            large / small
        );
        met &= is_first_read || large / small <= 1.5;
    }
    Ok(met)
}

/// Concurrent buys against a loop of one-row transactions with the same durability.
async fn throughput(folder: &std::path::Path) -> Result<bool> {
    let bare = rusqlite::Connection::open(folder.join("bare.db"))?;
    bare.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         CREATE TABLE numbers (number INTEGER)",
    )?;
    let store = Store::open(&format!("sqlite:{}", folder.join("buys.db").display())).await?;
    let (mut bare_rates, mut buy_rates) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        for _ in 0..CALLS_A_ROUND {
            bare.prepare_cached("INSERT INTO numbers VALUES (1)")?
                .execute([])?;
        }
        bare_rates.push(CALLS_A_ROUND as f64 / started.elapsed().as_secs_f64());

        let started = Instant::now();
        let mut callers = JoinSet::new();
        for _ in 0..CALLERS {
            let store = store.clone();
            callers.spawn(async move {
                for _ in 0..CALLS_A_ROUND / 4 {
                    buy(&store).await?;
                }
                Result::Ok(())
            });
        }
        callers
            .join_all()
            .await
            .into_iter()
            .collect::<Result<()>>()?;
        buy_rates.push((CALLERS * CALLS_A_ROUND / 4) as f64 / started.elapsed().as_secs_f64());
    }
    let (bare, buys) = (median(bare_rates), median(buy_rates));
    println!(
        "{CALLERS} callers: {buys:.0} buys a second; bare loop: {bare:.0}; ratio (at least 1): {:.1}",
        buys / bare
    );
    Ok(buys >= bare)
}

async fn on_sqlite(many: usize) -> Result<bool> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let url = |name| format!("sqlite:{}/{name}.db", folder.path().display());
    let is_fast = throughput(folder.path()).await?;
    let stores = [
        fill(&url("few"), FEW_TASKS).await?,
        fill(&url("many"), many).await?,
    ];
    Ok(growth(stores, many).await? && is_fast)
}

/// Works in two schemas of its own, which it drops at the end.
async fn on_postgres(url: &str, many: usize) -> Result<bool> {
    let joint = if url.contains('?') { '&' } else { '?' };
    let schemas = ["few", "many"].map(|name| format!("growth_{}_{name}", std::process::id()));
    let urls = schemas
        .each_ref()
        .map(|schema| format!("{url}{joint}options=-csearch_path%3D{schema}"));
    for schema in &schemas {
        psql(url, &format!("CREATE SCHEMA {schema}"))?;
    }
    let met = async {
        let stores = [
            fill_with_copies(&urls[0], FEW_TASKS).await?,
            fill_with_copies(&urls[1], many).await?,
        ];
        // Otherwise the server would do this work in the middle of the measurement.
        for schema in &schemas {
            psql(
                url,
                &format!("VACUUM ANALYZE {schema}.adcp_tasks, {schema}.adcp_claims"),
            )?;
        }
        psql(url, "CHECKPOINT")?;
        growth(stores, many).await
    }
    .await;
    let schemas = schemas.join(", ");
    psql(
        url,
        &format!("SET client_min_messages = warning; DROP SCHEMA {schemas} CASCADE"),
    )?;
    met
}

/// Not through the store, which would make its tables outside the schemas and limit a statement to 10 s.
fn psql(url: &str, sql: &str) -> Result<()> {
    let flags = ["--no-psqlrc", "--quiet", "--dbname", url, "--command", sql];
    match Command::new("psql").args(flags).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(format!("psql could not run `{sql}`").into()),
        Err(cause) => Err(format!("psql: {cause}").into()),
    }
}

fn option(name: &str) -> Option<String> {
    std::env::args().skip_while(|word| word != name).nth(1)
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let many = option("--tasks").map_or(Ok(MANY_TASKS), |text| text.parse());
    let many = many
        .ok()
        .filter(|many| *many > 0 && many.is_multiple_of(FEW_TASKS))
        .ok_or("--tasks takes a multiple of 10000")?;
    let met = match option("--postgres") {
        Some(url) => on_postgres(&url, many).await?,
        None => on_sqlite(many).await?,
    };
    Ok(if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
