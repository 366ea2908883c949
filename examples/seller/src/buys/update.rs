//! Changing a buy. A change is made whole or not at all.

use adcp_a2a_kit::buys::{MediaBuy, Update};
use adcp_a2a_kit::reports::RequestedWebhook;
use adcp_a2a_runtime::prelude::*;

use super::approval::{actions, check_commitment};
use super::references::check_references;
use crate::books::books;
use crate::targeting::configurator;
use crate::{Seller, accounts};

/// Pauses, resumes or cancels a buy, or changes its dates, budgets, bids, targeting or creatives.
#[adcp_skill(transactional)]
pub(crate) async fn update_media_buy(
    cx: Context<Seller>,
    request: UpdateMediaBuyRequest,
) -> Result<UpdateMediaBuyResponse, AdcpError> {
    let update = change(&cx, request).await?;
    let mut success = update.updated(&actions(&update.buy));
    success.sandbox = accounts::sandbox_flag(&cx);
    Ok(success.into())
}

/// Pauses, resumes or cancels a buy at a known revision, or changes its budgets or targeting.
#[adcp_skill(transactional)]
pub(crate) async fn control_media_buy(
    cx: Context<Seller>,
    request: ControlMediaBuyRequest,
) -> Result<ControlMediaBuyResponse, AdcpError> {
    let update = change(&cx, Update::request_for_control(&request)?).await?;
    Ok(update.controlled(&actions(&update.buy)).into())
}

async fn change(
    cx: &Context<Seller>,
    mut request: UpdateMediaBuyRequest,
) -> Result<Update, AdcpError> {
    let webhook = RequestedWebhook::check(cx, request.reporting_webhook.as_deref()).await?;
    let (books, catalog) = (&books(cx), cx.catalog_for(cx.caller()));
    let catalog = configurator(cx)
        .for_order(&catalog, request.new_packages.as_mut())
        .await?;
    let before = MediaBuy::lock(books, request.media_buy_id.as_str()).await?;
    // A cancellation overrides all else in the request.
    let webhook = webhook.filter(|_| request.canceled != Some(true));
    let account = accounts::named(cx)?.status;
    let mut update = before.update(request, account, &actions(&before), &catalog)?;
    let buy = &mut update.buy;
    for (place, number) in &update.retargeted {
        check_references(books, &catalog, &buy.lines[*number].package, place).await?;
    }
    for (place, number) in &update.reassigned {
        buy.lines[*number].check_creatives(books, place).await?;
    }
    check_commitment(&before, buy)?;
    buy.report_to(webhook, &catalog)?;
    buy.save(books, update.action).await?;
    Ok(update)
}
