//! Receiving webhooks, for buyers: verified, deduplicated and typed.

mod challenge;
#[cfg(feature = "documents")]
mod event;
mod gate;
mod sender;
mod settings;
mod webhook;

pub use challenge::Challenge;
#[cfg(feature = "documents")]
pub use event::Event;
pub use sender::WebhookSender;
pub use settings::WebhookReceiver;
pub use webhook::{Notification, Webhook, WebhookEvent, WebhookRejection};
