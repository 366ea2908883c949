//! What an AdCP agent declares, as its compiler checks, build script and server all see it.
//!
//! The card that `cargo build` writes and the card that the agent serves are both made here, from
//! the same table, so they cannot drift apart.
//!
//! Internal to adcp-a2a: depend on `adcp-a2a-runtime` and `adcp-a2a-build` instead.

mod check;
mod fingerprint;
mod info;
mod json;
mod message;

pub use check::Verdict;
pub use fingerprint::BuiltCards;
pub use info::{AgentInfo, BUILT_IN, CustomInfo, Provider, SkillInfo};
