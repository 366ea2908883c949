//! Proposals. The kit's desk keeps their rules; the terms are this seller's.

mod plan;

use adcp_a2a_kit::buys::MediaBuy;
use adcp_a2a_kit::proposals::{Plan, Revision, StoredProposal};
use adcp_a2a_kit::refusals::check_at_most;
use adcp_a2a_runtime::media_buy::{apply_targeting, convert};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CapabilitiesMediaBuyProposalRefinement, Date, Product, ProductChangeMapItem,
    ProposalRefinement, ProposalRefinementChangeKind, StartTiming, Timestamp,
};
use chrono::NaiveTime;
use plan::{MOST_PLANS, Wish, budget_in};

use crate::books::{books, desk};
use crate::buys::amend;
use crate::buys::references::check_targeting;
use crate::{Seller, accounts, inventory};

const PRODUCTS_A_PLAN: usize = 3;
const MOST_PRODUCT_CHANGES: usize = 20;
/// For a request for proposals that names no budget.
const USUAL_BUDGET: f64 = 10_000.0;

pub(crate) fn supported() -> CapabilitiesMediaBuyProposalRefinement {
    adcp!(CapabilitiesMediaBuyProposalRefinement {
        max_alternatives: MOST_PLANS as u64,
        supported_dimensions: [
            "total_budget",
            "cpm",
            "impressions",
            "flight",
            "product_changes",
            "alternatives"
        ]
    })
}

/// The budget that a brief names. Only the first page of its answer has proposals.
pub(crate) fn budget_of(request: &GetProductsRequest) -> Option<(f64, &str)> {
    let cursor = request
        .pagination
        .as_ref()
        .and_then(|it| it.cursor.as_ref());
    budget_in(request.brief.as_deref().filter(|_| cursor.is_none())?)
}

/// Plans for a `get_products` whose brief names a budget, from the best products of its answer.
pub(crate) async fn for_brief(
    cx: &Context<Seller>,
    request: &GetProductsRequest,
    response: &GetProductsResponse,
) -> Result<Vec<Plan>, AdcpError> {
    let Some(budget) = budget_of(request) else {
        return Ok(Vec::new());
    };
    let Ok(brand) = accounts::brand(cx, request.brand.as_deref()) else {
        return Ok(Vec::new());
    };
    let mut wish = Wish::new(brand, budget);
    let demanded = response
        .targeting_resolution
        .as_ref()
        .map(|it| &it.brief_targeting);
    for targeting in demanded
        .into_iter()
        .chain(request.targeting_overlay.as_deref())
    {
        apply_targeting(&mut wish.targeting, &convert(targeting)?)?;
    }
    if let Some(filters) = &request.filters {
        (wish.start, wish.end) = (midnight(&filters.start_date), midnight(&filters.end_date));
    }
    // The answer has the prices that the buyer can pay, but may lack other members.
    let catalog = cx.catalog_for(cx.caller());
    let whole = |shown: &Product| {
        let mut product = Product::clone(&*catalog.get(shown.product_id.as_str())?);
        product.product_id.clone_from(&shown.product_id);
        product.pricing_options.clone_from(&shown.pricing_options);
        Some(product)
    };
    let products: Vec<_> = response
        .products
        .iter()
        .flatten()
        .filter(|it| it.targeting_resolution.is_none())
        .take(PRODUCTS_A_PLAN)
        .filter_map(whole)
        .collect();
    if let Some(targeting) = &wish.targeting
        && check_targeting(&books(cx), None, targeting, "")
            .await
            .is_err()
    {
        return Ok(Vec::new());
    }
    wish.plans(&products)
}

/// Drafts media plans from a brief, for the budget that it names.
#[adcp_skill(transactional)]
pub(crate) async fn request_proposals(
    cx: Context<Seller>,
    request: RequestProposalsRequest,
) -> Result<RequestProposalsResponse, AdcpError> {
    let catalog = cx.catalog_for(cx.caller());
    let products = catalog.shortlist(&request, PRODUCTS_A_PLAN, |brief, offers| {
        inventory::rank(brief, None, offers)
    })?;
    let criteria = request.criteria.as_deref();
    let filters = criteria.and_then(|it| it.offer_filters.as_deref());
    let range = filters.and_then(|it| it.budget_range.as_deref());
    let listed = products
        .first()
        .and_then(|it| it.pricing_options.first()?.currency());
    let budget = range.and_then(|it| Some((it.max.or(it.min)?, it.currency.as_str())));
    let budget = budget
        .or(budget_in(&request.brief))
        .unwrap_or((USUAL_BUDGET, listed.unwrap_or("USD")));

    let mut wish = Wish::new(accounts::brand(&cx, request.brand.as_deref())?, budget);
    if let Some(filters) = filters {
        (wish.start, wish.end) = (midnight(&filters.start_date), midnight(&filters.end_date));
    }
    wish.targeting = criteria.and_then(|it| it.targeting_overlay.clone());
    if let Some(targeting) = &wish.targeting {
        check_targeting(&books(&cx), None, targeting, "criteria.targeting_overlay.").await?;
    }
    desk(&cx).propose(&request, wish.plans(&products)?).await
}

