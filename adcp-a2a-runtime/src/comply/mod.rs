//! `comply_test_controller`, through which AdCP's compliance runner sets up and steers a test.
//!
//! A [`TestController`] holds your hooks into your own data. The runtime does the rest, and serves
//! the skill only in [sandbox mode](crate::Server::sandbox).

mod allowances;
mod answer;
mod controller;
mod directives;
mod fixtures;
mod params;
mod skill;
mod sparse;
mod status;

pub(crate) use controller::Scenarios;
pub use controller::TestController;
pub use fixtures::Seed;
pub(crate) use skill::{Controller, controller_skill};
pub use status::{StatusChange, Transition};
