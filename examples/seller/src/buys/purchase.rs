//! `buy_products`: the same order, made from a listing and answered with the accepted terms.

use adcp_a2a_kit::refusals::{refusal, refuse_unsupported};
use adcp_a2a_runtime::media_buy::{convert, terms_digest};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CanonicalBudgetAllocation, CanonicalMediaBuyAction,
    CanonicalMediaBuyActionControlMediaBuy as Control,
    CanonicalMediaBuyActionControlMediaBuyAction as ControlAction, CanonicalMediaBuyActionMode,
    CanonicalProposal, CanonicalProposalProposalKind, CommercialTerms, CommercialTermsTotalBudget,
    MediaBuyCommitmentResponseCommitted as Committed,
    MediaBuyCommitmentResponseCommittedPurchaseBinding as Binding, Nullable, ProductPurchase,
    ProposalStatus, Timestamp,
};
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
            ("reporting_webhook", request.reporting_webhook.is_some()),
        ],
    )?;
    let mut buy = MediaBuy::begin(&cx, &request.start_time, &request.end_time)?;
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

    let brand = match (request.brand, &accounts::named(&cx)?.brand) {
        (Some(brand), _) => *brand,
        (None, Some(brand)) => convert(&**brand)?,
        (None, None) => return Err(refusal(ErrorCode::BrandRequired, "brand", "name the brand")),
    };
    let mut terms = CommercialTerms::new(brand, purchases, request.start_time, request.end_time)
        .with_source_feed_version(catalog.version())
        .with_source_pricing_version(catalog.version())
        .with_total_budget(CommercialTermsTotalBudget::new(
            buy.total_budget(),
            &buy.currency,
        ));
    terms.daily_budget_cap = request.daily_budget_cap;
    terms.pacing = request.pacing;
    terms
        .purchase_order_ref
        .clone_from(&request.purchase_order_ref);
    buy.name = request.name;
    buy.po_number = request.purchase_order_ref;
    buy.daily_budget_cap = request.daily_budget_cap;
    buy.pacing = request.pacing;
    buy.is_paused = request.paused == Some(true);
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
    let bindings: Vec<_> = (0..)
        .zip(terms.purchases.iter().zip(&buy.lines))
        .map(|(index, (purchase, line))| {
            Binding::new(index, &purchase.product_id, &line.package.package_id)
        })
        .collect();
    buy.confirmed_at = Timestamp::now();
    let (name, digest) = (
        buy.name.as_deref().unwrap_or("Direct purchase"),
        terms_digest(&terms)?,
    );
    let kind = CanonicalProposalProposalKind::NewMediaBuy;
    let proposal = CanonicalProposal::new(
        format!("terms_{}", buy.id),
        kind,
        ProposalStatus::Accepted,
        name,
        terms,
        digest,
    )
    .with_media_buy_id(&buy.id)
    .with_accepted_at(buy.confirmed_at.clone());
    buy.accepted_proposal = Some(proposal.clone());
    buy.save(&Books::of(cx), "created").await?;

    let mut committed = Committed::new(&buy.id, buy.revision, proposal, bindings, buy.controls())
        .with_media_buy_status(buy.status());
    committed.confirmed_at = Nullable::Value(buy.confirmed_at);
    committed.name = buy.name;
    Ok(committed.into())
}

impl MediaBuy {
    fn purchase_of(&self, line: &Line) -> Result<ProductPurchase, AdcpError> {
        let mut purchase: ProductPurchase = convert(&line.package)?;
        purchase.pricing = Some(Box::new(convert(&line.price)?));
        purchase
            .start_time
            .get_or_insert_with(|| self.start.clone());
        purchase.end_time.get_or_insert_with(|| self.end.clone());
        Ok(purchase)
    }

    /// What `control_media_buy` can do to the buy now.
    pub(super) fn controls(&self) -> Vec<CanonicalMediaBuyAction> {
        use ControlAction::*;
        if self.has_ended() {
            return Vec::new();
        }
        let pause_or_resume = if self.is_paused { Resume } else { Pause };
        [
            pause_or_resume,
            Cancel,
            UpdateName,
            IncreaseBudget,
            DecreaseBudget,
            UpdateTargeting,
            UpdatePacing,
            RemovePackages,
        ]
        .map(|action| Control::new(action, CanonicalMediaBuyActionMode::SelfServe).into())
        .into()
    }
}
