//! What outlives a call: idempotency, the handler's transaction, and submitted work.

mod answer;
mod attempt;
mod ceiling;
mod completion;
mod completion_error;
mod cursor;
mod effects;
mod finish;
mod gauges;
mod held_keys;
mod idempotency;
mod job;
mod lease;
mod list;
mod poll;
mod reconcile;
mod record;
mod repair;
mod routine;
mod settings;
mod state;
mod untyped;
mod upkeep;
mod worker;

pub use answer::Submission;
pub(crate) use answer::{Answer, Fault};
pub use ceiling::KeyCeiling;
pub use completion::OpenTask;
pub use completion_error::CompletionError;
pub(crate) use effects::Effects;
#[cfg(feature = "compliance")]
pub(crate) use finish::Unfinished;
pub(crate) use idempotency::run_once;
pub(crate) use job::{JobKind, JobRun, Queued};
pub(crate) use list::list_tasks;
pub(crate) use poll::get_task_status;
pub use reconcile::UnresolvedClaim;
pub use routine::Routine;
pub(crate) use routine::{Chore, Routines};
pub(crate) use settings::{LedgerSettings, Source};
pub(crate) use state::Ledger;
pub use untyped::UntypedTask;
pub(crate) use upkeep::Upkeep;
pub(crate) use worker::JobWorker;
