//! Runs the example seller, the official SDKs' sellers and bare servers side by side on loopback,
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
mod options;
mod postgres;
mod process;
mod products;
mod ratio;
mod reads;
mod report;
mod starts;
mod warm_up;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use clap::Parser;

use crate::contender::Bench;
use crate::options::{Options, Part};
use crate::ratio::Ratio;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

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
    let options = Options::parse();
    let parts = options.parts();
    let (mut all, mut exit) = (Vec::new(), ExitCode::SUCCESS);
    for part in &parts {
        let started = Instant::now();
        println!("\n## {part:?}");
        // A part that fails leaves the others to run.
        match run(*part, &options) {
            Ok(ratios) => {
                ratio::print(&ratios);
                all.extend(ratios);
            }
            Err(cause) => {
                eprintln!("error: {cause}");
                exit = ExitCode::FAILURE;
            }
        }
        eprintln!("{part:?} took {} s", started.elapsed().as_secs());
    }
    if parts.len() > 1 {
        println!("\n## All ratios");
        ratio::print(&all);
    }
    exit
}

fn run(part: Part, options: &Options) -> Result<Vec<Ratio>> {
    let bench = || Bench::prepare(options);
    match part {
        Part::Reads => reads::run(&bench()?, options),
        Part::Starts => starts::run(&bench()?, options),
        Part::Buys => buys::on_sqlite(&bench()?, options),
        Part::Replicas => buys::on_postgres(&bench()?, options),
        Part::Builds => builds::run(options),
    }
}
