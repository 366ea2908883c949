//! The limits and the durability that our statements run under.

use std::time::Duration;

use crate::LOCK_WAIT;

/// The server ends a statement after this long.
pub(super) const STATEMENT_LIMIT: Duration = Duration::from_secs(10);

/// What a connection is taken for. No purpose can use up the connections of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// The server refuses a write here, and so tells us which statements write.
    Read,
    Write,
    Presence,
}

/// Sets up a session that is ours alone.
pub(super) fn for_session(purpose: Purpose) -> String {
    let read_only = match purpose {
        Purpose::Read => "SET default_transaction_read_only = on;",
        Purpose::Write | Purpose::Presence => "",
    };
    let settings = settings(false);
    format!("SET default_transaction_isolation = 'read committed'; {read_only} {settings}")
}

/// Begins a transaction in a session that others will use after us, and leaves nothing in it.
pub(super) fn begin_shared(purpose: Purpose) -> String {
    let read_only = match purpose {
        Purpose::Read => "READ ONLY",
        Purpose::Write | Purpose::Presence => "",
    };
    let settings = settings(true);
    format!("BEGIN ISOLATION LEVEL READ COMMITTED {read_only}; {settings}")
}

fn settings(is_local: bool) -> String {
    let set = if is_local { "SET LOCAL" } else { "SET" };
    let (lock, statement) = (LOCK_WAIT.as_millis(), STATEMENT_LIMIT.as_millis());
    // The limit on idling frees the locks of a replica that froze or lost its network.
    format!(
        "{set} lock_timeout = {lock}; {set} statement_timeout = {statement};
         {set} idle_in_transaction_session_timeout = '60s';
         {set} client_min_messages = warning;
         SELECT set_config('synchronous_commit', 'on', {is_local})
         WHERE current_setting('synchronous_commit') = 'off'"
    )
}
