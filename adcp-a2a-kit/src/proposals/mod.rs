//! Proposals: drafts, revisions, holds that expire, declining and accepting. The seller supplies
//! the terms, and the [`Desk`] keeps AdCP's rules.

mod constraints;
mod desk;
mod facade;
mod record;
mod refine;
mod shelf;

pub use desk::Desk;
pub use facade::Refinements;
pub use record::{Plan, StoredProposal};
pub use refine::Revision;

/// The desk's table, for `Server::migrations`.
pub const MIGRATIONS: &[&str] = &[include_str!("table.sql")];