fn midnight(date: &Option<Date>) -> Option<Timestamp> {
    Some(
        date.as_ref()?
            .to_naive_date()
            .and_time(NaiveTime::MIN)
            .and_utc()
            .into(),
    )
}

/// Revises proposals, or finalizes drafts into holds that last a day.
#[adcp_skill(transactional)]
pub(crate) async fn refine_proposals(
    cx: Context<Seller>,
    request: RefineProposalsRequest,
) -> Result<RefineProposalsResponse, AdcpError> {
    let revise = |source, wanted| revise(&cx, source, wanted);
    desk(&cx).refine(&request, &supported(), revise).await
}

/// Moves the terms as little as the constraints demand.
async fn revise(
    cx: &Context<Seller>,
    source: StoredProposal,
    wanted: ProposalRefinement,
) -> Result<Revision, AdcpError> {
    let mut revision = Revision::default();
    let (mut terms, mut products) = (source.proposal.commercial_terms, source.products);
    let mut buy = None;
    if let Some(id) = &source.proposal.media_buy_id {
        buy = MediaBuy::find(&books(cx), id.as_str()).await?;
        // A buy is canceled directly, and one that awaits its approval can't be amended yet.
        if buy.is_none() || wanted.change_kind == Some(ProposalRefinementChangeKind::Cancellation) {
            return Ok(revision);
        }
    }
    if let Some(buy) = &buy {
        terms = buy.terms_now(terms)?;
    }
    let total = terms.total_budget.as_deref();
    let mut wish = Wish::new(
        terms.brand.clone(),
        total.map_or((0.0, ""), |it| (it.amount, &it.currency)),
    );
    if let StartTiming::DateTime(start) = &terms.start_time {
        wish.start = Some(start.clone());
    }
    wish.end = Some(terms.end_time.clone());
    wish.targeting = terms
        .purchases
        .first()
        .and_then(|it| it.targeting_overlay.clone());
    wish.constrain(&wanted);

    if let Some(buy) = buy {
        revision.base_revision = Some(buy.life.revision());
        if let Ok(buy) = amend(
            &buy,
            wish.budget,
            wish.end.unwrap_or(terms.end_time.clone()),
        ) {
            revision.plans = vec![Plan::new("An amendment", buy.terms_now(terms)?, products)];
        }
        return Ok(revision);
    }
    let (changes, catalog) = (
        wanted.product_changes.unwrap_or_default(),
        cx.catalog_for(cx.caller()),
    );
    check_at_most(
        "refinements",
        changes.len(),
        MOST_PRODUCT_CHANGES,
        "product changes",
    )?;
    products.retain(|it| !changes.contains_key(it.product_id.as_str()));
    let included = changes
        .iter()
        .filter(|(_, change)| **change == ProductChangeMapItem::Include);
    let ids = included
        .map(|(id, _)| id.as_str())
        .chain(products.iter().map(|it| it.product_id.as_str()));
    // A revision is at today's prices, or a chain of them would keep an old price for ever.
    let on_sale = ids.filter_map(|id| {
        catalog
            .on_sale(catalog.get(id)?.product_id.as_str(), "")
            .ok()
    });
    let can_run = |it: &Product| {
        wish.targeting
            .as_ref()
            .is_none_or(|targeting| adcp_a2a_kit::targeting::check(it, targeting, "").is_ok())
    };
    let products: Vec<_> = on_sale
        .map(|it| Product::clone(&it))
        .filter(can_run)
        .take(MOST_PRODUCT_CHANGES)
        .collect();
    (revision.plans, revision.follows_ask) = (wish.plans(&products)?, wish.favours_reach);
    Ok(revision)
}

/// Declines proposals for good, and frees what they hold.
#[adcp_skill(transactional)]
pub(crate) async fn decline_proposals(
    cx: Context<Seller>,
    request: DeclineProposalsRequest,
) -> Result<DeclineProposalsResponse, AdcpError> {
    desk(&cx).decline(&request).await
}
