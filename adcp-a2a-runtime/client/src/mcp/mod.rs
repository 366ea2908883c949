//! The Model Context Protocol over streamable HTTP, with and without sessions.

pub(crate) mod agent;
mod endpoint;
mod result;
