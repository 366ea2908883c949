//! The builder that turns an agent into a server, and the wiring of the layers beneath.

mod builder;
mod capabilities;
mod census;
mod connection;
mod interfaces;
mod listen;
#[cfg(feature = "prometheus")]
mod prometheus;
mod running;
mod settings;
mod socket;
mod storage;
pub(crate) mod tenants;
mod wiring;
mod workers;

pub use builder::Server;
#[cfg(feature = "prometheus")]
pub use prometheus::serve_prometheus;
pub use running::Running;
