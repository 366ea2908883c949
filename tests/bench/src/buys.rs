//! Durable buys, against the plainest loop that has the same durability.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use memchr::memmem;
use serde_json::json;

use crate::contender::{Bench, Contender};
use crate::load::{self, Load};
use crate::process::Server;
use crate::report::{Spread, Targets, table};
use crate::{Options, Result};

const CALLERS: usize = 64;

pub(crate) fn run(bench: &Bench, options: &Options, targets: &mut Targets) -> Result<()> {
    let duration = Duration::from_secs(options.seconds);
    let (mut loads, mut loops) = (Vec::new(), Vec::new());
    for run in 1..=options.runs {
        eprintln!("run {run}: buys");
        loads.push(buy(bench, duration)?);
        loops.push(bare_loop(bench, run, duration)?);
    }
    let spread = |figure: fn(&Load) -> f64| Spread::of(loads.iter().map(figure));
    let (buys, bare) = (spread(|load| load.per_second), Spread::of(loops));
    let details = [
        spread(|load| load.cpu_micros),
        spread(|load| load.p50_millis),
        spread(|load| load.p99_millis),
    ];
    let seller = ["example-seller, 64 callers".to_owned(), buys.to_string()]
        .into_iter()
        .chain(details.map(|figure| figure.to_string()));
    table(
        &[
            "SQLite",
            "commits a second",
            "CPU µs each",
            "p50 ms",
            "p99 ms",
        ],
        [
            seller.collect(),
            vec!["bare loop".to_owned(), bare.to_string()],
        ],
    );
    targets.at_least("durable buys ÷ bare loop", buys.median / bare.median, 1.0);
    Ok(())
}

fn buy(bench: &Bench, duration: Duration) -> Result<Load> {
    let mut catalog = bench.catalog(1);
    catalog[0]["delivery_type"] = "non_guaranteed".into();
    let option = &catalog[0]["pricing_options"][0];
    let input = json!({
        "idempotency_key": "bench-key-@@@@@@@@@@@@",
        "account": {"brand": {"domain": "brand.example"}, "operator": "agency.example"},
        "brand": {"domain": "brand.example"},
        "start_time": "2099-01-01T00:00:00Z",
        "end_time": "2099-02-01T00:00:00Z",
        "packages": [{"product_id": catalog[0]["product_id"], "pricing_option_id": option["pricing_option_id"], "budget": 50_000}],
    });
    let server = Server::start(bench.command(Contender::Seller, &catalog)?)?;
    let template =
        String::from_utf8(Contender::Seller.request(server.address, "create_media_buy", &input))?;
    let keys = AtomicU64::new(0);
    load::measure(&server, CALLERS, duration, |connection| {
        // Scattered, as the UUIDs of real callers are.
        let key = keys
            .fetch_add(1, Ordering::Relaxed)
            .wrapping_mul(0x9E37_79B9_7F4B)
            % (1 << 48);
        let body = connection.exchange(
            template
                .replace("@@@@@@@@@@@@", &format!("{key:012x}"))
                .as_bytes(),
        )?;
        let has = |text: &str| memmem::find(body, text.as_bytes()).is_some();
        load::expect(
            has(r#""media_buy_id""#) && !has(r#""replayed""#),
            "a new media buy",
            body,
        )
    })
}

fn bare_loop(bench: &Bench, run: u16, duration: Duration) -> Result<f64> {
    let database = rusqlite::Connection::open(bench.scratch.path().join(format!("bare-{run}.db")))?;
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (id INTEGER PRIMARY KEY, body TEXT)")?;
    let mut insert = database.prepare("INSERT INTO rows (body) VALUES ('one row')")?;
    let (started, mut commits) = (Instant::now(), 0);
    while started.elapsed() < duration {
        commits += insert.execute([])?;
    }
    Ok(commits as f64 / started.elapsed().as_secs_f64())
}
