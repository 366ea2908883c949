//! Putting an event in the outbox, once for each subscriber that wants it.

use adcp_a2a_runtime::types::documents::{
    AccountChangeRecordedWebhook, AccountStatusChangedWebhook, CapabilitiesChangedWebhook,
    CreativeAssignmentChangedWebhook, CreativePurgedWebhook, CreativeStatusChangedWebhook,
    IndicatorsChangedWebhook, ReportingDeliveryReadyWebhook, ReportingLedgerChangedWebhook,
    ReportingStatusChangedWebhook, WholesaleFeedWebhook,
};
use adcp_a2a_runtime::types::validation::Validate;
use adcp_a2a_runtime::{AdcpError, Transaction};
use chrono::{SecondsFormat, Utc};
use serde_json::Value;
use uuid::Uuid;

use super::shelf::Owner;
use super::subscriber::Subscriber;
use crate::json;

/// An event about one account, for [`notify`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event that an account can subscribe to",
    note = "write one with `event!`; `CapabilitiesChangedWebhook` goes to `broadcast`"
)]
pub trait AccountEvent: Validate {}

/// An event that every caller may learn of, for [`broadcast`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event for every caller",
    note = "an event about one account goes to `notify`"
)]
pub trait PublicEvent: Validate {}

impl AccountEvent for AccountChangeRecordedWebhook {}
impl AccountEvent for AccountStatusChangedWebhook {}
impl AccountEvent for CreativeAssignmentChangedWebhook {}
impl AccountEvent for CreativePurgedWebhook {}
impl AccountEvent for CreativeStatusChangedWebhook {}
impl AccountEvent for IndicatorsChangedWebhook {}
impl AccountEvent for ReportingDeliveryReadyWebhook {}
impl AccountEvent for ReportingLedgerChangedWebhook {}
impl AccountEvent for ReportingStatusChangedWebhook {}
impl AccountEvent for WholesaleFeedWebhook {}
impl PublicEvent for CapabilitiesChangedWebhook {}
impl PublicEvent for WholesaleFeedWebhook {}

/// Sends `event`, once `transaction` commits, to the subscribers that `caller` has registered for
/// its `account_id` and type. Gives their number.
///
/// # Errors
///
/// An internal one, if the event breaks its schema or the database fails.
pub async fn notify(
    transaction: &Transaction,
    caller: &str,
    event: &impl AccountEvent,
) -> Result<usize, AdcpError> {
    let event = checked(event)?;
    let owner = Owner::new(caller, json::text(&event["account_id"]));
    if owner.account_id.is_empty() {
        return Err(AdcpError::internal(
            "an event's account_id must not be empty",
        ));
    }
    let set = owner.load(transaction).await?;
    fire(transaction, &owner, &set, &event).await
}

/// Sends `event`, once `transaction` commits, to each of the tenant's subscribers for its type.
/// Gives their number. A feed's event gets each subscriber's own `account_id`.
///
/// # Errors
///
/// An internal one, if the event breaks its schema, if it is about one account's feed, or if the
/// database fails.
pub async fn broadcast(
    transaction: &Transaction,
    event: &impl PublicEvent,
) -> Result<usize, AdcpError> {
    let event = checked(event)?;
    let for_the_agent = event.get("account_id").is_none();
    if !for_the_agent && event["cache_scope"] != "public" {
        let cause = "only an event whose cache_scope is public can be broadcast";
        return Err(AdcpError::internal(cause));
    }
    let (mut last, mut count) = (Owner::new("", ""), 0);
    loop {
        let page = last.next_page(transaction, for_the_agent).await?;
        if page.is_empty() {
            return Ok(count);
        }
        for (owner, set) in page {
            count += fire(transaction, &owner, &set, &event).await?;
            last = owner;
        }
    }
}

/// An event is checked even if nobody wants it, so that a mistake shows before the first subscriber.
fn checked(event: &impl Validate) -> Result<Value, AdcpError> {
    let wrong = |issues| AdcpError::internal(format!("the event breaks its schema: {issues}"));
    event.validate().map_err(wrong)?;
    Ok(event.to_json())
}

async fn fire(
    transaction: &Transaction,
    owner: &Owner,
    set: &[Subscriber],
    event: &Value,
) -> Result<usize, AdcpError> {
    let mut count = 0;
    for subscriber in set {
        if !subscriber.wants(event) {
            continue;
        }
        let mut body = event.clone();
        body["idempotency_key"] = Uuid::new_v4().to_string().into();
        body["fired_at"] = Utc::now()
            .to_rfc3339_opts(SecondsFormat::Millis, true)
            .into();
        body["subscriber_id"] = subscriber.id().into();
        match owner.account_id.as_str() {
            "" => body["agent_url"] = subscriber.agent_url.as_str().into(),
            id => body["account_id"] = id.into(),
        }
        let (endpoint, channel) = (&subscriber.endpoint, owner.channel(subscriber));
        endpoint
            .enqueue(transaction, &owner.caller, &channel, &body)
            .await?;
        count += 1;
    }
    Ok(count)
}
