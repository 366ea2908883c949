//! A2A Tasks, for every version and binding of A2A.
//!
//! A Task is one run of a handler. Submitted AdCP work is another matter, and lives in `ledger`.

mod cell;
mod driver;
mod events;
mod list;
mod memory;
mod methods;
mod page_token;
pub(crate) mod push;
mod record;
mod send;
mod state;

pub(crate) use events::Events;
pub(crate) use list::list;
pub(crate) use methods::{cancel, get, subscribe};
pub(crate) use record::Task;
pub(crate) use send::{Message, send, stream};
pub(crate) use state::Tasks;
