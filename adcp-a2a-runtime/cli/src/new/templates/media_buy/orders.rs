//! Making and changing media buys. A skill that calls an ad server must not be `transactional`,
//! and must call `begin_outside_effect` first.

use adcp_a2a_kit::accounts;
use adcp_a2a_kit::buys::{ACTIONS, MediaBuy};
use adcp_a2a_kit::records::Records;
use adcp_a2a_kit::reports::RequestedWebhook;
use adcp_a2a_runtime::prelude::*;

use super::Seller;

/// Buys packages of products.
#[adcp_skill(transactional)]
pub(crate) async fn create_media_buy(
    cx: Context<Seller>,
    request: CreateMediaBuyRequest,
) -> Result<CreateMediaBuyResponse, AdcpError> {
    let webhook = RequestedWebhook::check(&cx, request.reporting_webhook.as_deref()).await?;
    let (account, records) = (accounts::named(&cx)?, Records::of(&cx));
    let mut buy = MediaBuy::ordered(account, MediaBuy::new_id(), request, None, &cx.catalog)?;
    for (index, line) in buy.lines.iter().enumerate() {
        let place = format!("packages[{index}].");
        line.check_creatives(&records, &place).await?;
    }
    buy.report_to(webhook, &cx.catalog)?;
    buy.save(&records, "created").await?;
    Ok(buy.created(ACTIONS).into())
}

/// Pauses, resumes or cancels a buy, or changes its dates, budgets, targeting or creatives.
#[adcp_skill(transactional)]
pub(crate) async fn update_media_buy(
    cx: Context<Seller>,
    request: UpdateMediaBuyRequest,
) -> Result<UpdateMediaBuyResponse, AdcpError> {
    // A cancellation overrides all else in the request.
    let webhook = request.reporting_webhook.as_deref();
    let webhook =
        RequestedWebhook::check(&cx, webhook.filter(|_| request.canceled != Some(true))).await?;
    let (account, records) = (accounts::named(&cx)?, Records::of(&cx));
    let before = MediaBuy::lock(&records, request.media_buy_id.as_str()).await?;
    let mut update = before.update(request, account.status, ACTIONS, &cx.catalog)?;
    for (place, index) in &update.reassigned {
        let line = &update.buy.lines[*index];
        line.check_creatives(&records, place).await?;
    }
    update.buy.report_to(webhook, &cx.catalog)?;
    update.buy.save(&records, update.action).await?;
    Ok(update.updated(ACTIONS).into())
}
