//! What picking and finishing a healthy webhook costs beside a backlog of stuck ones, as a ratio
//! within one run.
//!
//! ```sh
//! cargo bench -p adcp-a2a-store --bench outbox
//! ```
//!
//! It exits with 1 if the ratio misses its target.

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use adcp_a2a_store::{OutboxEvent, Store};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BACKLOGS: [usize; 2] = [200, 200_000];
const ROUNDS: usize = 501;
const TARGET: f64 = 1.5;

/// A store in which Alice has `backlog` due events, each for another URL of one dead host.
async fn stuck(backlog: usize) -> Result<Store> {
    let store = Store::open("sqlite::memory:").await?;
    let fill = "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < $1)
                INSERT INTO adcp_outbox (principal, created_at, due_at, attempts, receiver, target, body)
                SELECT 'alice', i, i, 0, 'dead/' || i, '{}', zeroblob(200) FROM n";
    store.database().execute(fill, &[&backlog]).await?;
    Ok(store)
}

/// The worker's steps for one healthy event of `caller`.
async fn deliver(store: &Store, caller: &str) -> Result<Duration> {
    let event = OutboxEvent {
        receiver: "live/1".into(),
        target: "{}".into(),
        body: vec![0; 200],
    };
    store.for_caller(caller).enqueue(vec![event]).await?;
    let (busy, started, mut delivered) = (["dead/".to_owned()], Instant::now(), 0);
    for backlog in store.outbox_backlogs().await? {
        let own = store.for_owner(&backlog.owner);
        for due in own.due_deliveries(&busy, &mut String::new(), 8).await? {
            own.lease_delivery(due.id, Duration::from_secs(30)).await?;
            own.finish_delivery(due.id).await?;
            delivered += 1;
        }
    }
    if delivered != 1 {
        return Err("the healthy event was not picked".into());
    }
    Ok(started.elapsed())
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let stores = [stuck(BACKLOGS[0]).await?, stuck(BACKLOGS[1]).await?];
    let [few, many] = BACKLOGS;
    println!(
        "| median µs for an event of | {few} stuck | {many} stuck | ratio (at most {TARGET}) |"
    );
    let mut met = true;
    for caller in ["bob", "alice"] {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (store, times) in stores.iter().zip(&mut times) {
                times.push(deliver(store, caller).await?);
            }
        }
        let [small, large] = times.map(|mut times| {
            times.sort();
            times[ROUNDS / 2].as_secs_f64() * 1e6
        });
        println!(
            "| {caller} | {small:.0} | {large:.0} | {:.2} |",
            large / small
        );
        met &= large / small <= TARGET;
    }
    Ok(if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
