//! `buy_products`: the same order, made from a listing and answered with the accepted terms.

use adcp_a2a_kit::lifecycle::Life;
use adcp_a2a_kit::refusals::{refusal, refuse_unsupported};
use adcp_a2a_kit::reports::Requested;
use adcp_a2a_runtime::media_buy::{convert, terms_digest};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CanonicalBudgetAllocation, CanonicalProposal, CommercialTerms, ProductPurchase, Timestamp,
};
use chrono::Utc;
use serde::{Deserialize, Serialize};

use super::create::AWAITING_APPROVAL;
use super::{APPROVAL_LIMIT, Line, MediaBuy};
use crate::books::Books;
use crate::{Seller, accounts};

/// Buys offers from `list_products` at their listed prices.
#[adcp_skill(transactional)]
pub(crate) async fn buy_products(
    cx: Context<Seller>,
    request: BuyProductsRequest,
) -> Result<Reply<tasks::BuyProducts>, AdcpError> {
    let catalog = cx.catalog_for(cx.caller());
    catalog.check_version(&request.feed_version, "feed_version")?;
    if let Some(held) = &request.pricing_version {
        catalog.check_version(held, "pricing_version")?;
    }
    refuse_unsupported(
        "",
        &[
            ("bidding", request.bidding.is_some()),
            (
                "budget_allocation",
                matches!(
                    request.budget_allocation.as_deref(),
                    Some(CanonicalBudgetAllocation::SellerOptimized(_))
                ),
            ),
            ("budget_cap_timezone", request.budget_cap_timezone.is_some()),
            ("frequency_cap", request.frequency_cap.is_some()),
        ],
    )?;
    let webhook = Requested::check(&cx, request.reporting_webhook.as_deref()).await?;
    let paused = request.paused == Some(true);
    let life = Life::order(&request.start_time, &request.end_time, paused, Utc::now())?;
    let mut buy = MediaBuy::begin(&cx, MediaBuy::new_id(), life)?;
    let mut purchases = Vec::new();
    for (index, wanted) in request.purchases.iter().enumerate() {
        let place = format!("purchases[{index}].");
        refuse_unsupported(&place, &[("catalog_ids", wanted.catalog_ids.is_some())])?;
        buy.add_package(&cx, &catalog, convert(wanted)?, &place)
            .await?;
        let purchase = buy.purchase_of(&buy.lines[index])?;
        if wanted.pricing.is_some() && wanted.pricing != purchase.pricing {
            return Err(refusal(
                ErrorCode::TermsRejected,
                format!("{place}pricing"),
                "this is not the listed price",
            ));
        }
        purchases.push(purchase);
    }
    if let Some(total) = &request.total_budget {
        buy.check_total(total.amount, &total.currency)?;
    }
    if buy.needs_insertion_order() {
        let message = format!(
            "a buy above {APPROVAL_LIMIT} {} needs a signed insertion order",
            buy.currency
        );
        return Err(refusal(ErrorCode::IoRequired, "purchases", message)
            .with_suggestion("use create_media_buy with io_acceptance"));
    }

    let terms = adcp!(CommercialTerms {
        brand: accounts::brand(&cx, request.brand.as_deref())?,
        purchases,
        start_time: request.start_time,
        end_time: request.end_time,
        source_feed_version: catalog.version(),
        source_pricing_version: catalog.version(),
        total_budget: { amount: buy.total_budget(), currency: &buy.currency },
        daily_budget_cap?: request.daily_budget_cap,
        pacing?: request.pacing,
        purchase_order_ref?: request.purchase_order_ref.clone(),
    });
    buy.report_to(webhook, &catalog)?;
    buy.name = request.name;
    buy.po_number = request.purchase_order_ref;
    buy.daily_budget_cap = request.daily_budget_cap;
    buy.pacing = request.pacing;
    buy.context = request.context;
    buy.check_size("purchases")?;

    if buy.needs_approval() {
        let approval = Submitted::job(ApprovePurchase { buy, terms }).after(cx.approval_delay);
        return Ok(approval.with_message(AWAITING_APPROVAL).into());
    }
    Ok(commit(&cx, buy, terms).await?.into())
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ApprovePurchase {
    buy: MediaBuy,
    terms: CommercialTerms,
}

impl Job for ApprovePurchase {
    type Agent = Seller;
    type Task = tasks::BuyProducts;
    const NAME: &str = "approve_purchase";

    async fn run(self, cx: Context<Seller>) -> Result<BuyProductsResponse, AdcpError> {
        self.buy.check_still_wanted(&Books::of(&cx)).await?;
        commit(&cx, self.buy, self.terms).await
    }
}

async fn commit(
    cx: &Context<Seller>,
    mut buy: MediaBuy,
    terms: CommercialTerms,
) -> Result<BuyProductsResponse, AdcpError> {
    buy.confirmed_at = Timestamp::now();
    let proposal = adcp!(CanonicalProposal {
        proposal_id: format!("terms_{}", buy.id),
        proposal_kind: "new_media_buy",
        proposal_status: "accepted",
        name: buy.name.as_deref().unwrap_or("Direct purchase"),
        terms_digest: terms_digest(&terms)?,
        commercial_terms: terms,
        media_buy_id: &buy.id,
        accepted_at: buy.confirmed_at.clone(),
    });
    Ok(buy.commit(cx, proposal, "created").await?.into())
}

impl MediaBuy {
    fn purchase_of(&self, line: &Line) -> Result<ProductPurchase, AdcpError> {
        let mut purchase: ProductPurchase = convert(&line.package)?;
        purchase.pricing = Some(Box::new(convert(&line.price)?));
        purchase
            .start_time
            .get_or_insert_with(|| self.life.start.clone());
        purchase
            .end_time
            .get_or_insert_with(|| self.life.end.clone());
        Ok(purchase)
    }

    /// Stores the buy under a proposal whose purchases are its live packages, in order.
    pub(super) async fn commit(
        &mut self,
        cx: &Context<Seller>,
        proposal: CanonicalProposal,
        action: &str,
    ) -> Result<tasks::buy_products::Committed, AdcpError> {
        self.accepted_proposal = Some(proposal.clone());
        self.save(&Books::of(cx), action).await?;
        let purchases = proposal
            .commercial_terms
            .purchases
            .iter()
            .zip(self.live_lines());
        let bindings = purchases
            .zip(0_u64..)
            .map(|((purchase, line), purchase_index)| {
                adcp!(tasks::buy_products::PurchaseBinding {
                    purchase_index,
                    product_id: &purchase.product_id,
                    package_id: &line.package.package_id
                })
            });
        Ok(adcp!(tasks::buy_products::Committed {
            media_buy_id: &self.id,
            media_buy_status: self.status(),
            revision: self.life.revision(),
            confirmed_at: self.confirmed_at.clone(),
            purchase_bindings: bindings,
            accepted_proposal: proposal,
            available_actions: self.actions().controls(),
            name?: self.name.clone(),
        }))
    }
}
