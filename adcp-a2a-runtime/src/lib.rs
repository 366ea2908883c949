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
//! | `documents` | types for `adagents.json`, `brand.json` and the webhooks' bodies |
//! | `json-schema` | `JsonSchema` for AdCP's types, so that your own types can hold them |
//! | `strict` | a warning at each `new` of AdCP's types whose result is never valid alone |
//! | `client` | the typed client |
//! | `oauth`, `adagents` | for the client: OAuth client credentials, and publishers' `adagents.json` |
//! | `mcp` | the MCP transport |
//! | `postgres` | PostgreSQL as the database, for several replicas |
//! | `sqlx-0-9` | your own sqlx pool as the database, and sqlx queries in a handler's transaction |
//! | `jwt` | JWTs checked against a JWKS |
//! | `signing` | RFC 9421 request signatures |
//! | `webhooks` | sending and receiving webhooks, and A2A push |
//! | `cors` | calls from web pages of other origins |
//! | `opentelemetry-0-33` | W3C trace context, under `tracing-opentelemetry` 0.34 |
//! | `prometheus` | a page of metrics; see [`telemetry`] |

// The macros' expansions name this crate, in its own tests too.
extern crate self as adcp_a2a_runtime;

// The layers, from the bottom up. Each imports only those before it.
mod model;

mod contract;
#[cfg(any(feature = "signing", feature = "webhooks"))]
mod signatures;

mod outbox;

mod ledger;
#[cfg(feature = "webhooks")]
mod receiver;

mod engine;

mod a2a_tasks;
mod skill;

mod edge;

#[cfg(feature = "compliance")]
pub mod comply;

mod server;

pub mod admin;
#[cfg(feature = "media-buy")]
pub mod media_buy;
pub mod prelude;
pub mod telemetry;

/// Values that are checked and written once, and then served many times.
pub mod checked {
    pub use crate::skill::assembled::{Assembled, Checked};
}

/// A typed client for AdCP agents. Start at [`Client`](client::Client).
#[cfg(feature = "client")]
pub mod client {
    pub use adcp_a2a_client::*;
}

/// Many agents in one process and one database. Start at [`Host`](tenants::Host).
pub mod tenants {
    pub use crate::server::tenants::{Host, HostBuilder, Tenant};
}

/// Events that aren't the answer to a call: checking buyers' URLs, sending and receiving the
/// events, and periodic background work.
///
/// A seller uses these through `adcp-a2a-kit`, whose subscriptions and reports are built on them.
pub mod events {
    pub use crate::ledger::Routine;
    #[cfg(all(feature = "webhooks", feature = "documents"))]
    pub use crate::receiver::Event;
    #[cfg(feature = "webhooks")]
    pub use crate::{engine::Endpoints, outbox::Endpoint, receiver::Challenge};
}

pub use adcp_types as types;
pub use adcp_types::{AdcpError, ErrorCode, Recovery, Release};
pub use {axum, chrono, schemars, serde, serde_json};

#[cfg(any(feature = "signing", feature = "webhooks"))]
pub use adcp_a2a_security::{KeyError, KeySource, SignatureError, SigningKey};
#[cfg(feature = "sqlx-0-9")]
pub use adcp_a2a_store::sqlx_0_9;
pub use adcp_a2a_store::{
    Database, DatabaseError, Dialect, FromSql, Json, Row, SqlValue, ToSql, Transaction,
};
pub use edge::auth::{Authenticator, Credentials, SecurityScheme};
#[cfg(feature = "jwt")]
pub use edge::auth::{Jwt, JwtClaims};
#[cfg(feature = "signing")]
pub use edge::auth::{RequestSigning, SignedBy, SigningProfile};
pub use engine::{Context, Job, Next, Submitted};
pub use ledger::{CompletionError, KeyCeiling, OpenTask, Submission, UnresolvedClaim};
pub use model::{Caller, Limits, Outcome, ResolvedAccount, StartError, Transport};
#[cfg(feature = "webhooks")]
pub use outbox::{SigningKeys, SigningKeysError, Webhooks};
#[cfg(feature = "webhooks")]
pub use receiver::{
    Notification, Webhook, WebhookEvent, WebhookReceiver, WebhookRejection, WebhookSender,
};
pub use server::{Running, Server};
pub use skill::*;
