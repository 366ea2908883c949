//! Serving earlier AdCP releases to handlers that know only the latest.

mod answers;
mod place;
mod polling;
mod requests;
mod rules;

pub(crate) use answers::{downgrade, takes_task_status, unrepresentable};
pub(crate) use polling::{listed_task_types, polled_result};
pub(crate) use requests::upgrade;
