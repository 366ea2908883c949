//! Requesting, declining and accepting, and what all steps share.

use std::collections::BTreeMap;

use adcp_a2a_runtime::media_buy::canonical_product;
use adcp_a2a_runtime::types::{
    AcceptProposalRequest, CanonicalProduct, DeclineProposalsRequest, DeclineProposalsResponse,
    MediaBuyId, OpportunityContext, ProposalStatus, RequestProposalsRequest,
    RequestProposalsResponse,
};
use adcp_a2a_runtime::{AdcpError, Context, ErrorCode, ResolvedAccount};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::json;

use super::record::{Plan, StoredProposal};
use super::shelf::Shelf;
use crate::json::typed;
use crate::refusals::{invalid, refusal};

/// More would let one buyer sit on the inventory.
const MOST_HOLDS: usize = 100;

/// One caller's proposals, in the transaction of one call.
///
/// Use it in `transactional` skills: an error then undoes its step, together with the seller's own.
#[derive(Debug)]
pub struct Desk<'a> {
    pub(super) shelf: Shelf<'a>,
    pub(super) now: DateTime<Utc>,
    account_id: Option<&'a str>,
    hold_time: TimeDelta,
}

impl<'a> Desk<'a> {
    /// The desk of this call's caller. A proposal that is made under one account is unknown under
    /// the caller's other accounts.
    pub fn of<A>(cx: &'a Context<A>) -> Self {
        Self {
            shelf: Shelf::new(cx.transaction(), cx.caller().principal()),
            now: Utc::now(),
            account_id: cx.account().map(ResolvedAccount::id),
            hold_time: TimeDelta::days(1),
        }
    }

    /// Makes each of the caller's proposals known under all of its accounts.
    #[must_use]
    pub fn across_accounts(mut self) -> Self {
        self.account_id = None;
        self
    }

    /// How long a finalized proposal holds its inventory: by default a day, and at most a year.
    #[must_use]
    pub fn with_hold_time(mut self, time: TimeDelta) -> Self {
        self.hold_time = time.clamp(TimeDelta::zero(), TimeDelta::days(365));
        self
    }

    /// Answers `request_proposals` with a draft of each plan, or rejects the brief if there is none.
    ///
    /// # Errors
    ///
    /// The plans are too large to store.
    pub async fn propose(
        &self,
        request: &RequestProposalsRequest,
        plans: Vec<Plan>,
    ) -> Result<RequestProposalsResponse, AdcpError> {
        if plans.is_empty() {
            return typed(
                json!({"outcome": "rejected", "reason": "No inventory suits this request."}),
            );
        }
        let drafts = self.draft(plans, request.opportunity.as_deref()).await?;
        let proposals: Vec<_> = drafts.iter().map(|it| &it.proposal).collect();
        typed(
            json!({"outcome": "proposed", "proposals": proposals, "products": products_of(&drafts)?}),
        )
    }

