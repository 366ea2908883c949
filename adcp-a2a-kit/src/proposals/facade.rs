//! The same proposals through `get_products` and `create_media_buy`, which show a proposal as
//! shares of a budget, and finalize it under the id that it has.

use adcp_a2a_runtime::media_buy::terms_digest;
use adcp_a2a_runtime::types::{
    CommercialTerms, CommercialTermsTotalBudget, CreateMediaBuyRequest, GetProductsRequest,
    GetProductsResponse, MediaBuyId, Payload, Proposal, ProposalStatus, StartTiming,
};
use adcp_a2a_runtime::{AdcpError, ErrorCode};
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::desk::{Desk, TOO_MANY_HOLDS, not_agreed};
use super::record::{Plan, StoredProposal};
use crate::json::{text, typed};
use crate::money;
use crate::refusals::{check_at_most, invalid, refusal};

/// As many as `refine_proposals` takes.
const MOST_PROPOSALS: usize = 25;

/// What became of the entries of a `refine` that were about proposals.
#[derive(Debug, Default)]
#[must_use = "add it to the response"]
pub struct Refinements {
    /// Each entry's place in the request, and its answer.
    applied: Vec<(usize, Value)>,
    other_entries: usize,
    shown: Vec<StoredProposal>,
}

impl Refinements {
    /// Whether the request had no entry about a proposal, so that there is nothing to add.
    pub fn is_empty(&self) -> bool {
        self.applied.is_empty()
    }

    /// Adds the proposals, and their entries of `refinement_applied`, to the catalog's answer.
    ///
    /// # Errors
    ///
    /// An internal error, if a proposal has no form in `get_products`.
    pub fn add_to(self, response: &mut GetProductsResponse) -> Result<(), AdcpError> {
        if self.applied.is_empty() {
            return Ok(());
        }
        let all = response.refinement_applied.get_or_insert_default();
        all.truncate(self.other_entries);
        for (index, applied) in self.applied {
            all.insert(index.min(all.len()), typed(applied)?);
        }
        show(&self.shown, response)
    }
}

impl Desk<'_> {
    /// Adds a draft of each plan to an answer of `get_products`.
    ///
    /// # Errors
    ///
    /// The plans are too large to store.
    pub async fn add_drafts(
        &self,
        plans: Vec<Plan>,
        response: &mut GetProductsResponse,
    ) -> Result<(), AdcpError> {
        if plans.is_empty() {
            return Ok(());
        }
        show(&self.draft(plans, None).await?, response)
    }

    /// Carries out the entries of `refine` that are about proposals. In the request, it replaces
    /// them with entries that include the proposals' products, for the catalog to answer.
    ///
    /// An `ask` changes no terms here, and is answered as `unable`.
    ///
    /// # Errors
    ///
    /// The error that AdCP names, if a proposal can't take the step.
    pub async fn take_refinements(
        &self,
        request: &mut GetProductsRequest,
    ) -> Result<Refinements, AdcpError> {
        let Some(entries) = &mut request.refine else {
            return Ok(Refinements::default());
        };
        let all: Vec<_> = entries.iter().map(Payload::to_json).collect();
        entries.retain(|entry| entry.as_proposal().is_none());
        check_at_most(
            "refine",
            all.len() - entries.len(),
            MOST_PROPOSALS,
            "proposals",
        )?;
        let mut taken = Refinements {
            other_entries: entries.len(),
            ..Refinements::default()
        };
        if all.iter().any(|it| it["action"] == "finalize") {
            if let Some(index) = all.iter().position(|it| it["action"] != "finalize") {
                return Err(invalid(
                    format!("refine[{index}]"),
                    "finalize can't be mixed with other refinements",
                ));
            }
            self.shelf.lock().await?;
        }
        for (index, entry) in all
            .iter()
            .enumerate()
            .filter(|(_, it)| it["scope"] == "proposal")
        {
            let (id, field) = (
                text(&entry["proposal_id"]),
                format!("refine[{index}].proposal_id"),
            );
            let mut applied = json!({"scope": "proposal", "proposal_id": id, "status": "applied"});
            let record = match text(&entry["action"]) {
                "finalize" => self.finalize_in_place(id, &field).await?,
                _ => self.find(id, &field).await?,
            };
            if record.proposal.media_buy_id.is_some() {
                return Err(refusal(
                    ErrorCode::InvalidState,
                    field,
                    "the proposal has a media buy; use refine_proposals",
                ));
            }
            if entry["action"] != "omit" {
                if entry["ask"].is_string() && record.is(ProposalStatus::Draft) {
                    (applied["status"], applied["notes"]) = (
                        "unable".into(),
                        "The terms are unchanged; refine_proposals can revise them.".into(),
                    );
                }
                for product in &record.products {
                    entries.push(typed(
                        json!({"scope": "product", "product_id": product.product_id}),
                    )?);
                }
                taken.shown.push(record);
            }
            taken.applied.push((index, applied));
        }
        Ok(taken)
    }

    async fn finalize_in_place(&self, id: &str, field: &str) -> Result<StoredProposal, AdcpError> {
        let mut record = self.unheld_draft(id, field).await?;
        let (room, until) = self.room_for_holds().await?;
        if room == 0 {
            return Err(refusal(
                ErrorCode::ProductUnavailable,
                field,
                TOO_MANY_HOLDS,
            ));
        }
        record.commit(until);
        record.is_scalable = true;
        self.shelf.put(&record).await.map(|()| record)
    }

    /// Like [`accept`](Self::accept), for the `proposal_id` of a `create_media_buy`. A proposal that
    /// `get_products` finalized takes its total and its dates from the request.
    ///
    /// # Errors
    ///
    /// Those of `accept`.
    pub async fn execute(
        &self,
        request: &CreateMediaBuyRequest,
        new_buy: &MediaBuyId,
    ) -> Result<StoredProposal, AdcpError> {
        let id = request.proposal_id.as_ref().map_or("", |id| id.as_str());
        let mut record = self.committed(id, request.opportunity.as_deref()).await?;
        if record.proposal.media_buy_id.is_some() {
            return Err(invalid(
                "proposal_id",
                "the proposal amends a media buy; use accept_proposal",
            ));
        }
        let total = request
            .total_budget
            .as_ref()
            .ok_or_else(|| invalid("total_budget", "a proposal needs a total_budget"))?;
        let terms = &mut record.proposal.commercial_terms;
        if terms
            .total_budget
            .as_ref()
            .is_some_and(|it| it.currency != total.currency)
        {
            return Err(not_agreed("total_budget"));
        }
        if record.is_scalable {
            scale(
                terms,
                request,
                CommercialTermsTotalBudget::new(total.amount, &total.currency),
                self.now,
            );
            record.proposal.terms_digest = terms_digest(terms)?;
        }
        let differences = [
            (
                "total_budget",
                terms
                    .total_budget
                    .as_ref()
                    .is_some_and(|it| it.amount != total.amount),
            ),
            (
                "start_time",
                instant(&terms.start_time) != instant(&request.start_time),
            ),
            (
                "end_time",
                terms.end_time.to_utc() != request.end_time.to_utc(),
            ),
            (
                "pacing",
                terms
                    .pacing
                    .zip(request.pacing)
                    .is_some_and(|(agreed, it)| agreed != it),
            ),
        ];
        if let Some((field, _)) = differences.iter().find(|(_, differs)| *differs) {
            return Err(not_agreed(field));
        }
        record.accept(
            request.io_acceptance.as_ref().map(|it| &*it.io_id),
            new_buy,
            self.now,
        )?;
        self.shelf.put(&record).await.map(|()| record)
    }
}

