//! Notifications and delivery reports, as their types.

use adcp_types::documents::{
    AccountChangeRecordedWebhook, AccountStatusChangedWebhook, CapabilitiesChangedWebhook,
    CreativeAssignmentChangedWebhook, CreativePurgedWebhook, CreativeStatusChangedWebhook,
    IndicatorsChangedWebhook, MediaBuyDeliveryWebhookResult, PrincipalChangedWebhook,
    ReportingDeliveryReadyWebhook, ReportingLedgerChangedWebhook, ReportingStatusChangedWebhook,
    WholesaleFeedWebhook,
};
use adcp_types::validation::Validate;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde_json::Value;

use super::webhook::{Notification, WebhookRejection};

/// A verified event that is valid against its schema. An axum extractor for routes behind a
/// [`WebhookReceiver`](super::WebhookReceiver); add a [`Notification`] to learn the sender.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A report for a `reporting_webhook`.
    Report(Box<MediaBuyDeliveryWebhookResult>),
    /// `account.change_recorded`.
    AccountChangeRecorded(Box<AccountChangeRecordedWebhook>),
    /// `account.status_changed`.
    AccountStatusChanged(Box<AccountStatusChangedWebhook>),
    /// `capabilities.changed`.
    CapabilitiesChanged(Box<CapabilitiesChangedWebhook>),
    /// `creative.assignment_changed`.
    CreativeAssignmentChanged(Box<CreativeAssignmentChangedWebhook>),
    /// `creative.purged`.
    CreativePurged(Box<CreativePurgedWebhook>),
    /// `creative.status_changed`.
    CreativeStatusChanged(Box<CreativeStatusChangedWebhook>),
    /// `indicators.changed`.
    IndicatorsChanged(Box<IndicatorsChangedWebhook>),
    /// `principal.changed`.
    PrincipalChanged(Box<PrincipalChangedWebhook>),
    /// `reporting.delivery_ready`.
    ReportingDeliveryReady(Box<ReportingDeliveryReadyWebhook>),
    /// `reporting.ledger_changed`.
    ReportingLedgerChanged(Box<ReportingLedgerChangedWebhook>),
    /// `reporting.status_changed`.
    ReportingStatusChanged(Box<ReportingStatusChangedWebhook>),
    /// `product.*`, `signal.*` or `wholesale_feed.bulk_change`.
    WholesaleFeed(Box<WholesaleFeedWebhook>),
    /// The webhook of an AdCP task, an A2A push, or a type of event that this release doesn't know.
    Other,
}

impl Event {
    /// Reads a body that you have verified yourself, or stored earlier.
    pub fn from_payload(body: &Value) -> Result<Self, WebhookRejection> {
        if body["task_type"] == "media_buy_delivery" && body["status"] == "completed" {
            return read(&body["result"]).map(Self::Report);
        }
        match body["notification_type"].as_str().unwrap_or_default() {
            "account.change_recorded" => read(body).map(Self::AccountChangeRecorded),
            "account.status_changed" => read(body).map(Self::AccountStatusChanged),
            "capabilities.changed" => read(body).map(Self::CapabilitiesChanged),
            "creative.assignment_changed" => read(body).map(Self::CreativeAssignmentChanged),
            "creative.purged" => read(body).map(Self::CreativePurged),
            "creative.status_changed" => read(body).map(Self::CreativeStatusChanged),
            "indicators.changed" => read(body).map(Self::IndicatorsChanged),
            "principal.changed" => read(body).map(Self::PrincipalChanged),
            "reporting.delivery_ready" => read(body).map(Self::ReportingDeliveryReady),
            "reporting.ledger_changed" => read(body).map(Self::ReportingLedgerChanged),
            "reporting.status_changed" => read(body).map(Self::ReportingStatusChanged),
            name if is_of_a_feed(name) => read(body).map(Self::WholesaleFeed),
            _ => Ok(Self::Other),
        }
    }
}

fn is_of_a_feed(name: &str) -> bool {
    name.parse::<adcp_types::documents::WholesaleFeedWebhookNotificationType>()
        .is_ok()
}

fn read<T: Validate>(json: &Value) -> Result<Box<T>, WebhookRejection> {
    let invalid = |problem| WebhookRejection::invalid(format!("the event is not valid: {problem}"));
    let event = T::from_json(json).map_err(|issue| invalid(issue.to_string()))?;
    let checked = event.validate();
    checked.map_err(|issues| invalid(issues.to_string()))?;
    Ok(Box::new(event))
}

impl<S: Sync> FromRequestParts<S> for Event {
    type Rejection = WebhookRejection;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, WebhookRejection> {
        let notification = Notification::from_request_parts(head, state).await?;
        Self::from_payload(notification.payload())
    }
}
