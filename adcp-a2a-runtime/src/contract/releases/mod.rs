//! Serving earlier AdCP releases to handlers that know only the latest.

mod answers;
mod assembled;
mod place;
mod polling;
mod products;
mod requests;
mod rules;

#[cfg(feature = "media-buy")]
pub(crate) use answers::can_express_product;
pub(crate) use answers::{downgrade, takes_task_status, unrepresentable};
pub(crate) use assembled::downgrade_parts;
pub(crate) use polling::{listed_task_types, polled_result};
pub(crate) use requests::upgrade;
