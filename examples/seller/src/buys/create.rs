//! `create_media_buy`: confirmed at once, Submitted for approval, or held for an insertion order.

use adcp_a2a_kit::lifecycle::{Life, check_may_spend};
use adcp_a2a_kit::refusals::{invalid, refusal, refuse_unsupported};
use adcp_a2a_kit::reports::Requested;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Account, BudgetAllocation, Timestamp};
use chrono::Utc;
use serde::{Deserialize, Serialize};

use super::{APPROVAL_LIMIT, MediaBuy};
use crate::books::{Books, desk};
use crate::{Seller, accounts};

pub(super) const AWAITING_APPROVAL: &str =
    "Guaranteed inventory is reserved once the order is approved.";

/// Buys packages of products. Guaranteed ones wait for the seller's approval.
#[adcp_skill(transactional)]
pub(crate) async fn create_media_buy(
    cx: Context<Seller>,
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    let buy = draft(&cx, request).await?;
    if buy.needs_insertion_order() {
        let message = format!(
            "a buy above {APPROVAL_LIMIT} {} needs a signed insertion order",
            buy.currency
        );
        let why = refusal(ErrorCode::IoRequired, "io_acceptance", message)
            .with_suggestion("add io_acceptance, or lower the budget");
        let question = adcp!(tasks::create_media_buy::InputRequired {
            reason: "APPROVAL_REQUIRED",
            errors: [why]
        });
        return Ok(InputRequired::new(question).into());
    }
    if buy.needs_approval() {
        let approval = Submitted::job(ApproveBuy(buy)).after(cx.approval_delay);
        return Ok(approval.with_message(AWAITING_APPROVAL).into());
    }
    Ok(confirm(&cx, buy).await?.into())
}

async fn draft(
    cx: &Context<Seller>,
    request: CreateMediaBuyRequest,
) -> Result<MediaBuy, AdcpError> {
    refuse_unsupported(
        "",
        &[
            ("bidding", request.bidding.is_some()),
            (
                "budget_allocation",
                matches!(
                    request.budget_allocation.as_deref(),
                    Some(BudgetAllocation::SellerOptimized(_))
                ),
            ),
            ("budget_cap_timezone", request.budget_cap_timezone.is_some()),
            ("frequency_cap", request.frequency_cap.is_some()),
            ("artifact_webhook", request.artifact_webhook.is_some()),
        ],
    )?;
    let webhook = Requested::check(cx, request.reporting_webhook.as_deref()).await?;
    let (id, paused) = (MediaBuy::new_id(), request.paused == Some(true));
    let mut buy = if request.proposal_id.is_some() {
        refuse_unsupported("", &[("packages", request.packages.is_some())])?;
        let accepted = desk(cx).execute(&request, &id).await?;
        MediaBuy::agreed(cx, id, accepted, paused).await?
    } else if request.packages.is_some() {
        let life = Life::order(&request.start_time, &request.end_time, paused, Utc::now())?;
        MediaBuy::begin(cx, id, life)?
    } else {
        return Err(invalid("packages", "a media buy needs packages"));
    };
    let catalog = cx.catalog_for(cx.caller());
    for (index, package) in request.packages.into_iter().flatten().enumerate() {
        buy.add_package(cx, &catalog, package, &format!("packages[{index}]."))
            .await?;
    }
    if let Some(total) = &request.total_budget {
        buy.check_total(total.amount, &total.currency)?;
    }
    buy.report_to(webhook, &catalog)?;
    buy.name = request.name;
    buy.po_number = request.po_number;
    buy.insertion_order = request.io_acceptance.map(|acceptance| acceptance.io_id);
    buy.daily_budget_cap = request.daily_budget_cap;
    buy.pacing = request.pacing;
    buy.context = request.context;
    buy.check_size("packages")?;
    Ok(buy)
}

/// The seller's approval of an order, which stands for a person's.
#[derive(Serialize, Deserialize)]
pub(crate) struct ApproveBuy(MediaBuy);

impl Job for ApproveBuy {
    type Agent = Seller;
    type Task = tasks::CreateMediaBuy;
    const NAME: &str = "approve_buy";

    async fn run(self, cx: Context<Seller>) -> Result<CreateMediaBuyResponse, AdcpError> {
        self.0.check_still_wanted(&Books::of(&cx)).await?;
        confirm(&cx, self.0).await
    }
}

impl MediaBuy {
    /// While an order waited, its flight may have ended or its account been suspended.
    pub(super) async fn check_still_wanted(&self, books: &Books<'_>) -> Result<(), AdcpError> {
        self.life.check_flight(Utc::now())?;
        let account: Option<Account> = books.get(&self.account_id).await?;
        account.map_or(Ok(()), |account| check_may_spend(account.status))
    }
}

/// The row is committed with the stored answer, so a crash leaves both or neither.
async fn confirm(
    cx: &Context<Seller>,
    mut buy: MediaBuy,
) -> Result<CreateMediaBuyResponse, AdcpError> {
    buy.confirmed_at = Timestamp::now();
    buy.save(&Books::of(cx), "created").await?;
    let success = adcp!(tasks::create_media_buy::Success {
        media_buy_id: &buy.id,
        media_buy_status: buy.status(),
        revision: buy.life.revision(),
        valid_actions: buy.actions().valid(),
        available_actions?: buy.available_actions(),
        total_budget: buy.total_budget(),
        packages: buy.lines.into_iter().map(|line| line.package),
        confirmed_at: buy.confirmed_at,
        currency: buy.currency,
        name?: buy.name,
        daily_budget_cap?: buy.daily_budget_cap,
        pacing?: buy.pacing,
        sandbox?: accounts::sandbox_flag(cx),
    });
    Ok(success.into())
}
