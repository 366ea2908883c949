//! What a revision asks for, and whether the seller's terms meet it.

use adcp_a2a_runtime::{AdcpError, ErrorCode};
use chrono::DateTime;
use serde_json::{Map, Value, json};

use crate::json::{into_map, items, members, text};
use crate::refusals::{invalid, refusal};

/// Refuses a refinement that uses a dimension which the seller hasn't declared.
pub(super) fn check_supported(
    refinement: &Value,
    supported: &Value,
    place: &str,
) -> Result<(), AdcpError> {
    let dimensions = &supported["supported_dimensions"];
    let constraints = members(&refinement["constraints"]).map(|(name, _)| ("constraints.", name));
    let others = ["product_changes", "alternatives", "criteria"]
        .into_iter()
        .filter(|name| !refinement[name].is_null());
    for (holder, name) in constraints.chain(others.map(|name| ("", name))) {
        if !items(dimensions).any(|it| it == name) {
            let details =
                json!({"unsupported_dimension": name, "supported_dimensions": dimensions});
            let message = format!("this seller can't revise by {name}");
            return Err(refusal(
                ErrorCode::UnsupportedFeature,
                format!("{place}{holder}{name}"),
                message,
            )
            .with_details(into_map(details)));
        }
    }
    if let Some(most) = supported["max_alternatives"].as_u64()
        && refinement["alternatives"]["count"].as_u64() > Some(most)
    {
        let message = format!("this seller makes at most {most} alternatives");
        return Err(refusal(
            ErrorCode::ValidationError,
            format!("{place}alternatives.count"),
            message,
        ));
    }
    let budget = &refinement["constraints"]["total_budget"];
    if budget["max"].is_number() && budget["min"].as_f64() > budget["max"].as_f64() {
        return Err(invalid(
            format!("{place}constraints.total_budget.min"),
            "min is above max",
        ));
    }
    Ok(())
}

/// The result of a revision, without its proposals. `drafts` are their terms.
pub(super) fn judge(refinement: &Value, drafts: &[Value], follows_ask: bool) -> Value {
    // Where there is no draft, nothing that was asked for is met.
    let fails = |is_met: &dyn Fn(&Value) -> bool| drafts.is_empty() || !drafts.iter().all(is_met);
    let constraints = members(&refinement["constraints"])
        .filter(|(name, bounds)| fails(&|terms| meets(terms, name, bounds)));
    let constraints: Vec<_> = constraints.map(|(name, _)| name).collect();
    let changes = members(&refinement["product_changes"]).filter(|(id, change)| {
        fails(&|terms| {
            items(&terms["purchases"]).any(|it| it["product_id"] == *id) == (*change == "include")
        })
    });
    let changes: Map<_, _> = changes
        .map(|(id, change)| (id.to_owned(), change.clone()))
        .collect();

    let (code, reason) = if !constraints.is_empty() || !changes.is_empty() {
        (
            "constraint_unsatisfiable",
            "The seller can't meet every constraint.",
        )
    } else if drafts.is_empty() {
        ("commercially_declined", "The seller offers no such terms.")
    } else if refinement["alternatives"]["count"].as_u64() > Some(drafts.len() as u64) {
        (
            "alternatives_unavailable",
            "The seller has no more distinct alternatives.",
        )
    } else if refinement["ask"].is_string() && !follows_ask {
        ("uninterpreted", "The terms don't follow the ask.")
    } else {
        return json!({"outcome": "revised"});
    };
    let outcome = if drafts.is_empty() {
        "unable"
    } else {
        "partial"
    };
    let mut result = json!({"outcome": outcome, "reason_code": code, "reason": reason});
    if !constraints.is_empty() {
        result["unsatisfied_constraints"] = constraints.into();
    }
    if !changes.is_empty() {
        result["unsatisfied_product_changes"] = changes.into();
    }
    result
}

fn meets(terms: &Value, constraint: &str, bounds: &Value) -> bool {
    let is_within = |amount: Option<f64>| {
        amount.is_some_and(|it| {
            bounds["min"].as_f64().is_none_or(|min| it >= min)
                && bounds["max"].as_f64().is_none_or(|max| it <= max)
        })
    };
    let time = |value: &Value| DateTime::parse_from_rfc3339(text(value)).ok();
    let mut purchases = items(&terms["purchases"]);
    match constraint {
        "total_budget" => {
            terms["total_budget"]["currency"] == bounds["currency"]
                && is_within(terms["total_budget"]["amount"].as_f64())
        }
        "cpm" => purchases.all(|purchase| {
            let price = &purchase["pricing"];
            matches!(text(&price["pricing_model"]), "cpm" | "vcpm")
                && price["currency"] == bounds["currency"]
                && is_within(price["fixed_price"].as_f64())
        }),
        "impressions" => is_within(purchases.map(|it| it["impressions"].as_f64()).sum()),
        // "asap" is no time, and so meets no bound.
        "flight" => {
            time(&bounds["start_no_later_than"])
                .is_none_or(|bound| time(&terms["start_time"]).is_some_and(|it| it <= bound))
                && time(&bounds["end_no_earlier_than"]) <= time(&terms["end_time"])
        }
        _ => false,
    }
}
