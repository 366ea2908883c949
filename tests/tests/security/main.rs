//! Signatures, tokens and webhooks, through a running agent.

mod agent;
mod command_line;
mod hook;
mod interop;
mod jwt;
mod keys;
mod licences;
mod pacing;
mod push;
mod receiving;
mod signing;
mod webhooks;
