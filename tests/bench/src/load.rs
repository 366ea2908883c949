//! Closed-loop load: each caller sends its next request when it has checked the last answer.

use std::time::{Duration, Instant};

use crate::Result;
use crate::http::Connection;
use crate::process::Server;

pub(crate) struct Load {
    pub(crate) cpu_micros: f64,
    pub(crate) per_second: f64,
    pub(crate) p50_millis: f64,
    pub(crate) p99_millis: f64,
}

/// Warms the server up for `duration`, then measures it for as long. `call` makes and checks one call.
pub(crate) fn measure(
    server: &Server,
    callers: usize,
    duration: Duration,
    call: impl Fn(&mut Connection) -> Result<()> + Sync,
) -> Result<Load> {
    let phase = || -> Result<Vec<Duration>> {
        let end = Instant::now() + duration;
        let caller = || -> Result<Vec<Duration>> {
            let (mut connection, mut latencies) = (Connection::open(server.address)?, Vec::new());
            loop {
                let sent = Instant::now();
                call(&mut connection)?;
                latencies.push(sent.elapsed());
                if sent >= end {
                    return Ok(latencies);
                }
            }
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..callers).map(|_| scope.spawn(caller)).collect();
            let results = threads
                .into_iter()
                .map(|thread| thread.join().map_err(|_| "a caller panicked")?);
            Ok(results.collect::<Result<Vec<_>>>()?.concat())
        })
    };
    phase()?;
    let (cpu, started) = (server.cpu()?, Instant::now());
    let mut latencies = phase()?;
    let (cpu, elapsed, calls) = (server.cpu()? - cpu, started.elapsed(), latencies.len());
    latencies.sort_unstable();
    let percentile = |percent: usize| latencies[(calls - 1) * percent / 100].as_secs_f64() * 1e3;
    Ok(Load {
        cpu_micros: cpu.as_secs_f64() * 1e6 / calls as f64,
        per_second: calls as f64 / elapsed.as_secs_f64(),
        p50_millis: percentile(50),
        p99_millis: percentile(99),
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
