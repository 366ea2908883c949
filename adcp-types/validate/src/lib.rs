//! A JSON Schema (draft 7) validator over a flat, borrowed document.
//!
//! Internal to adcp-a2a: use it through `adcp_types::validation`.
//!
//! A schema is compiled file by file as values first reach it. A value is checked once without
//! allocating; only one that fails is walked again to explain why.

mod check;
mod choice;
mod compile;
mod document;
mod explain;
mod format;
mod inspect;
mod issue;
mod node;
mod pattern;
mod schema;
mod union;
mod verdict;

pub use choice::Choice;
pub use compile::SchemaError;
pub use document::{Data, Document, Insert, Json, Key, Number, Written, place_of};
pub use format::{parse_date, parse_date_time};
pub use issue::{Issue, Issues};
pub use pattern::Pattern;
pub use schema::{Kind, Schema};
