//! Reading buys back.

use std::collections::HashSet;

use adcp_a2a_kit::paging::{self, PAGE_BYTES};
use adcp_a2a_kit::refusals::{check_at_most, invalid};
use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CreativeApprovalStatus, CreativeId, CreativeStatus, ErrorObject, MediaBuyId, MediaBuyStatus,
    PackageStatus, PaginationRequest, PaginationResponse, SnapshotUnavailableReason,
};
use tasks::get_media_buys::StatusFilter;

use super::{Line, MediaBuy, not_found};
use crate::books::{Books, Position};
use crate::{Seller, accounts};

const MOST_IDS: usize = 1000;
/// After this many pages of rows without a match, the buyer gets an empty page and its cursor.
const MOST_READS: usize = 10;

/// Reports media buys: those named, or else the active ones, or those with the statuses asked for.
#[adcp_skill]
pub(crate) async fn get_media_buys(
    cx: Context<Seller>,
    request: GetMediaBuysRequest,
) -> Result<GetMediaBuysResponse, AdcpError> {
    let statuses = match request.status_filter.as_deref() {
        Some(StatusFilter::MediaBuyStatus(status)) => Some(std::slice::from_ref(status)),
        Some(StatusFilter::List(statuses)) => Some(&statuses[..]),
        _ => None,
    };
    let found = select(
        &Books::of(&cx),
        request.media_buy_ids.as_deref(),
        statuses,
        request.pagination.as_deref(),
    )
    .await?;
    let reports = found
        .buys
        .iter()
        .map(|buy| buy.report(&request, cx.release()))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(adcp!(GetMediaBuysResponse {
        media_buys: reports,
        pagination: found.pagination,
        errors?: found.missing,
        sandbox?: accounts::sandbox_flag(&cx),
    }))
}

pub(crate) struct Selection {
    pub(crate) buys: Vec<MediaBuy>,
    pub(crate) pagination: PaginationResponse,
    /// An error for each id that names no buy, if there is such an id.
    pub(crate) missing: Option<Vec<ErrorObject>>,
}

/// One page of the buys that a read asks for.
pub(crate) async fn select(
    books: &Books<'_>,
    ids: Option<&[MediaBuyId]>,
    statuses: Option<&[MediaBuyStatus]>,
    pagination: Option<&PaginationRequest>,
) -> Result<Selection, AdcpError> {
    let after: Position = paging::position(pagination)?.unwrap_or_default();
    let size = paging::size(pagination);
    let Some(ids) = ids else {
        return scan(
            books,
            statuses.unwrap_or(&[MediaBuyStatus::Active]),
            after,
            size,
        )
        .await;
    };
    check_at_most("media_buy_ids", ids.len(), MOST_IDS, "ids at a time")?;
    let mut ids: Vec<_> = ids.iter().map(MediaBuyId::as_str).collect();
    let existing = books.look_up::<MediaBuy>("1", ids.clone()).await?;
    let missing: Vec<_> = (0..ids.len())
        .filter(|&index| !existing.contains_key(ids[index]))
        .map(|index| not_found(format!("media_buy_ids[{index}]")).into())
        .collect();
    let mut seen = HashSet::new();
    ids.retain(|id| existing.contains_key(*id) && seen.insert(*id));
    if !after.id.is_empty() {
        let last = ids.iter().position(|id| *id == after.id);
        ids.drain(
            ..=last.ok_or_else(|| {
                invalid("pagination.cursor", "it is from a list of other media buys")
            })?,
        );
    }

    // Buys that are named come on one page, unless the buyer asks for less or they are too large.
    let size = pagination.map_or(MOST_IDS, |_| size);
    let (mut buys, mut last, mut next) = (Vec::new(), None, None);
    for id in ids {
        if buys.len() == size || books.handled_bytes() >= PAGE_BYTES {
            next = last;
            break;
        }
        if let Some(buy) = MediaBuy::find(books, id).await? {
            last = Some(Position::of(&buy));
            if statuses.is_none_or(|statuses| statuses.contains(&buy.status())) {
                buys.push(buy);
            }
        }
    }
    let mut page = paging::response(next)?;
    page.total_count =
        (pagination.is_some() && statuses.is_none()).then_some(existing.len() as u64);
    Ok(Selection {
        buys,
        pagination: page,
        missing: (!missing.is_empty()).then_some(missing),
    })
}

