//! Signatures, keys, tokens and the outbound guard, without a server.

mod adagents;
mod discovery;
mod guard;
mod jwt;
mod keys;
mod properties;
mod refusals;
mod support;
mod vectors;
