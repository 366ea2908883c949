//! `get_products`, on every server.

use std::time::{Duration, Instant};

use memchr::memmem::Finder;
use serde_json::{Value, json};

use crate::contender::Contender::{Floor, Python, Seller, TypeScript, Unpaged};
use crate::contender::{Bench, Contender};
use crate::http::Connection;
use crate::load::{self, Load};
use crate::process::Server;
use crate::report::{Spread, Targets, table};
use crate::{Options, Result, chart};

const CALLERS: usize = 8;

const CASES: [(Contender, usize); 10] = [
    (Floor, 1),
    (Seller, 1),
    (TypeScript, 1),
    (Python, 1),
    (Floor, 50),
    (Seller, 50),
    (TypeScript, 50),
    (Python, 50),
    (Unpaged, 50),
    (Unpaged, 500),
];

struct Sample {
    case: (Contender, usize),
    load: Load,
    megabytes: f64,
    start_millis: f64,
}

pub(crate) fn run(bench: &Bench, options: &Options, targets: &mut Targets) -> Result<()> {
    let mut samples = Vec::new();
    // Runs are interleaved, so that a change in the machine's speed falls on all alike.
    for run in 1..=options.runs {
        for case in CASES {
            eprintln!("run {run}: {}, {} products", case.0.name(), case.1);
            samples.push(sample(bench, case, Duration::from_secs(options.seconds))?);
        }
    }
    let spread = |case, figure: fn(&Sample) -> f64| {
        Spread::of(
            samples
                .iter()
                .filter(|sample| sample.case == case)
                .map(figure),
        )
    };
    let cpu: fn(&Sample) -> f64 = |sample| sample.load.cpu_micros;
    let memory: fn(&Sample) -> f64 = |sample| sample.megabytes;
    let start: fn(&Sample) -> f64 = |sample| sample.start_millis;
    let figures = [
        cpu,
        |s| s.load.per_second,
        |s| s.load.p50_millis,
        |s| s.load.p99_millis,
        memory,
        start,
    ];
    table(
        &[
            "server",
            "products",
            "CPU µs a call",
            "calls a second",
            "p50 ms",
            "p99 ms",
            "peak MB",
            "start ms",
        ],
        CASES.map(|case| {
            let figures = figures.map(|figure| spread(case, figure).to_string());
            [case.0.name().to_owned(), case.1.to_string()]
                .into_iter()
                .chain(figures)
                .collect()
        }),
    );

    let ratio = |figure, a, b| spread(a, figure).median / spread(b, figure).median;
    for (count, below_typescript, above_floor) in [(1, 15.0, 3.0), (50, 12.0, 2.0)] {
        let ours = (Seller, count);
        targets.at_least(
            format!("CPU, {count}: TypeScript ÷ seller"),
            ratio(cpu, (TypeScript, count), ours),
            below_typescript,
        );
        targets.at_most(
            format!("CPU, {count}: seller ÷ floor"),
            ratio(cpu, ours, (Floor, count)),
            above_floor,
        );
        targets.at_least(
            format!("memory, {count}: TypeScript ÷ seller"),
            ratio(memory, (TypeScript, count), ours),
            10.0,
        );
    }
    targets.at_most(
        "CPU, unpaged: 500 ÷ 50",
        ratio(cpu, (Unpaged, 500), (Unpaged, 50)),
        11.0,
    );
    targets.at_least(
        "start, 50: TypeScript ÷ seller",
        ratio(start, (TypeScript, 50), (Seller, 50)),
        50.0,
    );

    if let Some(path) = &options.chart {
        let bars = CASES
            .into_iter()
            .filter(|case| case.0 != Unpaged)
            .map(|case| (case, spread(case, cpu).median));
        std::fs::write(path, chart::draw(&bars.collect::<Vec<_>>()))?;
    }
    Ok(())
}

fn sample(
    bench: &Bench,
    case @ (contender, count): (Contender, usize),
    duration: Duration,
) -> Result<Sample> {
    let input = json!({"adcp_version": "3.2", "buying_mode": "brief", "brief": "Premium sports video for a spring campaign"});
    let catalog = bench.catalog(count);
    let command = bench.command(contender, &catalog)?;
    let request = contender.request(command.1, "get_products", &input);

    let started = Instant::now();
    let server = Server::start(command)?;
    let first = Connection::open(server.address)?
        .exchange(&request)?
        .to_vec();
    let start_millis = started.elapsed().as_secs_f64() * 1e3;
    let answer: Value = serde_json::from_slice(&first).unwrap_or_default();
    let served = products(&answer).map_or(&[][..], Vec::as_slice);
    let same = |(served, given): (&Value, &Value)| {
        given
            .as_object()
            .into_iter()
            .flatten()
            .all(|(name, _)| served.get(name).is_some())
    };
    load::expect(
        served.len() == count && served.iter().zip(&catalog).all(same),
        "the whole catalog",
        &first,
    )?;

    // Parsing every answer would take more CPU than making it does.
    let product_id = Finder::new(r#""product_id""#);
    let load = load::measure(&server, CALLERS, duration, |connection| {
        let body = connection.exchange(&request)?;
        load::expect(
            product_id.find_iter(body).count() == count,
            "every product",
            body,
        )
    })?;
    Ok(Sample {
        case,
        load,
        megabytes: server.peak_megabytes()?,
        start_millis,
    })
}

/// The `products` of an answer, in whichever envelope.
fn products(value: &Value) -> Option<&Vec<Value>> {
    match value {
        Value::Object(members) => value["products"]
            .as_array()
            .or_else(|| members.values().find_map(products)),
        Value::Array(items) => items.iter().find_map(products),
        _ => None,
    }
}
