//! `refine_proposals`: revising, and finalizing into holds.

use std::collections::HashSet;

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::{
    CapabilitiesMediaBuyProposalRefinement, Payload, ProposalRefinement, RefineProposalsRequest,
    RefineProposalsResponse,
};
use serde_json::{Value, json};

use super::constraints::{check_supported, judge};
use super::desk::{Desk, TOO_MANY_HOLDS, products_of};
use super::record::{Plan, StoredProposal};
use crate::json::typed;
use crate::refusals::invalid;

/// The seller's answer to one refinement. The default offers nothing.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Revision {
    /// The terms on offer, best first. Repeats, and more than the buyer asked for, are dropped.
    pub plans: Vec<Plan>,
    /// Whether they do all that the buyer's free-text `ask` says.
    pub follows_ask: bool,
    /// The media buy's current revision, if the proposal being refined has a `media_buy_id`.
    pub base_revision: Option<u64>,
}

impl Desk<'_> {
    /// Answers `refine_proposals`. `supported` is what the seller's capabilities declare.
    ///
    /// `revise` gives new terms for each proposal being refined. The desk checks them against the
    /// buyer's constraints, so terms that miss one are reported as `partial`, and never as
    /// `revised`.
    ///
    /// # Errors
    ///
    /// The error that AdCP names, if a source can't take the step or a dimension isn't supported.
    pub async fn refine<F: Future<Output = Result<Revision, AdcpError>>>(
        &self,
        request: &RefineProposalsRequest,
        supported: &CapabilitiesMediaBuyProposalRefinement,
        revise: impl Fn(StoredProposal, ProposalRefinement) -> F,
    ) -> Result<RefineProposalsResponse, AdcpError> {
        let asked: Vec<_> = request.refinements.iter().map(Payload::to_json).collect();
        let finalizes = asked.iter().any(|it| it["action"] == "finalize");
        if finalizes {
            self.shelf.lock().await?;
        }
        let (mut sources, mut seen) = (Vec::new(), HashSet::new());
        for (index, refinement) in asked.iter().enumerate() {
            let place = format!("refinements[{index}].");
            let (id, field) = (
                crate::json::text(&refinement["proposal_id"]),
                format!("{place}proposal_id"),
            );
            if !seen.insert(id) {
                return Err(invalid(
                    field,
                    "an earlier refinement has the same proposal",
                ));
            }
            if finalizes && refinement["action"] != "finalize" {
                return Err(invalid(
                    format!("{place}action"),
                    "finalize can't be mixed with revise",
                ));
            }
            check_supported(refinement, &supported.to_json(), &place)?;
            let source = if finalizes {
                self.unheld_draft(id, &field).await?
            } else {
                self.find(id, &field).await?
            };
            if refinement["change_kind"] == "cancellation" && source.proposal.media_buy_id.is_none()
            {
                return Err(invalid(
                    format!("{place}change_kind"),
                    "only an accepted proposal can be canceled",
                ));
            }
            sources.push(source);
        }
        if finalizes {
            return self.finalize(sources).await;
        }

        let (mut results, mut made, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for ((source, refinement), json) in
            sources.into_iter().zip(&request.refinements).zip(&asked)
        {
            let revision = revise(source.clone(), refinement.clone()).await?;
            let (result, drafts) = self.revised(&source, json, revision)?;
            results.push(result);
            for draft in drafts {
                bodies.push(self.shelf.encode(&draft)?);
                made.push(draft);
            }
        }
        for (draft, body) in made.iter().zip(&bodies) {
            self.shelf.write(draft, body).await?;
        }
        self.shelf.forget_oldest(self.now).await?;
        typed(json!({"results": results, "products": products_of(&made)?}))
    }

    fn revised(
        &self,
        source: &StoredProposal,
        refinement: &Value,
        revision: Revision,
    ) -> Result<(Value, Vec<StoredProposal>), AdcpError> {
        let count = refinement["alternatives"]["count"].as_u64().unwrap_or(1);
        let (mut drafts, mut digests) = (Vec::new(), HashSet::new());
        for plan in revision.plans {
            let draft = source.revised(plan, revision.base_revision, self.now)?;
            if (drafts.len() as u64) < count && digests.insert(draft.proposal.terms_digest.clone())
            {
                drafts.push(draft);
            }
        }
        let terms: Vec<_> = drafts
            .iter()
            .map(|it| it.proposal.commercial_terms.to_json())
            .collect();
        let mut result = judge(refinement, &terms, revision.follows_ask);
        result["source_proposal_id"] = source.id().into();
        if !drafts.is_empty() {
            result["proposals"] = drafts.iter().map(|it| it.proposal.to_json()).collect();
        }
        Ok((result, drafts))
    }

    /// Makes every hold, or none.
    async fn finalize(
        &self,
        drafts: Vec<StoredProposal>,
    ) -> Result<RefineProposalsResponse, AdcpError> {
        let (room, until) = self.room_for_holds().await?;
        let (mut results, mut holds, is_refused) = (Vec::new(), Vec::new(), drafts.len() > room);
        for (index, mut draft) in drafts.into_iter().enumerate() {
            if is_refused {
                let code = if index < room {
                    "batch_aborted"
                } else {
                    "hold_unavailable"
                };
                results.push(json!({"source_proposal_id": draft.id(), "outcome": "unable", "reason_code": code, "reason": TOO_MANY_HOLDS}));
                continue;
            }
            let mut hold = draft.fork();
            hold.commit(until);
            draft.hold_id = Some(hold.id().to_owned());
            self.shelf.put(&draft).await?;
            self.shelf.put(&hold).await?;
            results.push(json!({"source_proposal_id": draft.id(), "outcome": "finalized", "proposal": hold.proposal}));
            holds.push(hold);
        }
        typed(json!({"results": results, "products": products_of(&holds)?}))
    }
}
