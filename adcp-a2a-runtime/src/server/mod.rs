//! The builder that turns an agent into a server, and the wiring of the layers beneath.

mod builder;
mod capabilities;
mod connection;
mod interfaces;
mod listen;
mod running;
mod settings;
mod storage;
mod wiring;

pub use builder::Server;
pub use running::Running;
