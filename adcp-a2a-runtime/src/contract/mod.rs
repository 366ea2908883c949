//! What AdCP demands of a request and of its response, as pure functions.

mod call;
mod check;
mod credentials;
mod entries;
mod registry;
mod releases;
mod seal;
#[cfg(test)]
mod tests;
mod version;

pub(crate) use call::SkillCall;
pub(crate) use check::check_request;
pub(crate) use registry::{Skill, Skills};
#[cfg(feature = "media-buy")]
pub(crate) use releases::can_express_product;
pub(crate) use releases::{listed_task_types, polled_result};
pub(crate) use seal::{
    failure, failure_of, replay, seal, seal_input_required, seal_progress, seal_submitted,
};
pub(crate) use version::{MAJOR, Served, release_named, release_names};
