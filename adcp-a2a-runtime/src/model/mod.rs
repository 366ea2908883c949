//! The words that every layer shares: who calls, what they ask, and what comes of it.

mod buffered;
mod caller;
mod guard;
mod invocation;
mod lanes;
mod limits;
mod origin;
mod outcome;
mod quota;
mod refusal;
mod stage;
mod start_error;
mod sync;
mod task_rules;
mod tenant;

pub(crate) use buffered::Buffered;
pub use caller::{Caller, ResolvedAccount};
pub(crate) use guard::{guarded, log_cause};
pub(crate) use invocation::{Echo, Invocation};
#[cfg(feature = "webhooks")]
pub(crate) use lanes::Lane;
pub(crate) use lanes::{Lanes, Roster};
pub use limits::Limits;
pub(crate) use origin::Origin;
pub use origin::Transport;
pub use outcome::Outcome;
pub(crate) use outcome::{Body, OutcomeKind};
pub(crate) use quota::{Held, Holder, Permit, Quotas};
pub(crate) use refusal::{Ground, Refusal, quoted};
pub(crate) use stage::Stage;
pub use start_error::StartError;
pub(crate) use sync::lock;
pub(crate) use task_rules::{Poll, TaskRules};
pub(crate) use tenant::TenantId;
