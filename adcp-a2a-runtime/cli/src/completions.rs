//! `adcp-a2a completions`.

use clap_complete::Shell;
use serde_json::json;

use crate::failure::{Exit, Failure};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(args: Args, mut cli: clap::Command, output: Output) -> Result<Exit, Failure> {
    // Into memory first, because the generator panics if a pipe closes.
    let (name, mut script) = (cli.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut cli, name, &mut script);
    // For bash, clap_complete 4.6 spells the hyphen in our name in two ways, which then never match.
    let script = String::from_utf8_lossy(&script).replace("adcp__subcmd__a2a", "adcp__a2a");
    output.either(&json!({"script": script}), &script)?;
    Ok(Exit::Success)
}
