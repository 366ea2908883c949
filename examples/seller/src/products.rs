//! Finding inventory. The kit's catalog answers.

use adcp_a2a_kit::catalog::{Brief, Offer};
use adcp_a2a_runtime::checked::Assembled;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::GetProductsWorking;

use crate::books::desk;
use crate::{Seller, accounts, inventory, proposals, targeting};

/// Ranks the inventory by a brief, refines an earlier answer, or lists all of it wholesale.
#[adcp_skill(transactional, tags("video", "display", "ctv"))]
pub(crate) async fn get_products(
    cx: Context<Seller>,
    mut request: GetProductsRequest,
) -> Result<Assembled<GetProductsResponse>, AdcpError> {
    if cx.account().is_some() {
        accounts::managing(&cx)?;
    }
    if request.brief.is_some() {
        cx.progress(adcp!(GetProductsWorking {
            current_step: "matching the brief",
            percentage: 50
        }));
    }
    let (catalog, desk) = (cx.catalog_for(cx.caller()), desk(&cx));
    let refinements = desk.take_refinements(&mut request).await?;
    let preferred = request.preferred_delivery_types.iter().flatten().next();
    let rank = |brief: &Brief, offers: &mut Vec<&Offer>| {
        inventory::rank(brief, preferred.copied(), offers)
    };
    let demanded = request.brief.as_deref().and_then(targeting::in_brief);
    let answer = targeting::configurator(&cx)
        .get_products(
            &catalog,
            &request,
            demanded.as_ref(),
            rank,
            targeting::adjust,
        )
        .await?;
    if refinements.is_empty() && proposals::budget_of(&request).is_none() {
        return Ok(answer);
    }
    let mut response = answer.into_plain()?;
    refinements.add_to(&mut response)?;
    let plans = proposals::for_brief(&cx, &request, &response).await?;
    desk.add_drafts(plans, &mut response).await?;
    Ok(response.into())
}

/// Lists the published offers, with the feed version that `buy_products` asks for.
#[adcp_skill(transactional)]
pub(crate) async fn list_products(
    cx: Context<Seller>,
    request: ListProductsRequest,
) -> Result<Assembled<ListProductsResponse>, AdcpError> {
    cx.catalog_for(cx.caller()).list_products(&request)
}

/// Lists the named formats of the products, for buyers that don't read `format_options`.
#[adcp_skill]
pub(crate) async fn list_creative_formats(
    cx: Context<Seller>,
    request: ListCreativeFormatsRequest,
) -> Result<ListCreativeFormatsResponse, AdcpError> {
    cx.catalog_for(cx.caller()).list_creative_formats(&request)
}
