//! Delivery reports for a buy's `reporting_webhook`.
//!
//! A handler checks the [`RequestedWebhook`], and tells [`Reports`] of it and of the buy's flight.
//! The [`Reporter`] then asks your function for each period's delivery, and sends each report once.

mod calendar;
mod message;
mod metrics;
mod registration;
mod reporter;
mod schedule;
mod streams;

pub use calendar::Period;
pub use registration::{Registration, RequestedWebhook};
pub use reporter::{DueReport, Reporter};
pub use streams::{Correction, Reports};

/// The reports' table, for `Server::migrations` under a name of its own.
pub const MIGRATIONS: &[&str] = &[include_str!("table.sql")];
