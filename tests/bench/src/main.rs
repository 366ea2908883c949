//! Runs the example seller, the official SDKs' sellers and a bare server side by side on loopback,
//! and prints Markdown tables. Linux only: costs are read from `/proc`. The method is in
//! `docs/performance.md`.

mod builds;
mod buys;
// By path, as depending on the tests' crate would build the whole runtime once more.
#[path = "../../src/cargo_env.rs"]
mod cargo_env;
mod chart;
mod contender;
mod http;
mod load;
mod process;
mod reads;
mod report;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::{Parser, ValueEnum};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(about)]
struct Options {
    /// Where the official SDKs are installed
    #[arg(long, env = "ADCP_PEERS")]
    peers: PathBuf,
    /// The parts to run
    #[arg(long, value_delimiter = ',', default_value = "reads,buys,builds")]
    parts: Vec<Part>,
    /// How often each server is started and measured
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// How long each measurement lasts, after a warm-up of the same length
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=600))]
    seconds: u64,
    /// Where to draw the chart of CPU per call
    #[arg(long)]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Reads,
    Buys,
    Builds,
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap_or(Path::new("."))
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace());
    cargo_env::remove_package_variables(&mut cargo);
    cargo
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let mut targets = report::Targets::default();
    if options.parts.iter().any(|part| *part != Part::Builds) {
        let bench = contender::Bench::prepare(options)?;
        if options.parts.contains(&Part::Reads) {
            reads::run(&bench, options, &mut targets)?;
        }
        if options.parts.contains(&Part::Buys) {
            buys::run(&bench, options, &mut targets)?;
        }
    }
    if options.parts.contains(&Part::Builds) {
        builds::run(options, &mut targets)?;
    }
    targets.print();
    Ok(())
}
