//! A buyer's plan, what has been checked against it, and the rules that a purchase must meet.

use adcp_a2a_runtime::chrono::Utc;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use serde::{Deserialize, Serialize};

use super::store::Record;

/// What [`Plan::judge`] evaluates. Buyers are told, so they know that other terms aren't enforced.
pub(crate) const CATEGORIES: [&str; 4] = ["budget", "flight", "seller", "human_review"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) terms: SyncPlansRequestPlan,
    pub(crate) version: i64,
    pub(crate) checks: Vec<Check>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) id: String,
    pub(crate) at: Timestamp,
    pub(crate) purchase_type: PurchaseType,
    pub(crate) amount: f64,
    /// The signed approval, unless the purchase was denied.
    pub(crate) token: Option<String>,
    pub(crate) outcome: Option<OutcomeType>,
}

impl Record for Plan {
    const KIND: &str = "plan";
}

impl Check {
    pub(crate) fn committed(&self) -> f64 {
        match self.outcome {
            Some(OutcomeType::Completed) => self.amount,
            _ => 0.0,
        }
    }
}

impl Plan {
    pub(crate) fn committed(&self) -> f64 {
        self.checks.iter().map(Check::committed).sum()
    }

    /// An approval holds its amount until it is reported as failed, so two can't share one budget.
    pub(crate) fn available(&self) -> f64 {
        let approved = self.checks.iter().filter(|check| check.token.is_some());
        let held = approved.filter(|check| check.outcome != Some(OutcomeType::Failed));
        self.terms.budget.total - held.map(|check| check.amount).sum::<f64>()
    }

    /// The reasons to deny a purchase. Add your own policies here.
    pub(crate) fn judge(
        &self,
        seller: &str,
        amount: f64,
        currency: &str,
    ) -> Vec<CheckGovernanceResponseFinding> {
        let (terms, mut faults) = (&self.terms, Vec::new());
        if currency != terms.budget.currency || amount > self.available() {
            let left = format!("{:.2} {}", self.available(), terms.budget.currency);
            faults.push(("budget", format!("The plan has {left} left.")));
        }
        if terms.flight.end.to_utc() <= Utc::now() {
            faults.push(("flight", "The plan has ended.".to_owned()));
        }
        if let Nullable::Value(sellers) = &terms.approved_sellers
            && !sellers.iter().any(|approved| approved == seller)
        {
            faults.push(("seller", "The plan doesn't name this seller.".to_owned()));
        }
        if terms.human_review_required == Some(true) {
            faults.push(("human_review", "A person must decide.".to_owned()));
        }
        let finding = |(category_id, explanation): (&str, String)| {
            adcp!(CheckGovernanceResponseFinding {
                category_id,
                explanation,
                severity: "critical"
            })
        };
        faults.into_iter().map(finding).collect()
    }
}
