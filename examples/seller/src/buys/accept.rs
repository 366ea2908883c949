//! Buys that come of proposals, and amendments to them.

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_kit::lifecycle::Life;
use adcp_a2a_kit::proposals::Record;
use adcp_a2a_kit::refusals::{refusal, refuse_unsupported};
use adcp_a2a_kit::reports::Requested;
use adcp_a2a_runtime::Recovery;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CanonicalPricingOption, CanonicalProposal, CommercialTerms, CommercialTermsTotalBudget,
    MediaBuyId, PackageRequest, ProductPurchase, Timestamp,
};
use chrono::Utc;
use serde::{Deserialize, Serialize};

use super::MediaBuy;
use super::create::AWAITING_APPROVAL;
use super::update::check_commitment;
use crate::Seller;
use crate::books::{Books, desk};

/// Accepts a committed proposal, which makes a media buy or amends one.
#[adcp_skill(transactional)]
pub(crate) async fn accept_proposal(
    cx: Context<Seller>,
    request: AcceptProposalRequest,
) -> Result<Reply<tasks::AcceptProposal>, AdcpError> {
    refuse_unsupported(
        "",
        &[("budget_cap_timezone", request.budget_cap_timezone.is_some())],
    )?;
    let webhook = Requested::check(&cx, request.reporting_webhook.as_deref()).await?;
    let id = MediaBuy::new_id();
    let accepted = desk(&cx).accept(&request, &id).await?;
    let proposal = accepted.proposal.clone();
    let is_new = proposal.base_media_buy_revision.is_none();
    let mut buy = if is_new {
        MediaBuy::agreed(&cx, id, accepted, false).await?
    } else {
        MediaBuy::amended(&Books::of(&cx), &proposal).await?
    };
    buy.report_to(webhook, &cx.catalog_for(cx.caller()))?;
    buy.name = request.name.or(buy.name);
    buy.po_number = request.purchase_order_ref.or(buy.po_number);
    buy.insertion_order = request
        .io_acceptance
        .map(|it| it.io_id)
        .or(buy.insertion_order);
    buy.daily_budget_cap = request.daily_budget_cap.or(buy.daily_budget_cap);
    buy.context = buy.context.or(request.context);
    buy.check_size("proposal_id")?;
    if is_new && buy.needs_approval() {
        let approval = Submitted::job(ApproveAcceptance { buy, proposal }).after(cx.approval_delay);
        return Ok(approval.with_message(AWAITING_APPROVAL).into());
    }
    let action = if is_new { "created" } else { "amended" };
    let response: AcceptProposalResponse = buy.commit(&cx, proposal, action).await?.into();
    Ok(response.into())
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ApproveAcceptance {
    buy: MediaBuy,
    proposal: CanonicalProposal,
}

impl Job for ApproveAcceptance {
    type Agent = Seller;
    type Task = tasks::AcceptProposal;
    const NAME: &str = "approve_acceptance";

    async fn run(mut self, cx: Context<Seller>) -> Result<AcceptProposalResponse, AdcpError> {
        self.buy.check_still_wanted(&Books::of(&cx)).await?;
        self.buy.confirmed_at = Timestamp::now();
        Ok(self.buy.commit(&cx, self.proposal, "created").await?.into())
    }
}

impl MediaBuy {
    /// The buy that an accepted proposal describes, from the products as they were held.
    pub(super) async fn agreed(
        cx: &Context<Seller>,
        id: MediaBuyId,
        mut accepted: Record,
        paused: bool,
    ) -> Result<Self, AdcpError> {
        let terms = &accepted.proposal.commercial_terms;
        let life = Life::order(&terms.start_time, &terms.end_time, paused, Utc::now())?;
        let mut buy = Self::begin(cx, id, life)?;
        accepted
            .products
            .iter_mut()
            .for_each(|it| it.expires_at = None);
        let catalog = Catalog::new(accepted.products).map_err(AdcpError::internal)?;
        for (index, purchase) in terms.purchases.iter().enumerate() {
            let mut package: PackageRequest = convert(purchase)?;
            // They are the buy's own dates, and "asap" is now later than when the plan was made.
            (package.start_time, package.end_time) = (None, None);
            buy.add_package(cx, &catalog, package, &format!("purchases[{index}]."))
                .await?;
        }
        buy.accepted_proposal = Some(accepted.proposal);
        Ok(buy)
    }

    async fn amended(books: &Books<'_>, proposal: &CanonicalProposal) -> Result<Self, AdcpError> {
        let id = proposal
            .media_buy_id
            .as_ref()
            .map_or("", MediaBuyId::as_str);
        let mut buy = Self::lock(books, id).await?;
        if proposal.base_media_buy_revision != Some(buy.life.revision()) {
            let message = "the media buy has changed since this amendment was drafted";
            return Err(refusal(ErrorCode::Conflict, "proposal_id", message)
                .with_recovery(Recovery::Correctable));
        }
        let terms = &proposal.commercial_terms;
        let total = terms.total_budget.as_ref().map_or(0.0, |it| it.amount);
        buy.amend(total, terms.end_time.clone())?;
        buy.check_still_wanted(books).await.map(|()| buy)
    }

    /// An amendment changes the total and the end, as far as an update could.
    pub(crate) fn amend(&mut self, total: f64, end: Timestamp) -> Result<(), AdcpError> {
        self.life.check_open(Utc::now())?;
        if self.available_actions().is_some() {
            let message = "the products limit what may be done to this buy";
            return Err(AdcpError::new(ErrorCode::ActionNotAllowed, message));
        }
        let before = self.clone();
        self.life.end = end;
        self.redistribute(total, &before.currency)?;
        check_commitment(&before, self)
    }

    /// The terms of a proposal, with the buy's packages, total and end as they are now.
    pub(crate) fn terms_now(
        &self,
        mut terms: CommercialTerms,
    ) -> Result<CommercialTerms, AdcpError> {
        let mut purchases = Vec::new();
        for line in self.live_lines() {
            let package = &line.package;
            let is_same =
                |it: &&ProductPurchase| Some(&it.product_id) == package.product_id.as_ref();
            let agreed = terms.purchases.iter().find(is_same);
            let pricing: CanonicalPricingOption = convert(&line.price)?;
            purchases.push(adcp!(ProductPurchase {
                product_id: package.product_id.as_ref().map_or("", |id| id.as_str()),
                pricing_option_id: pricing.pricing_option_id.clone(),
                pricing,
                budget?: package.budget,
                impressions?: package.impressions,
                start_time: package.start_time.as_ref().unwrap_or(&self.life.start).clone(),
                end_time: package.end_time.as_ref().unwrap_or(&self.life.end).clone(),
                targeting_overlay?: package.targeting_overlay.clone(),
                measurement_terms?: agreed.and_then(|it| it.measurement_terms.clone()),
                performance_standards?: agreed.and_then(|it| it.performance_standards.clone()),
            }));
        }
        terms.purchases = purchases;
        terms.end_time = self.life.end.clone();
        let total = adcp!(CommercialTermsTotalBudget {
            amount: self.total_budget(),
            currency: &self.currency
        });
        Ok(terms.with_total_budget(total))
    }
}
