//! What this seller takes at once, what waits for its approval, and what needs a signature.

use adcp_a2a_kit::buys::{ACTIONS, Line, MediaBuy};
use adcp_a2a_kit::lifecycle::check_may_spend;
use adcp_a2a_kit::records::Records;
use adcp_a2a_kit::refusals::refusal;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Account, MediaBuyAvailableActionId as Action, Timestamp};
use chrono::Utc;

/// A buy above this, in its own currency, needs a signed insertion order.
pub(crate) const APPROVAL_LIMIT: f64 = 1_000_000.0;
pub(super) const AWAITING_APPROVAL: &str =
    "Guaranteed inventory is reserved once the order is approved.";

pub(super) fn needs_approval(buy: &MediaBuy) -> bool {
    buy.lines.iter().any(|line| line.is_guaranteed)
}

pub(super) fn check_signed(buy: &MediaBuy, field: &str) -> Result<(), AdcpError> {
    if buy.total_budget() <= APPROVAL_LIMIT || buy.insertion_order.is_some() {
        return Ok(());
    }
    let currency = &buy.currency;
    let message = format!("a buy above {APPROVAL_LIMIT} {currency} needs a signed insertion order");
    Err(refusal(ErrorCode::IoRequired, field, message))
}

/// While an order waited, its flight may have ended or its account been suspended.
pub(super) async fn check_still_wanted(
    books: &Records<'_>,
    buy: &MediaBuy,
) -> Result<(), AdcpError> {
    buy.life.check_flight(Utc::now())?;
    let account: Option<Account> = books.get(&buy.account_id).await?;
    account.map_or(Ok(()), |account| check_may_spend(account.status))
}

/// What the buyer may do by itself, which is anything but raising a guaranteed budget.
pub(super) fn actions(buy: &MediaBuy) -> Vec<Action> {
    let can_grow = !buy.live_lines().all(|line| line.is_guaranteed);
    let is_offered = |action: &Action| can_grow || *action != Action::IncreaseBudget;
    ACTIONS.iter().copied().filter(is_offered).collect()
}

/// An amendment changes the total and the end, as far as an update could.
pub(crate) fn amend(buy: &MediaBuy, total: f64, end: Timestamp) -> Result<MediaBuy, AdcpError> {
    let amended = buy.amend(total, end)?;
    check_commitment(buy, &amended).map(|()| amended)
}

/// What a new buy would have been refused or held for, an update can't slip in.
pub(super) fn check_commitment(before: &MediaBuy, after: &MediaBuy) -> Result<(), AdcpError> {
    // An insertion order covers only the amount that it was signed for.
    if after.total_budget() > before.total_budget().max(APPROVAL_LIMIT) {
        let message = format!(
            "more budget above {APPROVAL_LIMIT} {} needs a new insertion order",
            after.currency
        );
        return Err(AdcpError::new(ErrorCode::RequoteRequired, message)
            .with_suggestion("make a new buy, with io_acceptance"));
    }
    if after.lines[before.lines.len()..]
        .iter()
        .any(|line| line.is_guaranteed)
    {
        let error = refusal(
            ErrorCode::RequoteRequired,
            "new_packages",
            "guaranteed inventory needs the seller's approval",
        );
        return Err(error.with_suggestion("make a new buy for it"));
    }
    let reserves_more = |(old, new): (&Line, &Line)| {
        new.is_guaranteed
            && (new.budget() > old.budget() || new.package.impressions > old.package.impressions)
    };
    if before.lines.iter().zip(&after.lines).any(reserves_more) {
        let message = "more guaranteed inventory needs the seller's approval";
        return Err(AdcpError::new(ErrorCode::RequoteRequired, message)
            .with_suggestion("make a new buy for the increase"));
    }
    Ok(())
}
