//! A typed client for AdCP agents.
//!
//! [`Client::builder`] connects to an agent, and [`Client::call`] sends any task's request. The
//! request's type decides the response's, and both are checked against their schemas.

mod a2a_tasks;
mod answer;
mod builder;
mod call;
mod card;
mod channel;
mod client;
mod custom;
mod error;
mod exchange;
mod legacy;
mod negotiate;
mod operation;
mod outcome;
mod pending;
mod push;
mod request;
mod retry;
mod transport;

pub use a2a_tasks::{A2aTask, A2aTaskFilter, A2aTaskPage};
pub use adcp_a2a_wire::TaskState;
pub use builder::{Binding, ClientBuilder};
pub use call::Call;
pub use card::Card;
pub use client::Client;
pub use error::{A2aError, ClientError};
pub use operation::{Operation, Untyped};
pub use outcome::{AuthChallenge, InputRequest, Outcome, ProgressReport};
pub use pending::{Pending, Status};
pub use push::PushConfig;
pub use retry::RetryPolicy;

/// The layers below the client, with which the command line probes an agent.
#[doc(hidden)]
pub mod __private {
    pub use crate::card::{Interface, fetch_card};
    pub use crate::channel::{Channel, Events};
    pub use crate::request::needs_key;
    pub use crate::transport::{Reply, Transport};
}
