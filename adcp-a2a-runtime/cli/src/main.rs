//! `adcp-a2a`: calls and checks AdCP agents, validates payloads, and starts new agents.

mod admin;
mod agent;
mod authorized;
mod call;
mod card;
mod check;
mod completions;
mod credentials;
mod explore;
mod failure;
mod input;
mod new;
mod output;
mod tasks;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::{Exit, Failure};
use crate::output::Output;

const EXIT_CODES: &str = "\
Exit codes:
  0  success
  1  the answer is no: an invalid payload, an error from the agent, a failed check
  2  the command can't be carried out as given: a bad argument, an unreadable file
  3  the agent can't be reached, or its answer can't be used
  4  the call has not finished: the agent asks for input, or --timeout has passed";

/// Calls and checks AdCP agents, validates payloads, and starts new agents.
#[derive(Parser)]
#[command(name = "adcp-a2a", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The bearer token for the agent
    #[arg(
        long,
        global = true,
        env = "ADCP_TOKEN",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    token: Option<String>,

    /// Print JSON for a program to read, errors included
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show an agent's card and skills
    Card(card::Args),
    /// Send a request to an agent, and print its response
    Call(call::Args),
    /// Try an agent's skills on a local page in the browser
    Explore(explore::Args),
    /// Say what a publisher's adagents.json lets an agent sell
    Authorized(authorized::Args),
    /// List AdCP's tasks, or show one with a handler to paste
    Tasks(tasks::Args),
    /// Test an agent against the AdCP profile of A2A, without changing its data
    Check(check::Args),
    /// Validate payloads against AdCP's schemas
    Validate(validate::Args),
    /// Make the crate of a new agent
    New(new::Args),
    /// Look into an agent's database, settle what is stuck there, or back it up
    Admin(admin::Args),
    /// Print a script that lets a shell complete these commands
    Completions(completions::Args),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    let output = Output { json: cli.json };
    let token = cli
        .token
        .as_deref()
        .filter(|token| !token.trim().is_empty());
    let result: Result<Exit, Failure> = match cli.command {
        Command::Card(args) => card::run(args, token, output).await,
        Command::Call(args) => call::run(args, token, output).await,
        Command::Explore(args) => explore::run(args, token, output).await,
        Command::Authorized(args) => authorized::run(args, output).await,
        Command::Tasks(args) => tasks::run(args, output),
        Command::Check(args) => check::run(args, token, output).await,
        Command::Validate(args) => validate::run(args, output),
        Command::New(args) => new::run(args, output),
        Command::Admin(args) => admin::run(args, output).await,
        Command::Completions(args) => completions::run(args, Cli::command(), output),
    };
    ExitCode::from(result.unwrap_or_else(|failure| failure.report(output)) as u8)
}
