//! Signatures, tokens and webhooks, through a running agent.

mod agent;
mod browsers;
mod command_line;
mod endpoints;
mod given_up;
mod hook;
mod interop;
mod jwt;
mod keys;
mod licences;
mod official;
mod older_webhooks;
mod pacing;
mod providers;
mod push;
mod receiving;
mod signing;
mod vectors;
mod webhooks;
