//! A publisher's `adagents.json`, which names the agents that may sell its properties.

mod fetch;
mod file;

pub use fetch::{AdagentsError, fetch_adagents, fetch_adagents_with};
pub use file::{AdagentsFile, is_same_site};
