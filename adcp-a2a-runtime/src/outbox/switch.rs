//! The outbox under every set of features, so that the layers above need no `cfg`.

#![cfg_attr(
    not(feature = "webhooks"),
    allow(
        unused_variables,
        reason = "without the feature, nothing reads the arguments"
    )
)]

use adcp_a2a_wire::envelope::WEBHOOK;
use adcp_a2a_wire::{ErrorKind, PushConfig};
use adcp_types::{AdcpError, ErrorCode};
use serde_json::Value;

use crate::contract::SkillCall;
use crate::model::Refusal;

/// What an agent sends to its callers, which by default is nothing.
#[derive(Clone, Default)]
pub(crate) struct Outbox {
    #[cfg(feature = "webhooks")]
    pub(crate) sender: Option<std::sync::Arc<super::sender::Sender>>,
}

impl Outbox {
    /// Checks a request's webhook before its handler runs.
    pub(crate) async fn check_webhook(&self, call: &SkillCall) -> Result<(), AdcpError> {
        #[cfg(feature = "webhooks")]
        if let Some((sender, config)) = self.sender.as_ref().zip(webhook_of(call)) {
            return Box::pin(sender.check_registration(config, call)).await;
        }
        Ok(())
    }

    /// What to store with a task that is about to be submitted, for `webhook_event` to read.
    pub(crate) fn register_webhook(&self, call: &SkillCall) -> Result<Option<String>, AdcpError> {
        let Some(config) = webhook_of(call) else {
            return Ok(None);
        };
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &self.sender {
            return sender.register(config, call).map(Some);
        }
        let error = AdcpError::new(
            ErrorCode::UnsupportedFeature,
            "this agent sends no webhooks",
        );
        Err(error
            .with_field(WEBHOOK)
            .with_suggestion("leave it out, and poll get_task_status"))
    }

    pub(crate) fn check_pushes_are_sent(&self) -> Result<(), Refusal> {
        #[cfg(feature = "webhooks")]
        if self.sender.is_some() {
            return Ok(());
        }
        let message = "this agent sends no push notifications";
        Err(Refusal::new(
            ErrorKind::PushNotificationNotSupported,
            message,
        ))
    }

    pub(crate) async fn check_push(&self, config: &PushConfig) -> Result<(), Refusal> {
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &self.sender {
            return sender.check_push(config).await;
        }
        self.check_pushes_are_sent()
    }

    /// Whether a webhook at `url` is refused whatever its name resolves to.
    #[cfg(feature = "signing")]
    pub(crate) fn always_refuses(&self, url: &str) -> bool {
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &self.sender {
            return sender.guard.policy().check_url(url).is_err();
        }
        false
    }
}

fn webhook_of(call: &SkillCall) -> Option<&Value> {
    call.input.get(WEBHOOK).filter(|config| !config.is_null())
}