fn instant(start: &StartTiming) -> Option<DateTime<Utc>> {
    match start {
        StartTiming::DateTime(time) => Some(time.to_utc()),
        _ => None,
    }
}

fn shares(terms: &CommercialTerms, total: f64, currency: &str) -> Vec<f64> {
    let budgets: Vec<_> = terms
        .purchases
        .iter()
        .map(|it| it.budget.unwrap_or_default())
        .collect();
    money::split(total, &budgets, currency)
}

fn scale(
    terms: &mut CommercialTerms,
    request: &CreateMediaBuyRequest,
    total: CommercialTermsTotalBudget,
    now: DateTime<Utc>,
) {
    let budgets = shares(terms, total.amount, &total.currency);
    for (purchase, budget) in terms.purchases.iter_mut().zip(budgets) {
        let growth = purchase
            .budget
            .replace(budget)
            .filter(|old| *old > 0.0)
            .map(|old| budget / old);
        purchase.impressions = purchase
            .impressions
            .zip(growth)
            .map(|(old, growth)| (old * growth).floor());
        purchase.start_time = Some(instant(&request.start_time).unwrap_or(now).into());
        purchase.end_time = Some(request.end_time.clone());
    }
    (terms.start_time, terms.end_time) = (request.start_time.clone(), request.end_time.clone());
    terms.total_budget = Some(Box::new(total));
}

fn show(records: &[StoredProposal], response: &mut GetProductsResponse) -> Result<(), AdcpError> {
    for StoredProposal { proposal, .. } in records {
        let terms = &proposal.commercial_terms;
        // Percentages have two decimals, as dollars do.
        let allocations = terms.purchases.iter().zip(shares(terms, 100.0, "USD")).map(|(it, share)| {
            json!({"product_id": it.product_id, "pricing_option_id": it.pricing_option_id, "allocation_percentage": share})
        });
        let guidance = terms
            .total_budget
            .as_ref()
            .map(|it| json!({"recommended": it.amount, "currency": it.currency}));
        let mut shown: Proposal = typed(json!({
            "proposal_id": proposal.proposal_id,
            "proposal_status": proposal.proposal_status,
            "name": proposal.name,
            "allocations": allocations.collect::<Value>(),
        }))?;
        shown.total_budget_guidance = guidance.map(typed).transpose()?;
        shown.expires_at.clone_from(&proposal.expires_at);
        shown.insertion_order.clone_from(&proposal.insertion_order);
        response.proposals.get_or_insert_default().push(shown);
    }
    Ok(())
}
