//! `create_media_buy`: confirmed at once, Submitted for approval, or held for an insertion order.

use adcp_a2a_kit::buys::MediaBuy;
use adcp_a2a_kit::reports::RequestedWebhook;
use adcp_a2a_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use super::approval::{self, AWAITING_APPROVAL};
use super::references::check_order;
use crate::books::{books, desk};
use crate::capabilities::cap_timezone;
use crate::targeting::configurator;
use crate::{Seller, accounts};

/// Buys packages of products. Guaranteed ones wait for the seller's approval.
#[adcp_skill(transactional)]
pub(crate) async fn create_media_buy(
    cx: Context<Seller>,
    mut request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    let webhook = RequestedWebhook::check(&cx, request.reporting_webhook.as_deref()).await?;
    let (id, catalog) = (MediaBuy::new_id(), cx.catalog_for(cx.caller()));
    let catalog = configurator(&cx)
        .for_order(&catalog, request.packages.as_mut())
        .await?;
    let (accepted, list) = match request.proposal_id {
        Some(_) => (Some(desk(&cx).execute(&request, &id).await?), "purchases"),
        None => (None, "packages"),
    };
    let mut buy = MediaBuy::ordered(accounts::named(&cx)?, id, request, accepted, &catalog)?;
    check_order(&books(&cx), &catalog, &buy, list).await?;
    buy.report_to(webhook, &catalog)?;

    if let Err(why) = approval::check_signed(&buy, "io_acceptance") {
        let question = adcp!(tasks::create_media_buy::InputRequired {
            reason: "APPROVAL_REQUIRED",
            errors: [why.with_suggestion("add io_acceptance, or lower the budget")]
        });
        return Ok(InputRequired::new(question).into());
    }
    if approval::needs_approval(&buy) {
        let approval = Submitted::job(ApproveBuy(buy)).after(cx.approval_delay);
        return Ok(approval.with_message(AWAITING_APPROVAL).into());
    }
    Ok(confirm(&cx, buy).await?.into())
}

/// The seller's approval of an order, which stands for a person's.
#[derive(Serialize, Deserialize)]
pub(crate) struct ApproveBuy(MediaBuy);

impl Job for ApproveBuy {
    type Agent = Seller;
    type Task = tasks::CreateMediaBuy;
    const NAME: &str = "approve_buy";

    async fn run(self, cx: Context<Seller>) -> Result<CreateMediaBuyResponse, AdcpError> {
        approval::check_still_wanted(&books(&cx), &self.0).await?;
        confirm(&cx, self.0).await
    }
}

/// The row is committed with the stored answer, so a crash leaves both or neither.
async fn confirm(
    cx: &Context<Seller>,
    mut buy: MediaBuy,
) -> Result<CreateMediaBuyResponse, AdcpError> {
    buy.save(&books(cx), "created").await?;
    let actions = approval::actions(&buy);
    let mut success = buy.created(&actions);
    let caps = success.packages.iter().map(|it| it.daily_budget_cap);
    success.budget_cap_timezone = cap_timezone(caps.chain([success.daily_budget_cap]));
    success.sandbox = accounts::sandbox_flag(cx);
    Ok(success.into())
}