async fn scan(
    books: &Books<'_>,
    statuses: &[MediaBuyStatus],
    after: Position,
    size: usize,
) -> Result<Selection, AdcpError> {
    books.fill_columns::<MediaBuy>().await?;
    let wanted = MediaBuy::may_be(statuses);
    let (mut buys, mut next) = (Vec::new(), Some(after));
    for _ in 0..MOST_READS {
        let Some(after) = next.take_if(|_| buys.is_empty()) else {
            break;
        };
        let candidates: Vec<MediaBuy>;
        (candidates, next) = books.page(&wanted, &after, size).await?;
        for mut buy in candidates {
            buy.review_creatives(books).await?;
            if statuses.contains(&buy.status()) {
                buys.push(buy);
            }
        }
    }
    Ok(Selection {
        buys,
        pagination: paging::response(next)?,
        missing: None,
    })
}

impl MediaBuy {
    fn report(
        &self,
        request: &GetMediaBuysRequest,
        release: Release,
    ) -> Result<tasks::get_media_buys::MediaBuy, AdcpError> {
        let packages = self
            .lines
            .iter()
            .map(|line| self.report_line(line, request))
            .collect::<Result<Vec<_>, _>>()?;
        let (life, changes) = (&self.life, request.include_history.filter(|it| *it > 0));
        let history = life.history().iter().rev();
        let mut report = adcp!(tasks::get_media_buys::MediaBuy {
            media_buy_id: &self.id,
            status: self.status(),
            currency: &self.currency,
            total_budget: self.total_budget(),
            confirmed_at: self.confirmed_at.clone(),
            created_at: self.confirmed_at.clone(),
            updated_at?: life.history().last().map(|change| change.timestamp.clone()),
            revision: life.revision(),
            packages,
            start_time: life.start.clone(),
            end_time: life.end.clone(),
            valid_actions: self.actions().valid(),
            available_actions?: self.available_actions(),
            cancellation?: life.cancellation().cloned(),
            history?: changes.map(|count| history.take(count as usize).cloned()),
            name?: self.name.clone(),
            context?: self.context.clone(),
            daily_budget_cap?: self.daily_budget_cap,
            pacing?: self.pacing,
            "po_number"?: self.po_number.clone(),
        });
        // Earlier releases have neither accepted terms nor controls.
        if let Some(proposal) = &self.accepted_proposal
            && release >= Release::V3_2
        {
            report = report
                .with_available_actions(self.actions().controls().into_iter().map(Into::into))
                .with_accepted_proposal_id(&proposal.proposal_id)
                .with_accepted_proposal_terms_digest(&proposal.terms_digest)
                .with_accepted_proposal(proposal.clone());
        }
        Ok(report)
    }

    fn report_line(
        &self,
        line: &Line,
        request: &GetMediaBuysRequest,
    ) -> Result<PackageStatus, AdcpError> {
        let approval = |id: &CreativeId| {
            let creative = self.creatives.get(id.as_str());
            let approval_status = match creative.map(|creative| creative.status) {
                Some(CreativeStatus::Approved) => CreativeApprovalStatus::Approved,
                Some(CreativeStatus::Processing | CreativeStatus::PendingReview) | None => {
                    CreativeApprovalStatus::PendingReview
                }
                Some(_) => CreativeApprovalStatus::Rejected,
            };
            adcp!(tasks::get_media_buys::CreativeApproval {
                creative_id: id,
                approval_status,
                rejection_reason?: creative.and_then(|it| it.rejection_reason.clone()),
            })
        };
        let mut status = convert::<PackageStatus>(&line.package)?.with_currency(&self.currency);
        if line.package.creative_assignments.is_some() {
            status = status.with_creative_approvals(line.creative_ids().map(approval));
        }
        if request.include_snapshot == Some(true) {
            status.snapshot_unavailable_reason =
                Some(SnapshotUnavailableReason::SnapshotUnsupported);
        }
        Ok(status)
    }
}
