//! One proposal, and the steps that it may take.

use adcp_a2a_runtime::media_buy::terms_digest;
use adcp_a2a_runtime::types::{
    CanonicalProposal, CanonicalProposalProposalKind, CommercialTerms, InsertionOrder, MediaBuyId,
    Product, ProposalStatus,
};
use adcp_a2a_runtime::{AdcpError, ErrorCode};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::refusals::refusal;

const DRAFT_TIME: TimeDelta = TimeDelta::days(7);

/// Terms that the seller is willing to offer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// What the buyer sees it called.
    pub name: String,
    /// What would be bought.
    pub terms: CommercialTerms,
    /// The products of its purchases. They are kept with it, so a hold outlasts a new catalog.
    pub products: Vec<Product>,
    /// Whether accepting it takes a signed insertion order.
    pub needs_signature: bool,
}

impl Plan {
    /// A plan that needs no signature.
    pub fn new(name: impl Into<String>, terms: CommercialTerms, products: Vec<Product>) -> Self {
        Self {
            name: name.into(),
            terms,
            products,
            needs_signature: false,
        }
    }
}

/// A proposal as the desk keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredProposal {
    /// What the buyer was shown.
    pub proposal: CanonicalProposal,
    /// The products of its purchases, as they were when it was made.
    pub products: Vec<Product>,
    pub(super) account_id: Option<String>,
    needs_signature: bool,
    pub(super) is_declined: bool,
    /// The committed proposal that this draft has become.
    pub(super) hold_id: Option<String>,
    /// Whether it was finalized through `get_products`, which shows shares and no total or dates.
    pub(super) is_scalable: bool,
}

/// Ids grow with time, so the oldest drafts are found by their ids.
fn new_id() -> String {
    format!("prop_{}", Uuid::now_v7().simple())
}

impl StoredProposal {
    pub(super) fn draft(
        plan: Plan,
        account_id: Option<&str>,
        now: DateTime<Utc>,
    ) -> Result<Self, AdcpError> {
        let (kind, digest) = (
            CanonicalProposalProposalKind::NewMediaBuy,
            terms_digest(&plan.terms)?,
        );
        let mut proposal = CanonicalProposal::new(
            new_id(),
            kind,
            ProposalStatus::Draft,
            plan.name,
            plan.terms,
            digest,
        );
        proposal.expires_at = Some((now + DRAFT_TIME).into());
        Ok(Self {
            proposal,
            products: plan.products,
            account_id: account_id.map(str::to_owned),
            needs_signature: plan.needs_signature,
            is_declined: false,
            hold_id: None,
            is_scalable: false,
        })
    }

    /// A draft that follows from this proposal. That of an accepted one amends its media buy.
    pub(super) fn revised(
        &self,
        plan: Plan,
        base_revision: Option<u64>,
        now: DateTime<Utc>,
    ) -> Result<Self, AdcpError> {
        let mut next = Self::draft(plan, self.account_id.as_deref(), now)?;
        let (old, new) = (&self.proposal, &mut next.proposal);
        new.parent_proposal_id = Some(old.proposal_id.clone());
        new.opportunity_id.clone_from(&old.opportunity_id);
        if old.media_buy_id.is_some() {
            let missing = || AdcpError::internal("an amendment needs its media buy's revision");
            new.base_media_buy_revision = Some(base_revision.ok_or_else(missing)?);
            new.media_buy_id.clone_from(&old.media_buy_id);
            new.proposal_kind = match new.commercial_terms.cancellation_terms {
                Some(_) => CanonicalProposalProposalKind::MediaBuyCancellation,
                None => CanonicalProposalProposalKind::MediaBuyUpdate,
            };
        }
        Ok(next)
    }

    pub(super) fn id(&self) -> &str {
        self.proposal.proposal_id.as_str()
    }

    pub(super) fn is(&self, status: ProposalStatus) -> bool {
        self.proposal.proposal_status == status
    }

    /// The same terms under an id of their own, as a child of this proposal.
    pub(super) fn fork(&self) -> Self {
        let mut next = self.clone();
        next.proposal.parent_proposal_id = Some(std::mem::replace(
            &mut next.proposal.proposal_id,
            new_id().into(),
        ));
        next.hold_id = None;
        next
    }

    pub(super) fn commit(&mut self, until: DateTime<Utc>) {
        let order = InsertionOrder::new(format!("io_{}", self.id()), self.needs_signature);
        self.proposal.insertion_order = Some(Box::new(order));
        self.proposal.proposal_status = ProposalStatus::Committed;
        self.proposal.expires_at = Some(until.into());
    }

    /// Whether anything can still come of it. An accepted proposal can be amended at any time.
    pub(super) fn check_alive(&self, field: &str, now: DateTime<Utc>) -> Result<(), AdcpError> {
        if self.is_declined {
            return Err(refusal(
                ErrorCode::InvalidState,
                field,
                "the proposal was declined",
            ));
        }
        if !self.is(ProposalStatus::Accepted)
            && self
                .proposal
                .expires_at
                .as_ref()
                .is_some_and(|it| it.to_utc() <= now)
        {
            let error = refusal(
                ErrorCode::ProposalExpired,
                field,
                "the proposal has expired",
            );
            return Err(error.with_suggestion("request and finalize a new one"));
        }
        Ok(())
    }

    pub(super) fn check_committed(&self) -> Result<(), AdcpError> {
        const FIELD: &str = "proposal_id";
        match self.proposal.proposal_status {
            ProposalStatus::Committed => Ok(()),
            ProposalStatus::Draft => Err(refusal(
                ErrorCode::ProposalNotCommitted,
                FIELD,
                "the proposal is a draft; finalize it first",
            )),
            _ => Err(refusal(
                ErrorCode::InvalidState,
                FIELD,
                "the proposal has been accepted already",
            )),
        }
    }

    /// `signed` is the id of the insertion order that the buyer has signed.
    pub(super) fn accept(
        &mut self,
        signed: Option<&str>,
        new_buy: &MediaBuyId,
        now: DateTime<Utc>,
    ) -> Result<(), AdcpError> {
        if let Some(order) = &self.proposal.insertion_order
            && order.requires_signature
            && signed != Some(&order.io_id)
        {
            let message = format!("the insertion order {} must be signed", order.io_id);
            return Err(refusal(ErrorCode::IoRequired, "io_acceptance", message));
        }
        self.proposal.proposal_status = ProposalStatus::Accepted;
        self.proposal.accepted_at = Some(now.into());
        self.proposal
            .media_buy_id
            .get_or_insert_with(|| new_buy.clone());
        Ok(())
    }

    /// Until when it must not be forgotten, in milliseconds.
    pub(super) fn kept_until(&self) -> i64 {
        match &self.proposal.expires_at {
            _ if self.is(ProposalStatus::Accepted) => i64::MAX,
            Some(expiry) if self.is(ProposalStatus::Committed) && !self.is_declined => {
                expiry.to_utc().timestamp_millis()
            }
            _ => 0,
        }
    }
}
