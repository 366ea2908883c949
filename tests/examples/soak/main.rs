//! Puts `example-seller` under a memory cap, with an honest buyer beside hostile callers, on loopback.
//!
//! Usage: `soak PATH_OF_EXAMPLE_SELLER [SECONDS [DATABASE_URL [SEED]]]`, on Linux. It starts the
//! seller itself, and fails if that dies, or if a call of the honest buyer fails or is slow.

mod honest;
mod hostile;
mod kind;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use adcp_a2a_tests::agent::Process;
use adcp_a2a_tests::hostile::{MEMORY_CAP, limited};
use tokio::time::sleep;

const DEFAULT_SECONDS: u64 = 600;
const SLOWEST_ALLOWED: Duration = Duration::from_secs(3);

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let binary = arguments
        .next()
        .and_then(|path| std::fs::canonicalize(path).ok());
    let seconds = arguments
        .next()
        .map_or(Some(DEFAULT_SECONDS), |text| text.parse().ok());
    let database = arguments.next().unwrap_or("sqlite:seller.db".into());
    let seed = arguments.next().map_or(Some(1), |text| text.parse().ok());
    let (Some(binary), Some(seconds @ 40..=3600), Some(seed)) = (binary, seconds, seed) else {
        eprintln!(
            "usage: soak PATH_OF_EXAMPLE_SELLER [SECONDS, from 40 to 3600 [DATABASE_URL [SEED]]]"
        );
        return ExitCode::from(2);
    };

    let mut command = limited(MEMORY_CAP);
    // The sandbox lets webhooks go to loopback.
    command
        .arg(binary)
        .args(["--sandbox", "--listen", "127.0.0.1:0"]);
    command.args(["--approval-delay", "1", "--database", &database]);
    for token in hostile::TOKENS.into_iter().chain([honest::TOKEN]) {
        command.args(["--token", &format!("{token}={token}")]);
    }
    let process = Process::start(&mut command);
    let (url, end) = (
        process.url.clone(),
        Instant::now() + Duration::from_secs(seconds),
    );

    // On a thread of its own, so that making hostile requests doesn't count in the buyer's times.
    let crowd = tokio::task::spawn_blocking(move || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        runtime.block_on(async {
            let crowd = hostile::Crowd::new(&url, seed).await?;
            std::io::Result::Ok(kind::drive(hostile::KINDS, &crowd, end).await)
        })
    });
    let buyer = honest::Buyer::new(&process.url);
    let buying = kind::drive(honest::KINDS, &buyer, end);
    let (buyer_was_served, samples) = tokio::join!(buying, sample_memory(process.id(), end));
    let crowd_was_answered = matches!(crowd.await, Ok(Ok(true)));

    let Some(peak) = memory_mib(process.id(), "VmHWM:") else {
        let log = process.log();
        println!(
            "the seller died:\n{}",
            &log[log.floor_char_boundary(log.len().saturating_sub(2000))..]
        );
        return ExitCode::FAILURE;
    };
    let mut times = buyer.times.take();
    times.sort_unstable();
    let [median, high, slowest] =
        [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!(
        "the honest buyer's {} calls: median {:.0?}, 99% {:.0?}, slowest {:.0?} ({})",
        times.len(),
        median.0,
        high.0,
        slowest.0,
        slowest.1
    );
    let quarters = samples.chunks(samples.len().div_ceil(4));
    let most: Vec<_> = quarters
        .map(|quarter| quarter.iter().copied().fold(0.0, f64::max))
        .collect();
    println!(
        "MiB of heap and stacks, the most in each quarter: {most:.0?}; peak resident {peak:.0}"
    );
    let has_passed = buyer_was_served && crowd_was_answered && slowest.0 < SLOWEST_ALLOWED;
    if !buyer_was_served {
        let log = process.log();
        let about_buyer = log
            .lines()
            .filter(|line| line.contains(&format!("caller={:?}", honest::TOKEN)));
        about_buyer.take(5).for_each(|line| println!("{line}"));
    }
    println!("{}", if has_passed { "passed" } else { "FAILED" });
    ExitCode::from(u8::from(!has_passed))
}

async fn sample_memory(process: u32, end: Instant) -> Vec<f64> {
    let mut samples = Vec::new();
    while Instant::now() < end {
        samples.extend(memory_mib(process, "VmData:"));
        sleep(Duration::from_millis(100)).await;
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
