//! Write [AdCP](https://adcontextprotocol.org) agents and clients over A2A.
//!
//! Put [`#[adcp_skill]`](adcp_skill) on a function for each task, list them in
//! [`#[adcp_agent]`](adcp_agent), and hand the agent to a [`Server`]. The runtime authenticates
//! callers, checks every request and response against AdCP's schemas, makes retries safe, and
//! keeps the Tasks of A2A. [`prelude`] has what a handler needs, and [`types`] all of AdCP's types.
//!
//! # Features
//!
//! None is on by default. SQLite is always built in.
//!
//! | feature | adds |
//! | --- | --- |
//! | `account`, `brand`, `collection`, `compliance`, `content-standards`, `creative`, `governance`, `media-buy`, `property`, `signals`, `sponsored-intelligence` | the tasks and types of that AdCP protocol; `compliance` includes `media-buy` |
//! | `full` | all of those protocols |
//! | `adcp-3-0`, `adcp-3-1` | the schemas of that release, for callers that pin it |
//! | `client` | the typed client |
//! | `mcp` | the MCP transport |
//! | `postgres` | PostgreSQL as the database, for several replicas |
//! | `jwt` | JWTs checked against a JWKS |
//! | `signing` | RFC 9421 request signatures |
//! | `webhooks` | sending and receiving webhooks, and A2A push |

// The macros' expansions name this crate, in its own tests too.
extern crate self as adcp_a2a_runtime;

mod a2a;
mod auth;
mod call;
mod compat;
#[cfg(feature = "compliance")]
pub mod comply;
#[cfg(not(feature = "compliance"))]
mod comply;
mod context;
mod durable;
mod error;
mod http;
mod limits;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "media-buy")]
pub mod media_buy;
mod pipeline;
pub mod prelude;
mod registry;
mod releases;
mod security;
mod server;
mod service;
mod skill;
mod sync;
mod tasks;

/// A typed client for AdCP agents. Start at [`Client`](client::Client).
#[cfg(feature = "client")]
pub mod client {
    pub use adcp_a2a_client::*;
}

pub use adcp_types as types;
pub use adcp_types::{AdcpError, ErrorCode, Recovery, Release};
pub use {axum, chrono, schemars, serde, serde_json};

pub use auth::{Authenticator, Caller, Credentials, ResolvedAccount, SecurityScheme};
pub use call::Transport;
pub use context::Context;
pub use durable::*;
pub use error::StartError;
pub use limits::Limits;
pub use pipeline::{Next, Outcome};
#[cfg(any(feature = "jwt", feature = "signing", feature = "webhooks"))]
pub use security::*;
pub use server::{Running, Server};
pub use skill::*;
