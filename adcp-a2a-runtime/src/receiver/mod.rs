//! Receiving webhooks, for buyers: verified, deduplicated and typed.

mod gate;
mod sender;
mod settings;
mod webhook;

pub use sender::WebhookSender;
pub use settings::WebhookReceiver;
pub use webhook::{Notification, Webhook, WebhookEvent, WebhookRejection};
