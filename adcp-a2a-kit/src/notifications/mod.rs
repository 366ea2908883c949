//! Subscriptions for accounts and for the agent, and the events that they ask for.
//!
//! [`Subscriptions`] checks and keeps what a buyer registers. [`notify`] and [`broadcast`] put an
//! [`event!`](crate::event) in the outbox, as part of any transaction.

mod capabilities;
mod fire;
mod proof;
mod shelf;
mod subscriber;
mod subscriptions;

pub use capabilities::CapabilitiesVersion;
pub use fire::{AccountEvent, PublicEvent, broadcast, notify};
pub use subscriptions::{Proven, Subscriptions};

/// The subscribers' tables, for `Server::migrations` under a name of their own.
pub const MIGRATIONS: &[&str] = &[include_str!("table.sql")];

/// Writes an event as `adcp!` does, without the members that differ for each subscriber:
/// `idempotency_key`, `fired_at`, `subscriber_id` and `agent_url`.
///
/// The type is one of `types::documents`, and needs no import.
///
/// ```
/// # use adcp_a2a_runtime::types::Timestamp;
/// let event = adcp_a2a_kit::event!(CreativePurgedWebhook {
///     notification_type: "creative.purged",
///     notification_id: "purge_1",
///     account_id: "acct_1",
///     creative_id: "banner",
///     purge_kind: "hard",
///     purged_at: Timestamp::now(),
///     reason_code: "legal_erasure",
///     initiator: "seller",
/// });
/// ```
///
/// The members of another event don't compile:
///
/// ```compile_fail
/// # use adcp_a2a_runtime::types::Timestamp;
/// let event = adcp_a2a_kit::event!(AccountStatusChangedWebhook {
///     notification_type: "account.status_changed",
///     notification_id: "purge_1",
///     account_id: "acct_1",
///     creative_id: "banner",
///     purge_kind: "hard",
///     purged_at: Timestamp::now(),
///     reason_code: "legal_erasure",
///     initiator: "seller",
/// });
/// ```
#[macro_export]
macro_rules! event {
    (@unaddressed $name:ident { $($members:tt)* }) => {{
        use ::adcp_a2a_runtime::types::documents::$name;
        ::adcp_a2a_runtime::adcp!($name {
            idempotency_key: "set-for-each-subscriber",
            fired_at: ::adcp_a2a_runtime::types::Timestamp::now(),
            subscriber_id: "set-for-each-subscriber",
            $($members)*
        })
    }};
    (CapabilitiesChangedWebhook { $($members:tt)* }) => {
        $crate::event!(@unaddressed CapabilitiesChangedWebhook {
            agent_url: "https://set-for-each-subscriber.invalid",
            $($members)*
        })
    };
    ($name:ident { $($members:tt)* }) => {
        $crate::event!(@unaddressed $name { $($members)* })
    };
}
