//! Buys that come of proposals, and amendments to them.

use adcp_a2a_kit::buys::MediaBuy;
use adcp_a2a_kit::records::Records;
use adcp_a2a_kit::refusals::refusal;
use adcp_a2a_kit::reports::RequestedWebhook;
use adcp_a2a_runtime::Recovery;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CanonicalProposal, MediaBuyId};
use serde::{Deserialize, Serialize};

use super::approval::{self, AWAITING_APPROVAL};
use super::references::check_order;
use crate::books::{books, desk};
use crate::{Seller, accounts};

/// Accepts a committed proposal, which makes a media buy or amends one.
#[adcp_skill(transactional)]
pub(crate) async fn accept_proposal(
    cx: Context<Seller>,
    request: AcceptProposalRequest,
) -> Result<Reply<tasks::AcceptProposal>, AdcpError> {
    let webhook = RequestedWebhook::check(&cx, request.reporting_webhook.as_deref()).await?;
    let (books, id) = (&books(&cx), MediaBuy::new_id());
    let catalog = cx.catalog_for(cx.caller());
    let accepted = desk(&cx).accept(&request, &id).await?;
    let is_new = accepted.proposal.base_media_buy_revision.is_none();
    let mut buy = if is_new {
        let buy = MediaBuy::agreed(accounts::named(&cx)?, id, accepted, false)?;
        check_order(books, &catalog, &buy, "purchases").await?;
        buy
    } else {
        amended(books, accepted.proposal).await?
    };
    buy.report_to(webhook, &catalog)?;
    buy.take_acceptance(request)?;

    if is_new && approval::needs_approval(&buy) {
        let approval = Submitted::job(ApproveAcceptance { buy }).after(cx.approval_delay);
        return Ok(approval.with_message(AWAITING_APPROVAL).into());
    }
    let action = if is_new { "created" } else { "amended" };
    Ok(commit(books, buy, action).await?.into())
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ApproveAcceptance {
    buy: MediaBuy,
}

impl Job for ApproveAcceptance {
    type Agent = Seller;
    type Task = tasks::AcceptProposal;
    const NAME: &str = "approve_acceptance";

    async fn run(self, cx: Context<Seller>) -> Result<AcceptProposalResponse, AdcpError> {
        let books = &books(&cx);
        approval::check_still_wanted(books, &self.buy).await?;
        commit(books, self.buy, "created").await
    }
}

async fn commit(
    books: &Records<'_>,
    mut buy: MediaBuy,
    action: &str,
) -> Result<AcceptProposalResponse, AdcpError> {
    buy.save(books, action).await?;
    Ok(buy.committed(&approval::actions(&buy))?.into())
}

async fn amended(books: &Records<'_>, proposal: CanonicalProposal) -> Result<MediaBuy, AdcpError> {
    let id = proposal.media_buy_id.as_ref();
    let buy = MediaBuy::lock(books, id.map_or("", MediaBuyId::as_str)).await?;
    if proposal.base_media_buy_revision != Some(buy.life.revision()) {
        let message = "the media buy has changed since this amendment was drafted";
        let error = refusal(ErrorCode::Conflict, "proposal_id", message);
        return Err(error.with_recovery(Recovery::Correctable));
    }
    let terms = &proposal.commercial_terms;
    let total = terms.total_budget.as_ref().map_or(0.0, |it| it.amount);
    let mut buy = approval::amend(&buy, total, terms.end_time.clone())?;
    approval::check_still_wanted(books, &buy).await?;
    buy.accepted_proposal = Some(proposal);
    Ok(buy)
}