    /// Answers `decline_proposals`. Declining a hold frees it.
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST`, if a proposal isn't of the request's `opportunity`.
    pub async fn decline(
        &self,
        request: &DeclineProposalsRequest,
    ) -> Result<DeclineProposalsResponse, AdcpError> {
        self.shelf.lock().await?;
        let mut results = Vec::new();
        for decline in &request.declines {
            let id = decline.proposal_id.as_str();
            let unable = |reason| json!({"proposal_id": id, "outcome": "unable", "reason": reason});
            results.push(match self.shelf.get(id).await? {
                None => unable("There is no such proposal."),
                Some(record) if record.is(ProposalStatus::Accepted) => {
                    unable("The proposal has been accepted.")
                }
                Some(mut record) => {
                    check_opportunity(&record, request.opportunity.as_deref())?;
                    record.is_declined = true;
                    self.shelf.put(&record).await?;
                    json!({"proposal_id": id, "outcome": "declined"})
                }
            });
        }
        typed(json!({"results": results}))
    }

    /// Accepts a committed proposal, which succeeds once, also across replicas. The seller then
    /// makes the buy `new_buy` from its terms, or amends the one that its `media_buy_id` names.
    ///
    /// # Errors
    ///
    /// The error that AdCP names, if the proposal can't be accepted or the request differs from it.
    pub async fn accept(
        &self,
        request: &AcceptProposalRequest,
        new_buy: &MediaBuyId,
    ) -> Result<StoredProposal, AdcpError> {
        let mut record = self
            .committed(request.proposal_id.as_str(), request.opportunity.as_deref())
            .await?;
        let (proposal, total) = (&record.proposal, request.total_budget.as_ref());
        if request.proposal_terms_digest != proposal.terms_digest {
            return Err(invalid(
                "proposal_terms_digest",
                "this is not the digest of the proposal's terms",
            ));
        }
        let agreed = proposal.commercial_terms.total_budget.as_ref();
        if total.zip(agreed).is_some_and(|(it, agreed)| {
            (it.amount, &it.currency) != (agreed.amount, &agreed.currency)
        }) {
            return Err(not_agreed("total_budget"));
        }
        record.accept(
            request.io_acceptance.as_ref().map(|it| &*it.io_id),
            new_buy,
            self.now,
        )?;
        self.shelf.put(&record).await?;
        Ok(record)
    }

    /// Ends a proposal's hold now, as its seller may in a sandbox.
    ///
    /// # Errors
    ///
    /// The proposal is unknown, or has no hold.
    pub async fn expire(&self, id: &str) -> Result<(), AdcpError> {
        let mut record = self.committed(id, None).await?;
        record.proposal.expires_at = Some(self.now.into());
        self.shelf.put(&record).await
    }

    pub(super) async fn draft(
        &self,
        plans: Vec<Plan>,
        opportunity: Option<&OpportunityContext>,
    ) -> Result<Vec<StoredProposal>, AdcpError> {
        let mut drafts = Vec::new();
        for plan in plans {
            let mut draft = StoredProposal::draft(plan, self.account_id, self.now)?;
            draft.proposal.opportunity_id = opportunity.map(|it| it.opportunity_id.clone());
            self.shelf.put(&draft).await?;
            drafts.push(draft);
        }
        self.shelf.forget_oldest(self.now).await?;
        Ok(drafts)
    }

    /// A proposal of which something can still come.
    pub(super) async fn find(&self, id: &str, field: &str) -> Result<StoredProposal, AdcpError> {
        let is_in_reach = |it: &StoredProposal| {
            it.account_id
                .as_deref()
                .zip(self.account_id)
                .is_none_or(|(own, named)| own == named)
        };
        let record = self.shelf.get(id).await?.filter(is_in_reach);
        let record = record.ok_or_else(|| {
            refusal(
                ErrorCode::ProposalNotFound,
                field,
                "there is no such proposal",
            )
        })?;
        record.check_alive(field, self.now).map(|()| record)
    }

    pub(super) async fn committed(
        &self,
        id: &str,
        opportunity: Option<&OpportunityContext>,
    ) -> Result<StoredProposal, AdcpError> {
        self.shelf.lock().await?;
        let record = self.find(id, "proposal_id").await?;
        record.check_committed()?;
        check_opportunity(&record, opportunity).map(|()| record)
    }

    /// A draft that can be finalized: it has no hold yet, or its hold has lapsed or been declined.
    pub(super) async fn unheld_draft(
        &self,
        id: &str,
        field: &str,
    ) -> Result<StoredProposal, AdcpError> {
        let record = self.find(id, field).await?;
        let hold = match &record.hold_id {
            Some(id) => self.shelf.get(id).await?,
            None => None,
        };
        if !record.is(ProposalStatus::Draft)
            || hold.is_some_and(|it| it.check_alive(field, self.now).is_ok())
        {
            return Err(refusal(
                ErrorCode::InvalidState,
                field,
                "the proposal has been finalized already",
            ));
        }
        Ok(record)
    }

    /// How many more holds the caller may take, and when they would end.
    pub(super) async fn room_for_holds(&self) -> Result<(usize, DateTime<Utc>), AdcpError> {
        let held = self.shelf.count_holds(self.now).await?;
        Ok((MOST_HOLDS.saturating_sub(held), self.now + self.hold_time))
    }
}

pub(super) const TOO_MANY_HOLDS: &str =
    "The caller holds too many proposals; accept or decline some.";

pub(super) fn not_agreed(field: &str) -> AdcpError {
    refusal(
        ErrorCode::TermsRejected,
        field,
        format!("the proposal has another {field}"),
    )
}

fn check_opportunity(
    record: &StoredProposal,
    named: Option<&OpportunityContext>,
) -> Result<(), AdcpError> {
    if named.is_none_or(|it| Some(&it.opportunity_id) == record.proposal.opportunity_id.as_ref()) {
        return Ok(());
    }
    Err(invalid(
        "opportunity.opportunity_id",
        "the proposal is not of this opportunity",
    ))
}

/// Each product of these proposals, once.
pub(super) fn products_of(records: &[StoredProposal]) -> Result<Vec<CanonicalProduct>, AdcpError> {
    let products = records.iter().flat_map(|it| &it.products);
    let distinct: BTreeMap<_, _> = products.map(|it| (&it.product_id, it)).collect();
    distinct.into_values().map(canonical_product).collect()
}
