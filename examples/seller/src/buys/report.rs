//! Reading buys back.

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CreativeApprovalStatus, CreativeStatus, ErrorObject,
    GetMediaBuysRequestStatusFilter as StatusFilter, GetMediaBuysResponseMediaBuy as Report,
    MediaBuyId, MediaBuyStatus, PackageStatus, PackageStatusCreativeApproval, PaginationRequest,
    PaginationResponse, SnapshotUnavailableReason,
};

use super::{Line, MediaBuy, not_found};
use crate::books::{Books, Page};
use crate::errors::invalid;
use crate::{Seller, accounts};

const MOST_IDS: usize = 1000;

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
        Books::of(&cx),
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
    let mut response = GetMediaBuysResponse::new(reports).with_pagination(found.pagination);
    response.errors = found.missing;
    response.sandbox = accounts::sandbox_flag(&cx);
    Ok(response)
}

pub(crate) struct Selection {
    pub(crate) buys: Vec<MediaBuy>,
    pub(crate) pagination: PaginationResponse,
    /// An error for each id that names no buy, if there is such an id.
    pub(crate) missing: Option<Vec<ErrorObject>>,
}

/// One page of the buys that a read asks for.
pub(crate) async fn select(
    books: Books<'_>,
    ids: Option<&[MediaBuyId]>,
    statuses: Option<&[MediaBuyStatus]>,
    pagination: Option<&PaginationRequest>,
) -> Result<Selection, AdcpError> {
    let Some(ids) = ids else {
        let (buys, pagination) = scan(
            books,
            statuses.unwrap_or(&[MediaBuyStatus::Active]),
            pagination,
        )
        .await?;
        return Ok(Selection {
            buys,
            pagination,
            missing: None,
        });
    };
    if ids.len() > MOST_IDS {
        return Err(invalid(
            "media_buy_ids",
            format!("name at most {MOST_IDS} media buys at a time"),
        ));
    }
    let (mut buys, mut missing) = (Vec::new(), Vec::new());
    for (index, id) in ids.iter().enumerate() {
        match MediaBuy::find(books, id.as_str()).await? {
            None => missing.push(not_found(format!("media_buy_ids[{index}]")).into()),
            Some(_) if ids[..index].contains(id) => {}
            Some(buy) if statuses.is_none_or(|statuses| statuses.contains(&buy.status())) => {
                buys.push(buy)
            }
            Some(_) => {}
        }
    }
    let (buys, pagination) = match pagination {
        Some(_) => Page::of(buys, pagination)?,
        None => (buys, PaginationResponse::new(false)),
    };
    Ok(Selection {
        buys,
        pagination,
        missing: (!missing.is_empty()).then_some(missing),
    })
}

/// A status changes with the clock, so it is worked out here and not by the database.
async fn scan(
    books: Books<'_>,
    statuses: &[MediaBuyStatus],
    pagination: Option<&PaginationRequest>,
) -> Result<(Vec<MediaBuy>, PaginationResponse), AdcpError> {
    let mut page = Page::new(pagination)?;
    while !page.is_full() {
        let buys: Vec<MediaBuy> = books.read_on(&mut page.position).await?;
        if buys.is_empty() {
            break;
        }
        for mut buy in buys {
            buy.review_creatives(books).await?;
            if statuses.contains(&buy.status()) {
                page.push(buy);
            }
        }
    }
    Ok(page.finish())
}

impl MediaBuy {
    fn report(&self, request: &GetMediaBuysRequest, release: Release) -> Result<Report, AdcpError> {
        let packages = self
            .lines
            .iter()
            .map(|line| self.report_line(line, request))
            .collect::<Result<Vec<_>, _>>()?;
        let confirmed_at = Some(self.confirmed_at.clone());
        let mut report = Report::new(
            &self.id,
            self.status(),
            &self.currency,
            self.total_budget(),
            confirmed_at,
            self.revision,
            packages,
        )
        .with_start_time(self.start.clone())
        .with_end_time(self.end.clone())
        .with_created_at(self.confirmed_at.clone())
        .with_valid_actions(self.valid_actions());
        report.updated_at = self.history.last().map(|change| change.timestamp.clone());
        report.name.clone_from(&self.name);
        report.context.clone_from(&self.context);
        report.daily_budget_cap = self.daily_budget_cap;
        report.pacing = self.pacing;
        report.cancellation = self.cancellation.clone().map(Box::new);
        if let Some(number) = &self.po_number {
            report
                .extra
                .insert("po_number".into(), number.as_str().into());
        }
        if let Some(count @ 1..) = request.include_history {
            report = report.with_history(self.history.iter().rev().take(count as usize).cloned());
        }
        // Earlier releases have neither accepted terms nor controls.
        if let Some(proposal) = &self.accepted_proposal
            && release >= Release::V3_2
        {
            report = report
                .with_available_actions(self.controls().into_iter().map(Into::into))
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
        let approval = |id| {
            let creative = self.creatives.get(id);
            let mut approval = PackageStatusCreativeApproval::new(
                id,
                match creative.map(|creative| creative.status) {
                    Some(CreativeStatus::Approved) => CreativeApprovalStatus::Approved,
                    Some(CreativeStatus::Processing | CreativeStatus::PendingReview) | None => {
                        CreativeApprovalStatus::PendingReview
                    }
                    Some(_) => CreativeApprovalStatus::Rejected,
                },
            );
            approval.rejection_reason =
                creative.and_then(|creative| creative.rejection_reason.clone());
            approval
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
