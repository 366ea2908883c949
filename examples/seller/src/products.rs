//! Finding inventory. The kit's catalog answers; the ranking is this seller's own.

use std::cmp::Reverse;

use adcp_a2a_kit::catalog::{Brief, Offer};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{DeliveryType, GetProductsWorking};

use crate::Seller;

/// Ranks the inventory by a brief, refines an earlier answer, or lists all of it wholesale.
#[adcp_skill(transactional, tags("video", "display", "ctv"))]
pub(crate) async fn get_products(
    cx: Context<Seller>,
    request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    if request.brief.is_some() {
        cx.progress(adcp!(GetProductsWorking {
            current_step: "matching the brief",
            percentage: 50
        }));
    }
    let preferred = request.preferred_delivery_types.iter().flatten().next();
    cx.catalog_for(cx.caller())
        .get_products(&request, cx.release(), |brief, offers| {
            rank(brief, preferred.copied(), offers)
        })
}

/// Offers that share words with the brief lead, by the kind of delivery wanted and then by how
/// many. Unless a guarantee is asked for, that kind is the one that needs no approval.
pub(crate) fn rank(brief: &Brief, preferred: Option<DeliveryType>, offers: &mut [&Offer]) {
    let text = brief.text().to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    let asks_for_guarantee =
        words.any(|word| word == "guaranteed") && !text.contains("non-guaranteed");
    let wanted = preferred.unwrap_or(if asks_for_guarantee {
        DeliveryType::Guaranteed
    } else {
        DeliveryType::NonGuaranteed
    });
    offers.sort_by_cached_key(|offer| {
        let score = offer.shared_words(brief);
        (score == 0, offer.delivery_type() != wanted, Reverse(score))
    });
}

/// Lists the published offers, with the feed version that `buy_products` asks for.
#[adcp_skill(transactional)]
pub(crate) async fn list_products(
    cx: Context<Seller>,
    request: ListProductsRequest,
) -> Result<ListProductsResponse, AdcpError> {
    cx.catalog_for(cx.caller()).list_products(&request)
}
