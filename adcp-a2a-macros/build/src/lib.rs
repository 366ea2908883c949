//! Writes an AdCP agent's Agent Card during `cargo build`.
//!
//! Add this crate to `[build-dependencies]`, and call [`agent_card`] from `build.rs`:
//!
//! ```no_run
//! adcp_a2a_build::agent_card();
//! ```

mod cards;
mod cfg;
mod items;
mod modules;
mod output;
mod package;
mod resolve;
#[cfg(test)]
mod tests;

use std::io;

use adcp_a2a_card::BuiltCards;

use crate::cards::Reading;
use crate::output::Output;
use crate::package::Package;

/// Writes the card of each `#[adcp_agent]` in the package's library and binaries.
///
/// The card goes to `OUT_DIR` and to `<target dir>/adcp/<package>/agent-card.json`. With several
/// agents, each is named `<Type>.agent-card.json`.
///
/// The compiler then checks each agent against its card, so a card that is wrong fails the build.
/// A mistake in the package's code leaves no card, and is reported by the compiler alone.
///
/// This prints `cargo::rerun-if-changed` lines, so a script that reads other files must print its
/// own for them.
pub fn agent_card() {
    if let Err(error) = write_cards() {
        println!("cargo::error=cannot write the Agent Card: {error}");
    }
}

fn write_cards() -> io::Result<()> {
    let package = Package::from_environment()?;
    let reading = Reading::of(&package);
    let output = Output::from_environment(&package.name)?;
    output.replace(&reading.cards)?;

    for path in reading.sources.iter().chain([output.watched()]) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    if let Some(built) = reading.built {
        println!(
            "cargo::rustc-env={}={}",
            BuiltCards::VARIABLE,
            built.as_str()
        );
    }
    Ok(())
}
