//! The attribute grammar that the adcp-a2a macros and build helper share.
//!
//! [`Skill::parse`] and [`Agent::parse`] turn an attribute's arguments and its item into a checked
//! model that keeps the user's tokens, for their spans. Every mistake that needs no types to find
//! goes into a [`Report`].
//!
//! Internal to adcp-a2a: depend on `adcp-a2a-runtime` and `adcp-a2a-build` instead.

#![allow(
    missing_debug_implementations,
    reason = "syn's `extra-traits` would slow every first build"
)]

mod agent;
mod arguments;
mod description;
mod function;
mod report;
mod skill;
mod suggest;
mod task;

pub use agent::{Agent, Conditional, StateType};
pub use function::{Function, Shape};
pub use report::{Report, source_text};
pub use skill::Skill;
pub use suggest::nearest;
pub use task::Task;

/// What was read of an attribute, right or wrong.
pub struct Parsed<T> {
    /// The model, unless a mistake left too little of it.
    pub model: Option<T>,
    /// The path given as `crate = ..`.
    pub runtime: Option<syn::Path>,
    /// Every independent mistake.
    pub report: Report,
}

impl<T> Parsed<T> {
    /// The model, if there was no mistake at all.
    pub fn into_sound(self) -> Option<T> {
        self.model.filter(|_| self.report.is_empty())
    }
}
