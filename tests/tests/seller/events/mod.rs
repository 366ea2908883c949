//! Subscriptions, their events and delivery reports: the kit's, and the example seller's use of them.

mod entries;
mod hook;
mod python;
mod receiving;
mod reports;
mod station;
mod subscriptions;
mod trade;
