//! The time and the memory that a new process needs for its first answer.

use crate::contender::Bench;
use crate::contender::Contender::{self, Floor, Python, Seller, TypeScript, Unpaged};
use crate::options::Options;
use crate::products::Shop;
use crate::ratio::Ratio;
use crate::report::{Spread, table};
use crate::{Result, load};

const CONTENDERS: [Contender; 5] = [Floor, Unpaged, Seller, TypeScript, Python];
const PRODUCTS: usize = 50;

struct Start {
    contender: Contender,
    millis: f64,
    megabytes: f64,
}

pub(crate) fn run(bench: &Bench, options: &Options) -> Result<Vec<Ratio>> {
    let mut starts = Vec::new();
    for round in 0..options.starts {
        for contender in load::order(round, CONTENDERS.len()).map(|index| CONTENDERS[index]) {
            if contender == Python && (round > 0 || options.no_python) {
                continue;
            }
            let shop = Shop::open(bench, (contender, PRODUCTS))?;
            starts.push(Start {
                contender,
                millis: shop.start.as_secs_f64() * 1e3,
                megabytes: shop.server.peak_megabytes()?,
            });
        }
    }
    let of = |contender| starts.iter().filter(move |it| it.contender == contender);
    let millis = |contender| of(contender).map(|start| start.millis);
    let megabytes = |contender| of(contender).map(|start| start.megabytes);
    let started = CONTENDERS.into_iter().filter(|it| of(*it).next().is_some());
    table(
        &["server", "ms to the first answer", "peak MB by then"],
        started.map(|contender| {
            vec![
                contender.name().to_owned(),
                Spread::of(millis(contender)).to_string(),
                Spread::of(megabytes(contender)).to_string(),
            ]
        }),
    );
    Ok(vec![
        Ratio::of(
            "time to the first answer: TypeScript SDK ÷ example-seller",
            millis(TypeScript),
            millis(Seller),
        ),
        Ratio::of(
            "memory at the first answer: TypeScript SDK ÷ example-seller",
            megabytes(TypeScript),
            megabytes(Seller),
        ),
    ])
}
