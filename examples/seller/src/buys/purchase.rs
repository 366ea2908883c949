//! `buy_products`: the same order, made from a listing and answered with the accepted terms.

use adcp_a2a_kit::buys::MediaBuy;
use adcp_a2a_kit::reports::RequestedWebhook;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::CommercialTerms;
use serde::{Deserialize, Serialize};

use super::approval::{self, AWAITING_APPROVAL};
use super::references::check_order;
use crate::books::books;
use crate::{Seller, accounts};

/// Buys offers from `list_products` at their listed prices.
#[adcp_skill(transactional)]
pub(crate) async fn buy_products(
    cx: Context<Seller>,
    request: BuyProductsRequest,
) -> Result<Reply<tasks::BuyProducts>, AdcpError> {
    let webhook = RequestedWebhook::check(&cx, request.reporting_webhook.as_deref()).await?;
    let (account, catalog) = (accounts::named(&cx)?, cx.catalog_for(cx.caller()));
    let brand = accounts::brand(&cx, request.brand.as_deref())?;
    let (mut buy, terms) = MediaBuy::purchased(account, brand, request, &catalog)?;
    check_order(&books(&cx), &catalog, &buy, "purchases").await?;
    approval::check_signed(&buy, "purchases")
        .map_err(|why| why.with_suggestion("use create_media_buy with io_acceptance"))?;
    buy.report_to(webhook, &catalog)?;

    if approval::needs_approval(&buy) {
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
        approval::check_still_wanted(&books(&cx), &self.buy).await?;
        commit(&cx, self.buy, self.terms).await
    }
}

async fn commit(
    cx: &Context<Seller>,
    mut buy: MediaBuy,
    terms: CommercialTerms,
) -> Result<BuyProductsResponse, AdcpError> {
    buy.accept_terms(terms)?;
    buy.save(&books(cx), "created").await?;
    Ok(buy.committed(&approval::actions(&buy))?.into())
}
