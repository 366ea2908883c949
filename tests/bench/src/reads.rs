//! `get_products`, on every server.

use crate::contender::Bench;
use crate::contender::Contender::{Floor, Python, Seller, TypeScript, Unchecked, Unpaged};
use crate::load::{self, Load};
use crate::options::Options;
use crate::products::{Case, Shop};
use crate::ratio::Ratio;
use crate::ratio::Target::{AtLeast, AtMost};
use crate::report::{Spread, digits, table};
use crate::warm_up::WarmUp;
use crate::{Result, chart};

/// The servers of a group run together. The two sides of each target are neighbours in a round.
const GROUPS: [&[Case]; 2] = [
    &[
        (Floor, 1),
        (Unchecked, 1),
        (Seller, 1),
        (TypeScript, 1),
        (Python, 1),
    ],
    &[
        (Floor, 50),
        (Unpaged, 500),
        (Unpaged, 50),
        (Unchecked, 50),
        (Seller, 50),
        (TypeScript, 50),
        (Python, 50),
    ],
];

/// What was measured of one case.
struct Record {
    case: Case,
    turns: Vec<Load>,
}

pub(crate) fn run(bench: &Bench, options: &Options) -> Result<Vec<Ratio>> {
    println!(
        "\nThe limit on a caller's rate is lifted, as one caller sends all these requests. \
         They use no idempotency keys."
    );
    let mut records = Vec::new();
    for cases in GROUPS {
        records.extend(measure(bench, options, cases)?);
    }
    let cpu = |case: Case| {
        let record = records.iter().filter(move |record| record.case == case);
        record
            .flat_map(|record| &record.turns)
            .map(|load| load.cpu_micros)
    };
    if let Some(path) = &options.chart {
        let cases = records.iter().map(|record| record.case);
        let bars = cases
            .filter(|case| case.0 != Unpaged)
            .map(|case| (case, Spread::of(cpu(case)).median));
        std::fs::write(path, chart::draw(&bars.collect::<Vec<_>>()))?;
    }

    let ratio = |what: &str, count, above, below| {
        let (above, below): (Case, Case) = ((above, count), (below, count));
        let name = format!("CPU, {what}: {} ÷ {}", above.0.name(), below.0.name());
        Ratio::of(name, cpu(above), cpu(below))
    };
    Ok(vec![
        ratio("1 product", 1, TypeScript, Seller).target(AtLeast(25.0)),
        ratio("50 products", 50, TypeScript, Seller).target(AtLeast(50.0)),
        ratio("50 products", 50, Seller, Unchecked).target(AtMost(0.6)),
        ratio("50 products built anew", 50, Unpaged, Unchecked).target(AtMost(1.3)),
        ratio("1 product", 1, Seller, Unchecked),
        ratio("1 product", 1, Seller, Floor),
        ratio("50 products", 50, Seller, Floor),
        ratio("50 products built anew", 50, TypeScript, Unpaged),
        Ratio::of(
            "CPU of the unpaged agent: 500 products ÷ 50",
            cpu((Unpaged, 500)),
            cpu((Unpaged, 50)),
        ),
    ])
}

/// Starts and warms each server once, lets them take turns, and prints their tables.
fn measure(bench: &Bench, options: &Options, cases: &[Case]) -> Result<Vec<Record>> {
    let (mut shops, mut records, mut warm_ups) = (Vec::new(), Vec::new(), Vec::new());
    for &case in cases {
        if case.0 == Python && options.no_python {
            continue;
        }
        let shop = Shop::open(bench, case)?;
        if case.0.is_official() {
            let warm_up = WarmUp::run(options.turn, options.warm_up_stages, |it| shop.turn(it))?;
            warm_ups.push([shop.label(), warm_up.cells()].concat());
        } else {
            shop.turn(options.turn)?;
        }
        shops.push(shop);
        records.push(Record {
            case,
            turns: Vec::new(),
        });
    }
    for round in 0..options.rounds {
        eprintln!("round {} of {}", round + 1, options.rounds);
        for index in load::order(round, shops.len()) {
            records[index].turns.push(shops[index].turn(options.turn)?);
        }
    }

    let rows = shops.iter().zip(&records).map(|(shop, record)| {
        let sizes = [
            shop.answer_bytes as f64 / 1e3,
            shop.server.peak_megabytes()?,
        ];
        let sizes = sizes.map(|size| format!("{size:.*}", digits(size)));
        Ok([shop.label(), load::cells(&record.turns), sizes.into()].concat())
    });
    table(
        &[
            "server",
            "products",
            "CPU µs a call",
            "calls a second",
            "p50 ms",
            "p99 ms",
            "answer kB",
            "peak MB",
        ],
        rows.collect::<Result<Vec<_>>>()?,
    );
    table(
        &[
            "warm-up",
            "products",
            "calls",
            "CPU µs a call in each stage",
            "steady",
        ],
        warm_ups,
    );
    Ok(records)
}
