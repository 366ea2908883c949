//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum, value_parser};

#[derive(Parser)]
#[command(about)]
pub(crate) struct Options {
    /// Where the official SDKs are installed; every part but `builds` needs it
    #[arg(long, value_name = "DIR", env = "ADCP_PEERS")]
    pub(crate) peers: Option<PathBuf>,
    /// The parts to run [default: all, but `replicas` only with --postgres]
    #[arg(long, value_delimiter = ',')]
    parts: Vec<Part>,
    /// A folder that holds example-seller, bench-floor and bench-unpaged [default: build them]
    #[arg(long, value_name = "DIR")]
    pub(crate) binaries: Option<PathBuf>,
    /// A PostgreSQL database, in which `replicas` makes two schemas and drops them again
    #[arg(long, value_name = "URL", required_if_eq("parts", "replicas"))]
    pub(crate) postgres: Option<String>,
    /// How many turns each server has, and how many edits each build
    #[arg(long, default_value_t = 9, value_parser = value_parser!(u16).range(1..))]
    pub(crate) rounds: u16,
    /// How long a turn lasts
    #[arg(long = "seconds", value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    pub(crate) turn: Duration,
    /// The most stages in an official SDK's warm-up; each is twice as long as the one before
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=10))]
    pub(crate) warm_up_stages: u32,
    /// How often each server's start is timed; Python's is timed once
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    pub(crate) starts: u16,
    /// Leaves out the Python SDK, which is slow to start and is in no target
    #[arg(long)]
    pub(crate) no_python: bool,
    /// Also builds examples/minimal with the feature `full`
    #[arg(long)]
    pub(crate) full_build: bool,
    /// Where to draw the chart of CPU per call
    #[arg(long, value_name = "FILE")]
    pub(crate) chart: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Part {
    /// get_products on every server
    Reads,
    /// The time and memory up to a first answer
    Starts,
    /// Durable buys on SQLite
    Buys,
    /// Durable buys on PostgreSQL, with one replica and with two
    Replicas,
    /// Debug builds of examples/minimal
    Builds,
}

impl Options {
    pub(crate) fn parts(&self) -> Vec<Part> {
        if !self.parts.is_empty() {
            return self.parts.clone();
        }
        let all = Part::value_variants().iter().copied();
        all.filter(|part| *part != Part::Replicas || self.postgres.is_some())
            .collect()
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.1..=600.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("it must be a number from 0.1 to 600"),
    }
}
