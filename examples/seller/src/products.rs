//! Finding inventory.

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    GetProductsRequestBuyingMode as BuyingMode, GetProductsRequestRefineItem as Refinement,
    GetProductsRequestRefineItemProductAction as ProductAction, GetProductsResponseCacheScope,
    GetProductsResponseRefinementAppliedItem as Applied,
    GetProductsResponseRefinementAppliedItemProduct as AppliedToProduct,
    GetProductsResponseRefinementAppliedItemProductStatus as ProductStatus,
    GetProductsResponseRefinementAppliedItemRequest as AppliedToRequest,
    GetProductsResponseRefinementAppliedItemRequestStatus as RequestStatus, GetProductsWorking,
    ListProductsResponseCacheScope, ListProductsResponseOutcome, PaginationResponse, Product,
};

use crate::Seller;

use crate::catalog::{Catalog, Filter, Offer};
use crate::errors::{refusal, refuse_unsupported, unknown_cursor};

const DEFAULT_PAGE: u64 = 50;
/// AdCP's default for `list_products`.
const DEFAULT_LISTING: u64 = 25;

/// Ranks the inventory by a brief, refines an earlier answer, or lists all of it wholesale.
#[adcp_skill(transactional, tags("video", "display", "ctv"))]
pub(crate) async fn get_products(
    cx: Context<Seller>,
    request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    let catalog = cx.catalog_for(cx.caller());
    let mut response =
        GetProductsResponse::new().with_cache_scope(GetProductsResponseCacheScope::Public);
    let preferred = request
        .preferred_delivery_types
        .iter()
        .flatten()
        .next()
        .copied();
    let mut offers = match request.buying_mode {
        BuyingMode::Wholesale => catalog.offers().iter().collect(),
        BuyingMode::Refine => {
            let (offers, applied) =
                refine(&catalog, request.refine.as_deref().unwrap_or_default())?;
            response.refinement_applied = Some(applied);
            offers
        }
        _ => {
            cx.progress(
                GetProductsWorking::new()
                    .with_current_step("matching the brief")
                    .with_percentage(50.0),
            );
            catalog.rank(request.brief.as_deref().unwrap_or_default(), preferred)
        }
    };

    let filter = request
        .filters
        .as_deref()
        .map(Filter::from)
        .unwrap_or_default();
    // AdCP 3.0 can't describe a product without `format_ids`.
    let needs_format_ids = cx.release() == Release::V3_0;
    offers.retain(|Offer { product, .. }| {
        filter.admits(product) && !(needs_format_ids && product.format_ids.is_none())
    });

    let pagination = request.pagination.as_deref();
    let size = pagination
        .and_then(|pagination| pagination.max_results)
        .unwrap_or(DEFAULT_PAGE);
    let cursor = pagination.and_then(|pagination| pagination.cursor.as_deref());
    let (shown, next) =
        page(&offers, cursor, size).ok_or_else(|| unknown_cursor("pagination.cursor"))?;
    let mut pagination =
        PaginationResponse::new(next.is_some()).with_total_count(offers.len() as u64);
    pagination.cursor = next;
    let priced = |offer: &&Offer| -> Product {
        let mut product = offer.product.clone();
        product
            .pricing_options
            .retain(|option| filter.admits_price(option));
        product
    };
    Ok(response
        .with_products(shown.iter().map(priced))
        .with_pagination(pagination))
}

