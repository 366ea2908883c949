//! What each task says of a buy.

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CreativeApprovalStatus, CreativeId, CreativeStatus, MediaBuyAvailableActionId as Action,
    PackageStatus, SnapshotUnavailableReason,
};
use tasks::get_media_buys::StatusFilter;

use super::{Line, MediaBuy, Update, select};
use crate::records::Records;

/// Answers `get_media_buys`: with the buys named, or else the active ones, or those with the
/// statuses asked for. `supported` gives the [`ACTIONS`](super::ACTIONS) that you offer for a buy.
///
/// # Errors
///
/// `INVALID_REQUEST` for more than 1,000 ids, or for a cursor that the agent didn't give out.
pub async fn list(
    records: &Records<'_>,
    request: &GetMediaBuysRequest,
    release: Release,
    supported: impl Fn(&MediaBuy) -> Vec<Action>,
) -> Result<GetMediaBuysResponse, AdcpError> {
    let statuses = match request.status_filter.as_deref() {
        Some(StatusFilter::MediaBuyStatus(status)) => Some(std::slice::from_ref(status)),
        Some(StatusFilter::List(statuses)) => Some(&statuses[..]),
        _ => None,
    };
    let found = select(
        records,
        request.media_buy_ids.as_deref(),
        statuses,
        request.pagination.as_deref(),
    )
    .await?;
    let reports = found
        .buys
        .iter()
        .map(|buy| buy.report(request, release, &supported(buy)))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(adcp!(GetMediaBuysResponse {
        media_buys: reports,
        pagination: found.pagination,
        errors?: found.missing,
    }))
}

impl Update {
    /// The answer to `update_media_buy`, once the buy is saved.
    pub fn updated(&self, supported: &[Action]) -> tasks::update_media_buy::Success {
        let buy = &self.buy;
        adcp!(tasks::update_media_buy::Success {
            media_buy_id: &buy.id,
            media_buy_status: buy.status(),
            revision: buy.life.revision(),
            valid_actions: buy.actions(supported).valid(),
            available_actions?: buy.available_actions(supported),
            affected_packages: self.affected().cloned(),
            total_budget: buy.total_budget(),
            currency: &buy.currency,
            name?: buy.name.clone(),
            daily_budget_cap?: buy.daily_budget_cap,
        })
    }

    /// The answer to `control_media_buy`, once the buy is saved.
    pub fn controlled(&self, supported: &[Action]) -> tasks::control_media_buy::Applied {
        adcp!(tasks::control_media_buy::Applied {
            media_buy_id: &self.buy.id,
            media_buy_status: self.buy.status(),
            revision: self.buy.life.revision(),
            affected_package_ids: self.affected().map(|package| package.package_id.clone()),
            available_actions: self.buy.actions(supported).controls(),
        })
    }
}

impl MediaBuy {
    /// The answer to `create_media_buy`, once the buy is saved.
    pub fn created(self, supported: &[Action]) -> tasks::create_media_buy::Success {
        adcp!(tasks::create_media_buy::Success {
            media_buy_id: &self.id,
            media_buy_status: self.status(),
            revision: self.life.revision(),
            valid_actions: self.actions(supported).valid(),
            available_actions?: self.available_actions(supported),
            total_budget: self.total_budget(),
            packages: self.lines.into_iter().map(|line| line.package),
            confirmed_at: self.confirmed_at,
            currency: self.currency,
            name?: self.name,
            daily_budget_cap?: self.daily_budget_cap,
            pacing?: self.pacing,
        })
    }

    /// The answer to `buy_products` or `accept_proposal`, once the buy is saved.
    ///
    /// # Errors
    ///
    /// An internal error, if the buy has no accepted proposal.
    pub fn committed(
        &self,
        supported: &[Action],
    ) -> Result<tasks::buy_products::Committed, AdcpError> {
        let Some(proposal) = &self.accepted_proposal else {
            return Err(AdcpError::internal("the buy has no accepted proposal"));
        };
        // The proposal's purchases are the live packages, in order.
        let purchases = proposal.commercial_terms.purchases.iter();
        let purchases = purchases.zip(self.live_lines()).zip(0_u64..);
        let bindings = purchases.map(|((purchase, line), purchase_index)| {
            adcp!(tasks::buy_products::PurchaseBinding {
                purchase_index,
                product_id: &purchase.product_id,
                package_id: &line.package.package_id
            })
        });
        Ok(adcp!(tasks::buy_products::Committed {
            media_buy_id: &self.id,
            media_buy_status: self.status(),
            revision: self.life.revision(),
            confirmed_at: self.confirmed_at.clone(),
            purchase_bindings: bindings,
            accepted_proposal: proposal.clone(),
            available_actions: self.actions(supported).controls(),
            name?: self.name.clone(),
        }))
    }

    fn report(
        &self,
        request: &GetMediaBuysRequest,
        release: Release,
        supported: &[Action],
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
            valid_actions: self.actions(supported).valid(),
            available_actions?: self.available_actions(supported),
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
                .with_available_actions(
                    self.actions(supported)
                        .controls()
                        .into_iter()
                        .map(Into::into),
                )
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
