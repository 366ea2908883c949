//! A typed client for AdCP agents.
//!
//! [`Client::builder`] connects to an agent, and [`Client::call`] sends any task's request. The
//! request's type decides the response's, and both are checked against their schemas.

mod a2a;
mod a2a_tasks;
#[cfg(feature = "adagents")]
mod adagents;
mod answer;
mod aside;
mod builder;
mod call;
mod card;
mod client;
mod connection;
mod contract;
mod custom;
mod discover;
mod error;
mod interface;
mod many;
mod mcp;
mod negotiate;
mod older;
mod operation;
mod outcome;
mod pages;
mod pending;
mod pointer;
mod poll;
mod progress;
mod push;
mod request;
mod retry;
mod salvage;
mod terms;
mod web;

pub use a2a::task::A2aTask;
pub use a2a_tasks::{A2aTaskFilter, A2aTaskPage};
#[cfg(feature = "adagents")]
pub use adagents::{Adagents, Grant, Publishers};
#[cfg(feature = "adagents")]
pub use adcp_a2a_security::AdagentsError;
pub use adcp_a2a_wire::TaskState;
pub use builder::ClientBuilder;
pub use call::Call;
pub use card::Card;
pub use client::Client;
pub use error::{A2aError, ClientError};
pub use interface::{Binding, Protocol};
pub use many::{Seller, SellerAnswer};
pub use operation::{Operation, Untyped};
pub use outcome::{AuthChallenge, InputRequest, Outcome};
pub use pages::{Page, Pages};
pub use pending::{Pending, Status};
pub use progress::ProgressReport;
pub use push::PushConfig;
pub use retry::RetryPolicy;
pub use salvage::{Salvaged, Salvaging};
#[cfg(feature = "oauth")]
pub use web::oauth::ClientCredentials;
pub use web::token::Token;

/// The layers below the client, with which the command line probes an agent.
#[doc(hidden)]
pub mod __private {
    pub use crate::a2a::channel::{Channel, Events};
    pub use crate::a2a::find::{declares_profile, fetch_card, offers_a2a_0_3};
    pub use crate::interface::Interface;
    pub use crate::request::is_read;
    pub use crate::request::needs_key;
    pub use crate::web::reply::Reply;
    pub use crate::web::transport::Transport;
    pub use crate::web::wiretap::{Listener, Wiretap};
}