fn refine<'a>(
    catalog: &'a Catalog,
    refinements: &[Refinement],
) -> Result<(Vec<&'a Offer>, Vec<Applied>), AdcpError> {
    let (mut brief, mut applied) = (String::new(), Vec::new());
    let (mut included, mut omitted) = (Vec::new(), Vec::new());
    for (index, refinement) in refinements.iter().enumerate() {
        match refinement {
            Refinement::Request(change) => {
                brief.extend([&change.ask, " "]);
                let note = "The products are ranked by this; their terms are as listed.";
                applied.push(
                    AppliedToRequest::new(RequestStatus::Partial)
                        .with_notes(note)
                        .into(),
                );
            }
            Refinement::Product(change) => {
                let answer = |status| AppliedToProduct::new(&change.product_id, status);
                let Some(product) = catalog.find(&change.product_id) else {
                    applied.push(
                        answer(ProductStatus::Unable)
                            .with_notes("There is no such product.")
                            .into(),
                    );
                    continue;
                };
                match change.action {
                    Some(ProductAction::Omit) => omitted.push(&product.product_id),
                    Some(ProductAction::MoreLikeThis) => brief.extend([&product.description, " "]),
                    _ => included.push(&product.product_id),
                }
                applied.push(Applied::from(match change.ask {
                    Some(_) => answer(ProductStatus::Partial)
                        .with_notes("A product's terms are as listed."),
                    None => answer(ProductStatus::Applied),
                }));
            }
            _ => {
                let field = format!("refine[{index}].proposal_id");
                return Err(refusal(
                    ErrorCode::ProposalNotFound,
                    field,
                    "this seller makes no proposals",
                ));
            }
        }
    }
    let mut offers = catalog.rank(&brief, None);
    offers.retain(|offer| !omitted.contains(&&offer.product.product_id));
    offers.sort_by_key(|offer| !included.contains(&&offer.product.product_id));
    Ok((offers, applied))
}

/// Lists the published offers, with the feed version that `buy_products` asks for.
#[adcp_skill(transactional)]
pub(crate) async fn list_products(
    cx: Context<Seller>,
    request: ListProductsRequest,
) -> Result<ListProductsResponse, AdcpError> {
    let catalog = cx.catalog_for(cx.caller());
    let version = catalog.version();
    let mut response = ListProductsResponse::new()
        .with_feed_version(version)
        .with_pricing_version(version)
        .with_cache_scope(ListProductsResponseCacheScope::Public);
    let is_current = |held: &String| held == version;
    if request.if_feed_version.as_ref().is_some_and(is_current)
        && request.if_pricing_version.as_ref().is_none_or(is_current)
    {
        return Ok(response.with_outcome(ListProductsResponseOutcome::Unchanged));
    }

    let criteria = request.criteria.as_deref();
    if let Some(criteria) = criteria {
        refuse_unsupported(
            "criteria.",
            &[
                ("catalog", criteria.catalog.is_some()),
                ("outcome_target", criteria.outcome_target.is_some()),
            ],
        )?;
    }
    let filter = criteria
        .and_then(|criteria| criteria.offer_filters.as_deref())
        .map(Filter::from)
        .unwrap_or_default();
    let ids = criteria.and_then(|criteria| criteria.product_ids.as_ref());
    let is_wanted = |Offer { product, .. }: &&Offer| {
        filter.admits(product) && ids.is_none_or(|ids| ids.contains(&product.product_id))
    };
    let offers: Vec<_> = catalog.offers().iter().filter(is_wanted).collect();
    let size = request.max_results.unwrap_or(DEFAULT_LISTING);
    let (shown, next) =
        page(&offers, request.cursor.as_deref(), size).ok_or_else(|| unknown_cursor("cursor"))?;
    response.next_cursor = next;
    let listings = shown
        .iter()
        .map(|offer| offer.listing())
        .collect::<Result<Vec<_>, _>>()?;
    Ok(response
        .with_outcome(ListProductsResponseOutcome::Listed)
        .with_products(listings))
}

/// A page and the next one's cursor, which is the id of its first product. `None` for a cursor
/// that isn't in the list.
fn page<'a, 'b>(
    offers: &'a [&'b Offer],
    cursor: Option<&str>,
    size: u64,
) -> Option<(&'a [&'b Offer], Option<String>)> {
    let start = match cursor {
        Some(cursor) => offers
            .iter()
            .position(|offer| offer.product.product_id == cursor)?,
        None => 0,
    };
    let (shown, rest) = offers[start..].split_at((size as usize).min(offers.len() - start));
    Some((
        shown,
        rest.first().map(|next| next.product.product_id.to_string()),
    ))
}
