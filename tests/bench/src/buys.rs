//! Durable buys, with all the seller's default limits on.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use memchr::memmem::Finder;
use serde_json::{Value, json};

use crate::Result;
use crate::contender::Contender::Seller;
use crate::contender::{Bench, credentials};
use crate::load::{self, Load};
use crate::options::Options;
use crate::postgres::Schema;
use crate::process::Server;
use crate::ratio::Ratio;
use crate::ratio::Target::AtLeast;
use crate::report::{Spread, table};

const CALLERS: usize = 64;
/// Of each caller. An account takes 60 new keys a second, so all together take 15,360.
const ACCOUNTS: usize = 4;
/// Stands for the digits of a key. It is as long as they are, so a request's length stays right.
const KEY: &str = "@@@@@@@@@@@@";

/// On SQLite, against the plainest loop that has the same durability.
pub(crate) fn on_sqlite(bench: &Bench, options: &Options) -> Result<Vec<Ratio>> {
    let market = Market::open(bench, "sqlite:seller.db", 1, options.turn)?;
    let bare = rusqlite::Connection::open(bench.scratch.path().join("bare.db"))?;
    bare.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (id INTEGER PRIMARY KEY, body TEXT)")?;
    // A log that is still growing is slower to sync, so the loop is warmed too.
    bare_loop(&bare, options.turn)?;

    let (mut turns, mut loops) = (Vec::new(), Vec::new());
    for round in 0..options.rounds {
        for index in load::order(round, 2) {
            match index {
                0 => turns.push(market.turn(options.turn)?),
                _ => loops.push(bare_loop(&bare, options.turn)?),
            }
        }
    }
    let commits = Spread::of(loops.iter().copied()).to_string();
    let bare = vec!["bare loop".to_owned(), String::new(), commits];
    print("SQLite", [row("example-seller", &turns), bare]);
    let name = "durable buys a second on SQLite ÷ the bare loop's commits";
    Ok(vec![
        Ratio::of(name, rates(&turns), loops).target(AtLeast(1.0)),
    ])
}

/// On PostgreSQL, with one replica and with two.
pub(crate) fn on_postgres(bench: &Bench, options: &Options) -> Result<Vec<Ratio>> {
    let url = options
        .postgres
        .as_ref()
        .ok_or("this part needs --postgres")?;
    let schemas = [Schema::create(url, "one")?, Schema::create(url, "two")?];
    let markets = [
        Market::open(bench, &schemas[0].url(), 1, options.turn)?,
        Market::open(bench, &schemas[1].url(), 2, options.turn)?,
    ];
    let mut turns = [Vec::new(), Vec::new()];
    for round in 0..options.rounds {
        for index in load::order(round, 2) {
            turns[index].push(markets[index].turn(options.turn)?);
        }
    }
    let [one, two] = &turns;
    print(
        "PostgreSQL",
        [row("one replica", one), row("two replicas", two)],
    );
    let name = "durable buys a second on PostgreSQL: two replicas ÷ one";
    Ok(vec![Ratio::of(name, rates(two), rates(one))])
}

/// Replicas of the example seller on one database, and their callers.
struct Market {
    replicas: Vec<Server>,
    /// For each caller, a request for each of its accounts.
    requests: Vec<[String; ACCOUNTS]>,
    /// How many buys each caller has made.
    bought: [AtomicU64; CALLERS],
}

impl Market {
    fn open(bench: &Bench, database: &str, replicas: usize, turn: Duration) -> Result<Self> {
        let mut catalog = bench.catalog(1);
        catalog[0]["delivery_type"] = "non_guaranteed".into();
        let start = |_| {
            let (mut command, address) = bench.command(Seller, &catalog)?;
            command.args(["--database", database]);
            for caller in 1..CALLERS {
                command.args(["--token", &credentials(caller)]);
            }
            Server::start((command, address))
        };
        let replicas = (0..replicas).map(start).collect::<Result<Vec<_>>>()?;
        let requests = (0..CALLERS).map(|caller| {
            let address = replicas[caller % replicas.len()].address;
            std::array::from_fn(|account| {
                let input = buy(&catalog[0], account);
                Seller.request(address, caller, "create_media_buy", &input)
            })
        });
        let market = Self {
            requests: requests.collect(),
            replicas,
            bought: std::array::from_fn(|_| AtomicU64::new(0)),
        };
        market.turn(turn * 2)?;
        Ok(market)
    }

    fn turn(&self, duration: Duration) -> Result<Load> {
        let [id, replayed] = [r#""media_buy_id""#, r#""replayed""#].map(Finder::new);
        load::turn(&self.replicas, CALLERS, duration, |caller, connection| {
            let count = self.bought[caller].fetch_add(1, Ordering::Relaxed);
            // Scattered, as the UUIDs of real callers are.
            let key = count.wrapping_mul(0x9E37_79B9_7F4B) % (1 << 48);
            let request = &self.requests[caller][count as usize % ACCOUNTS];
            let body = connection.exchange(&request.replace(KEY, &format!("{key:012x}")))?;
            let is_new = id.find(body).is_some() && replayed.find(body).is_none();
            load::expect(is_new, "a new media buy", body)
        })
    }
}

fn buy(product: &Value, account: usize) -> Value {
    let brand = json!({"domain": format!("brand-{account}.example")});
    let option = &product["pricing_options"][0]["pricing_option_id"];
    json!({
        "idempotency_key": format!("bench-key-{KEY}"),
        "account": {"brand": brand, "operator": "agency.example"},
        "brand": brand,
        "start_time": "2099-01-01T00:00:00Z",
        "end_time": "2099-02-01T00:00:00Z",
        "packages": [{"product_id": product["product_id"], "pricing_option_id": option, "budget": 50_000}],
    })
}

/// Gives the commits a second.
fn bare_loop(database: &rusqlite::Connection, duration: Duration) -> Result<f64> {
    let mut insert = database.prepare("INSERT INTO rows (body) VALUES ('one row')")?;
    let (started, mut commits) = (Instant::now(), 0);
    while started.elapsed() < duration {
        commits += insert.execute([])?;
    }
    Ok(commits as f64 / started.elapsed().as_secs_f64())
}

fn rates(turns: &[Load]) -> impl Iterator<Item = f64> {
    turns.iter().map(|load| load.per_second)
}

fn row(name: &str, turns: &[Load]) -> Vec<String> {
    [vec![name.to_owned()], load::cells(turns)].concat()
}

fn print(database: &str, rows: [Vec<String>; 2]) {
    println!(
        "\nThe buys come from {CALLERS} callers with {ACCOUNTS} accounts each. \
         The default rate limit and the default ceiling on new keys are on."
    );
    let headings = [
        database,
        "seller's CPU µs a buy",
        "buys or commits a second",
        "p50 ms",
        "p99 ms",
    ];
    table(&headings, rows);
}
