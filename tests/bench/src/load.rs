//! Closed-loop load: each caller sends its next request when it has checked the last answer.

use std::time::{Duration, Instant};

use crate::Result;
use crate::http::Connection;
use crate::process::Server;
use crate::report::Spread;

/// What one turn measured.
pub(crate) struct Load {
    pub(crate) calls: usize,
    pub(crate) cpu_micros: f64,
    pub(crate) per_second: f64,
    p50_millis: f64,
    p99_millis: f64,
}

/// Loads `replicas` for `duration`, with the callers shared among them, and pauses them afterwards.
///
/// `call` is given the caller's number, and makes and checks one call.
pub(crate) fn turn(
    replicas: &[Server],
    callers: usize,
    duration: Duration,
    call: impl Fn(usize, &mut Connection) -> Result<()> + Sync,
) -> Result<Load> {
    let cpu = || replicas.iter().map(Server::cpu).sum::<Result<Duration>>();
    let cpu_before = cpu()?;
    replicas.iter().try_for_each(Server::resume)?;
    let started = Instant::now();
    let caller = |number: usize| -> Result<Vec<Duration>> {
        let mut connection = Connection::open(replicas[number % replicas.len()].address)?;
        let mut latencies = Vec::new();
        while latencies.is_empty() || started.elapsed() < duration {
            let sent = Instant::now();
            call(number, &mut connection)?;
            latencies.push(sent.elapsed());
        }
        Ok(latencies)
    };
    let latencies = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..callers)
            .map(|number| scope.spawn(move || caller(number)))
            .collect();
        let results = threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| "a caller panicked")?);
        results.collect::<Result<Vec<_>>>()
    })?;
    let elapsed = started.elapsed();
    replicas.iter().try_for_each(Server::pause)?;

    let mut latencies = latencies.concat();
    latencies.sort_unstable();
    let calls = latencies.len();
    let percentile = |percent: usize| latencies[(calls - 1) * percent / 100].as_secs_f64() * 1e3;
    Ok(Load {
        calls,
        cpu_micros: (cpu()? - cpu_before).as_secs_f64() * 1e6 / calls as f64,
        per_second: calls as f64 / elapsed.as_secs_f64(),
        p50_millis: percentile(50),
        p99_millis: percentile(99),
    })
}

/// A table's cells for CPU a call, calls a second, p50 and p99.
pub(crate) fn cells(turns: &[Load]) -> Vec<String> {
    let figures: [fn(&Load) -> f64; 4] = [
        |load| load.cpu_micros,
        |load| load.per_second,
        |load| load.p50_millis,
        |load| load.p99_millis,
    ];
    let cell = |figure| Spread::of(turns.iter().map(figure)).to_string();
    figures.map(cell).into()
}

/// Who goes when in a round. Every other round is reversed, so that a drift favours nobody.
pub(crate) fn order(round: u16, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |place| match round % 2 {
        0 => place,
        _ => count - 1 - place,
    })
}

/// Fails, showing the answer, unless `holds`. A failed task is HTTP 200 too.
pub(crate) fn expect(holds: bool, expected: &str, body: &[u8]) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(format!(
        "expected {expected}, but got {}",
        String::from_utf8_lossy(&body[..body.len().min(800)])
    )
    .into())
}
