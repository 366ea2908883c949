//! The three tasks that make a buy: `create_media_buy`, `buy_products` and `accept_proposal`.

use adcp_a2a_runtime::media_buy::{convert, terms_digest};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    Account, BrandKey, BudgetAllocation, CanonicalBudgetAllocation, CanonicalPricingOption,
    CanonicalProposal, CommercialTerms, CommercialTermsTotalBudget, MediaBuyId, PackageRequest,
    ProductPurchase, Timestamp,
};
use chrono::Utc;

use super::{Line, MediaBuy};
use crate::catalog::Catalog;
use crate::lifecycle::{Life, check_may_spend};
use crate::proposals::StoredProposal;
use crate::refusals::{invalid, refusal, refuse_unsupported};

impl MediaBuy {
    fn begin(account: &Account, id: MediaBuyId, life: Life) -> Result<Self, AdcpError> {
        check_may_spend(account.status)?;
        let mut buy = Self::new(id, account.account_id.as_str(), life);
        buy.currency = account.currency.clone().unwrap_or_default();
        Ok(buy)
    }

    /// The buy that a `create_media_buy` asks for. If the request names a proposal, `accepted` is
    /// what [`Desk::execute`](crate::proposals::Desk::execute) gave.
    ///
    /// # Errors
    ///
    /// The account can't spend, the flight is wrong, or a package doesn't fit its product's prices,
    /// least budget, formats, terms or targeting. The error names the member.
    pub fn ordered(
        account: &Account,
        id: MediaBuyId,
        request: CreateMediaBuyRequest,
        accepted: Option<StoredProposal>,
        catalog: &Catalog,
    ) -> Result<Self, AdcpError> {
        let allocation = request.budget_allocation.as_deref();
        refuse_unsupported(
            "",
            &[
                ("bidding", request.bidding.is_some()),
                (
                    "budget_allocation",
                    matches!(allocation, Some(BudgetAllocation::SellerOptimized(_))),
                ),
                ("budget_cap_timezone", request.budget_cap_timezone.is_some()),
                ("frequency_cap", request.frequency_cap.is_some()),
                ("artifact_webhook", request.artifact_webhook.is_some()),
                ("packages", accepted.is_some() && request.packages.is_some()),
                (
                    "proposal_id",
                    accepted.is_none() && request.proposal_id.is_some(),
                ),
            ],
        )?;
        let paused = request.paused == Some(true);
        let mut buy = if let Some(accepted) = accepted {
            Self::agreed(account, id, accepted, paused)?
        } else if request.packages.is_some() {
            let life = Life::order(&request.start_time, &request.end_time, paused, Utc::now())?;
            Self::begin(account, id, life)?
        } else {
            return Err(invalid("packages", "a media buy needs packages"));
        };
        for (index, package) in request.packages.into_iter().flatten().enumerate() {
            buy.add_package(catalog, package, &format!("packages[{index}]."))?;
        }
        if let Some(total) = &request.total_budget {
            buy.check_total(total.amount, &total.currency)?;
        }
        buy.name = request.name;
        buy.po_number = request.po_number;
        buy.insertion_order = request.io_acceptance.map(|acceptance| acceptance.io_id);
        buy.daily_budget_cap = request.daily_budget_cap;
        buy.pacing = request.pacing;
        buy.context = request.context;
        buy.check_size("packages").map(|()| buy)
    }

