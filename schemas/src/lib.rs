//! The AdCP schema files and task table, embedded so that no build needs a network.
//!
//! Internal to adcp-a2a: depend on `adcp-a2a-runtime` or `adcp-types` instead.

mod meanings;
mod release;
pub mod rules;
mod task;

pub use meanings::meaning;
pub use release::Release;
pub use task::{Idempotency, SpecialismInfo, TaskInfo};

/// The full version of the latest release, such as `3.2.7`.
pub const VERSION: &str = Release::LATEST.full_version();

/// The tasks of the latest release, sorted by name.
pub static TASKS: &[TaskInfo] = Release::LATEST.tasks();

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// Finds a task of the latest release by its name.
pub const fn task(name: &str) -> Option<&'static TaskInfo> {
    Release::LATEST.task(name)
}
