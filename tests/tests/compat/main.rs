//! Today's buyers: A2A 0.3, MCP, and earlier AdCP releases.

mod a2a_0_3;
mod checked;
mod conversions;
mod corpus;
mod every_transport;
mod hosts;
#[cfg(unix)]
mod interop;
mod mcp;
mod pins;
mod stage;
mod wire;
