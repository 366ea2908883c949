//! What the seller tells subscribers. Each event is committed with the change that it reports.

use adcp_a2a_kit::event;
use adcp_a2a_kit::notifications::{Subscriptions, notify};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::documents::CreativeStatusChangedWebhookTransitionFrom as Before;
use adcp_a2a_runtime::types::validation::Validate;
use adcp_a2a_runtime::types::{
    Account, AccountStatus, CreativeEventReasonCode, CreativeStatus, NotificationType, Timestamp,
};
use uuid::Uuid;

use crate::Seller;
use crate::books::Record;
use crate::creatives::Creative;

/// What an account can subscribe to. This seller purges no creative, so it leaves no purge untold.
pub(crate) const FIRED: &[NotificationType] = &[
    NotificationType::AccountStatusChanged,
    NotificationType::CreativeStatusChanged,
    NotificationType::CreativePurged,
];

/// Registers who is told when the seller's capabilities change.
#[adcp_skill(transactional)]
pub(crate) async fn sync_agent_notification_configs(
    cx: Context<Seller>,
    request: SyncAgentNotificationConfigsRequest,
) -> Result<SyncAgentNotificationConfigsResponse, AdcpError> {
    Subscriptions::sync_agent(&cx, &request).await
}

pub(crate) async fn account_changed(
    cx: &Context<Seller>,
    previous_status: AccountStatus,
    account: &Account,
) -> Result<(), AdcpError> {
    let change = event!(AccountStatusChangedWebhook {
        notification_type: "account.status_changed",
        notification_id: Uuid::new_v4().to_string(),
        account_id: account.id(),
        previous_status,
        status: account.status,
        observed_at: Timestamp::now(),
        reason_code: "manual_update",
    });
    if previous_status != account.status {
        notify(cx.transaction(), cx.caller().principal(), &change).await?;
    }
    Ok(())
}

/// AdCP has an event only for the steps that a seller takes by itself.
pub(crate) async fn creative_changed(
    cx: &Context<Seller>,
    before: CreativeStatus,
    creative: &Creative,
) -> Result<(), AdcpError> {
    let Ok(from) = before.as_str().parse::<Before>() else {
        return Ok(());
    };
    let reason_code = match creative.status {
        CreativeStatus::Approved => CreativeEventReasonCode::ReviewPassed,
        CreativeStatus::Rejected => CreativeEventReasonCode::ReviewFailure,
        CreativeStatus::Archived => CreativeEventReasonCode::SellerArchive,
        _ => CreativeEventReasonCode::SellerRereview,
    };
    let change = event!(CreativeStatusChangedWebhook {
        notification_type: "creative.status_changed",
        notification_id: Uuid::new_v4().to_string(),
        account_id: creative.account_id(),
        creative_id: creative.id(),
        transition: { from, to: creative.status, observed_at: Timestamp::now() },
        reason_code,
        initiator: "seller",
    });
    if change.validate().is_ok() {
        notify(cx.transaction(), cx.caller().principal(), &change).await?;
    }
    Ok(())
}
