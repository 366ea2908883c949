//! Puts `example-seller` under a memory cap and a mix of good and bad traffic, on loopback.
//!
//! Usage: `soak PATH_OF_EXAMPLE_SELLER [SECONDS]`, on Linux. It starts the seller itself, and
//! fails if any call is wrongly answered or if the seller's memory grows.

mod traffic;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use adcp_a2a_tests::agent::Process;
use futures_util::future::join_all;
use tokio::time::sleep;
use traffic::{KINDS, Kind, Seller, TOKEN};

const MEMORY_CAP_KIB: u32 = 256 * 1024;
const DEFAULT_SECONDS: u64 = 600;
/// Allocators keep some of what is freed, so memory counts as flat within this factor.
const FLAT_WITHIN: f64 = 1.1;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let binary = arguments
        .next()
        .and_then(|path| std::fs::canonicalize(path).ok());
    let seconds = arguments
        .next()
        .map_or(Some(DEFAULT_SECONDS), |text| text.parse().ok());
    let (Some(binary), Some(seconds @ 8..=3600)) = (binary, seconds) else {
        eprintln!("usage: soak PATH_OF_EXAMPLE_SELLER [SECONDS, from 8 to 3600]");
        return ExitCode::from(2);
    };

    // The data limit counts heap and stacks whether or not they are resident.
    let mut command = Command::new("sh");
    command
        .args([
            "-c",
            &format!("ulimit -d {MEMORY_CAP_KIB} && exec \"$@\""),
            "sh",
        ])
        .arg(binary);
    command.args([
        "--listen",
        "127.0.0.1:0",
        "--approval-delay",
        "1",
        "--token",
        &format!("soak={TOKEN}"),
    ]);
    let process = Process::start(&mut command);
    let (seller, end) = (
        Seller::new(&process.url),
        Instant::now() + Duration::from_secs(seconds),
    );

    let traffic = join_all(KINDS.iter().map(|kind| drive(kind, &seller, end)));
    let (reports, samples) = tokio::join!(traffic, sample_memory(process.id(), end));

    let mut has_passed = true;
    for (kind, (sent, faults)) in KINDS.iter().zip(reports) {
        println!(
            "{:<24} {sent:>7} sent {:>5} wrong  {}",
            kind.name,
            faults.len(),
            faults.first().map_or("", String::as_str)
        );
        has_passed &= faults.is_empty();
    }
    let Some(peak) = memory_mib(process.id(), "VmHWM:") else {
        println!("the seller died:\n{}", process.log());
        return ExitCode::FAILURE;
    };
    let mean = |samples: &[f64]| samples.iter().sum::<f64>() / samples.len() as f64;
    let quarters: Vec<_> = (0..4)
        .map(|index| mean(&samples[samples.len() * index / 4..samples.len() * (index + 1) / 4]))
        .collect();
    println!("resident MiB, mean of each quarter: {quarters:.1?}; peak {peak:.1}");
    // The first quarter fills the caches.
    has_passed &= quarters[3] <= quarters[1] * FLAT_WITHIN;
    println!("{}", if has_passed { "passed" } else { "FAILED" });
    ExitCode::from(u8::from(!has_passed))
}

/// Sends one kind of traffic until `end`. Returns how much that was, and what went wrong.
async fn drive(kind: &Kind, seller: &Seller, end: Instant) -> (usize, Vec<String>) {
    let caller = async || {
        let mut outcomes = Vec::new();
        while Instant::now() < end {
            outcomes.push((kind.send)(seller).await);
            sleep(kind.pause).await;
        }
        outcomes
    };
    let outcomes = join_all((0..kind.callers).map(|_| caller())).await.concat();
    (
        outcomes.len(),
        outcomes.into_iter().filter_map(Result::err).collect(),
    )
}

async fn sample_memory(process: u32, end: Instant) -> Vec<f64> {
    let mut samples = Vec::new();
    while Instant::now() < end {
        samples.extend(memory_mib(process, "VmRSS:"));
        sleep(Duration::from_secs(1)).await;
    }
    samples
}

fn memory_mib(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: f64 = status
        .lines()
        .find_map(|line| line.strip_prefix(field))?
        .trim_end_matches("kB")
        .trim()
        .parse()
        .ok()?;
    Some(kib / 1024.0)
}