    /// The buy that a `buy_products` asks for, and its terms for [`accept_terms`](Self::accept_terms).
    ///
    /// # Errors
    ///
    /// Those of [`ordered`](Self::ordered), or the buyer's feed or price is out of date.
    pub fn purchased(
        account: &Account,
        brand: BrandKey,
        request: BuyProductsRequest,
        catalog: &Catalog,
    ) -> Result<(Self, CommercialTerms), AdcpError> {
        catalog.check_version(&request.feed_version, "feed_version")?;
        if let Some(held) = &request.pricing_version {
            catalog.check_version(held, "pricing_version")?;
        }
        let allocation = request.budget_allocation.as_deref();
        refuse_unsupported(
            "",
            &[
                ("bidding", request.bidding.is_some()),
                (
                    "budget_allocation",
                    matches!(
                        allocation,
                        Some(CanonicalBudgetAllocation::SellerOptimized(_))
                    ),
                ),
                ("budget_cap_timezone", request.budget_cap_timezone.is_some()),
                ("frequency_cap", request.frequency_cap.is_some()),
            ],
        )?;
        let paused = request.paused == Some(true);
        let life = Life::order(&request.start_time, &request.end_time, paused, Utc::now())?;
        let mut buy = Self::begin(account, Self::new_id(), life)?;
        let mut purchases = Vec::new();
        for (index, wanted) in request.purchases.iter().enumerate() {
            let place = format!("purchases[{index}].");
            refuse_unsupported(&place, &[("catalog_ids", wanted.catalog_ids.is_some())])?;
            buy.add_package(catalog, convert(wanted)?, &place)?;
            let purchase = buy.purchase_of(&buy.lines[index])?;
            if wanted.pricing.is_some() && wanted.pricing != purchase.pricing {
                let field = format!("{place}pricing");
                return Err(refusal(
                    ErrorCode::TermsRejected,
                    field,
                    "this is not the listed price",
                ));
            }
            purchases.push(purchase);
        }
        if let Some(total) = &request.total_budget {
            buy.check_total(total.amount, &total.currency)?;
        }
        let terms = adcp!(CommercialTerms {
            brand,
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
        buy.name = request.name;
        buy.po_number = request.purchase_order_ref;
        buy.daily_budget_cap = request.daily_budget_cap;
        buy.pacing = request.pacing;
        buy.context = request.context;
        buy.check_size("purchases").map(|()| (buy, terms))
    }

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

    /// Makes the terms of a purchase the buy's accepted proposal, as of now.
    ///
    /// # Errors
    ///
    /// None for terms from [`purchased`](Self::purchased).
    pub fn accept_terms(&mut self, terms: CommercialTerms) -> Result<(), AdcpError> {
        self.accepted_proposal = Some(adcp!(CanonicalProposal {
            proposal_id: format!("terms_{}", self.id),
            proposal_kind: "new_media_buy",
            proposal_status: "accepted",
            name: self.name.as_deref().unwrap_or("Direct purchase"),
            terms_digest: terms_digest(&terms)?,
            commercial_terms: terms,
            media_buy_id: &self.id,
            accepted_at: Timestamp::now(),
        }));
        Ok(())
    }

    /// The buy that an accepted proposal describes, from the products as they were held.
    ///
    /// # Errors
    ///
    /// Those of [`ordered`](Self::ordered).
    pub fn agreed(
        account: &Account,
        id: MediaBuyId,
        mut accepted: StoredProposal,
        paused: bool,
    ) -> Result<Self, AdcpError> {
        let terms = &accepted.proposal.commercial_terms;
        let life = Life::order(&terms.start_time, &terms.end_time, paused, Utc::now())?;
        let mut buy = Self::begin(account, id, life)?;
        accepted
            .products
            .iter_mut()
            .for_each(|it| it.expires_at = None);
        let catalog = Catalog::new(accepted.products).map_err(AdcpError::internal)?;
        for (index, purchase) in terms.purchases.iter().enumerate() {
            let mut package: PackageRequest = convert(purchase)?;
            // They are the buy's own dates, and "asap" is now later than when the plan was made.
            (package.start_time, package.end_time) = (None, None);
            buy.add_package(&catalog, package, &format!("purchases[{index}]."))?;
        }
        buy.accepted_proposal = Some(accepted.proposal);
        Ok(buy)
    }

    /// Takes what an `accept_proposal` says besides the proposal, such as a name or a signature.
    ///
    /// # Errors
    ///
    /// `UNSUPPORTED_FEATURE`, or the buy has become too large.
    pub fn take_acceptance(&mut self, request: AcceptProposalRequest) -> Result<(), AdcpError> {
        refuse_unsupported(
            "",
            &[("budget_cap_timezone", request.budget_cap_timezone.is_some())],
        )?;
        let signed = request.io_acceptance.map(|acceptance| acceptance.io_id);
        self.name = request.name.or(self.name.take());
        self.po_number = request.purchase_order_ref.or(self.po_number.take());
        self.insertion_order = signed.or(self.insertion_order.take());
        self.daily_budget_cap = request.daily_budget_cap.or(self.daily_budget_cap);
        self.context = self.context.take().or(request.context);
        self.check_size("proposal_id")
    }

    /// The terms of a proposal, with the buy's packages, total and end as they are now.
    ///
    /// # Errors
    ///
    /// An internal error, if a package's price has no canonical form.
    pub fn terms_now(&self, mut terms: CommercialTerms) -> Result<CommercialTerms, AdcpError> {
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
