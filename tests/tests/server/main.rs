//! The A2A 1.0 server and the pipeline behind it, over real sockets.

mod callers;
mod card;
mod connections;
mod framing;
mod imports;
#[cfg(unix)]
mod interop;
mod lifecycle;
mod limits;
mod memory;
mod operations;
mod pipeline;
mod probe;
mod push;
mod readme;
mod replicas;
mod tenants;
mod vectors;
mod wire;
