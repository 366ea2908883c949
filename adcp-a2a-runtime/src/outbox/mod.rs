//! Webhooks and A2A pushes: what is stored of them, their delivery, and the keys that sign them.

#[cfg(feature = "webhooks")]
mod delivery;
#[cfg(feature = "webhooks")]
mod endpoint;
mod event;
#[cfg(feature = "webhooks")]
mod keys;
#[cfg(feature = "webhooks")]
mod pacing;
#[cfg(feature = "webhooks")]
mod queue;
#[cfg(feature = "webhooks")]
mod registration;
#[cfg(feature = "webhooks")]
mod sender;
mod switch;
#[cfg(feature = "webhooks")]
mod worker;

pub(crate) use event::{TaskChange, push_event, webhook_event};
pub(crate) use switch::Outbox;
#[cfg(feature = "webhooks")]
pub use {
    endpoint::Endpoint,
    keys::{SigningKeys, SigningKeysError},
    sender::Webhooks,
};
#[cfg(feature = "webhooks")]
pub(crate) use {
    endpoint::delivery_auth,
    sender::{PUSH_TOKEN_HEADER, RETRY_HORIZONS, Sender},
    worker::Courier,
};
