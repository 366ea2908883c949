//! What `adcp!` costs, in CPU time, on Linux: `cargo run --release -p bench-literals [check | run]`.

mod check;
mod run;

use std::error::Error;
use std::time::Duration;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("check") => check::measure(),
        Some("run") => run::measure(),
        None => run::measure().and_then(|()| check::measure()),
        Some(_) => Err("expected `check`, `run` or nothing".into()),
    }
}

/// The user and system time of this process, and of the children that it has waited for.
fn cpu() -> Result<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(')').next().unwrap_or_default();
    let times = fields.split_whitespace().skip(11).take(4);
    let ticks: std::result::Result<u32, _> = times.map(str::parse::<u32>).sum();
    Ok(TICK * ticks?)
}

/// The median seconds of each job. They take turns, so that a change in load falls on all.
fn medians<const N: usize>(
    rounds: usize,
    mut job: impl FnMut(usize, usize) -> Result<()>,
) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for round in 0..rounds {
        for (index, times) in times.iter_mut().enumerate() {
            let start = cpu()?;
            job(index, round)?;
            times.push(cpu()? - start);
        }
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[rounds / 2].as_secs_f64()
    }))
}
