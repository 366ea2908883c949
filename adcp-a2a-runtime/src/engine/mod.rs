//! Runs a call, whichever way it arrived, and gives the user's code its view of it.

mod call;
mod context;
mod dispatch;
#[cfg(feature = "webhooks")]
mod endpoints;
mod hook;
mod job;
mod steps;
mod submitted;
mod threads;

pub use call::Call;
pub(crate) use call::ProgressSink;
pub use context::Context;
pub use dispatch::SkillFuture;
pub(crate) use dispatch::{Dispatch, dispatcher};
#[cfg(feature = "webhooks")]
pub use endpoints::Endpoints;
pub use hook::Next;
pub(crate) use hook::{AccountResolver, Hook};
pub use job::Job;
pub(crate) use job::job_kind;
pub(crate) use steps::{Engine, Routed};
pub use submitted::Submitted;
pub(crate) use threads::on_thread;
