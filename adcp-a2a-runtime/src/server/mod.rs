//! The builder that turns an agent into a server, and the wiring of the layers beneath.

mod builder;
mod capabilities;
mod census;
mod connection;
mod interfaces;
mod listen;
mod running;
mod settings;
mod socket;
mod storage;
pub(crate) mod tenants;
mod wiring;
mod workers;

pub use builder::Server;
pub use running::Running;
