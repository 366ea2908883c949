//! Many agents in one process.

mod directory;
mod host;
mod tenant;

pub use host::{Host, HostBuilder};
pub use tenant::Tenant;
