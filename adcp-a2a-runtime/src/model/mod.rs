//! The words that every layer shares: who calls, what they ask, and what comes of it.

mod assembly;
mod caller;
mod context_text;
mod guard;
mod invocation;
mod lanes;
mod limits;
mod memory;
mod origin;
mod outcome;
mod quota;
mod refusal;
mod stage;
mod start_error;
#[cfg(feature = "media-buy")]
mod state_machine;
mod sync;
mod task_rules;
mod tenant;
pub(crate) mod trace;

pub(crate) use assembly::{Assembly, Filling, Part, assemble};
pub use caller::{Caller, ResolvedAccount};
pub(crate) use context_text::{Echo, Outline, Word};
pub(crate) use guard::{guarded, log_cause};
pub(crate) use invocation::Invocation;
#[cfg(feature = "webhooks")]
pub(crate) use lanes::Lane;
pub(crate) use lanes::{Lanes, Roster};
pub use limits::Limits;
pub(crate) use memory::{ANSWER_COPIES, Budget, Cost, Hold, Room, Share};
pub(crate) use origin::Origin;
pub use origin::Transport;
pub use outcome::Outcome;
pub(crate) use outcome::{Body, OutcomeKind};
pub(crate) use quota::{Held, Holder, Permit, Quotas};
pub(crate) use refusal::{Ground, Refusal, quoted};
pub(crate) use stage::Stage;
pub use start_error::StartError;
#[cfg(feature = "media-buy")]
pub use state_machine::StateMachine;
pub(crate) use sync::lock;
pub(crate) use task_rules::{Poll, TaskRules};
pub(crate) use tenant::TenantId;
