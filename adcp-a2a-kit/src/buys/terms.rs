//! A package may ask only for the formats and the terms that its product offers.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{MeasurementTerms, PackageRequest, Product};

use super::selectors;
use crate::refusals::refusal;

/// The lowest discrepancy between two counts that a product without terms of its own accepts.
const USUAL_VARIANCE_PERCENT: f64 = 10.0;

pub(super) fn check(
    product: &Product,
    request: &PackageRequest,
    place: &str,
) -> Result<(), AdcpError> {
    selectors::check(product, request, place)?;
    if let Some(terms) = &request.measurement_terms {
        check_measurement(product, terms, place)?;
    }
    let promised = product.performance_standards.as_deref().unwrap_or_default();
    if request
        .performance_standards
        .iter()
        .flatten()
        .all(|it| promised.contains(it))
    {
        return Ok(());
    }
    let field = format!("{place}performance_standards");
    let message = "only the product's own performance standards can be promised";
    Err(refusal(ErrorCode::TermsRejected, field, message))
}

/// Accepts terms that are no harder on the seller than the product's own.
fn check_measurement(
    product: &Product,
    wanted: &MeasurementTerms,
    place: &str,
) -> Result<(), AdcpError> {
    let rejected = |member, message: String| {
        Err(refusal(
            ErrorCode::TermsRejected,
            format!("{place}measurement_terms.{member}"),
            message,
        ))
    };
    let offered = product.measurement_terms.as_deref();
    if let Some(wanted) = &wanted.billing_measurement {
        let offered = offered.and_then(|terms| terms.billing_measurement.as_deref());
        let least = offered
            .and_then(|terms| terms.max_variance_percent)
            .unwrap_or(USUAL_VARIANCE_PERCENT);
        if wanted
            .max_variance_percent
            .is_some_and(|variance| variance < least)
        {
            return rejected(
                "billing_measurement.max_variance_percent",
                format!("the lowest variance accepted is {least}%"),
            );
        }
        let own = offered.and_then(|terms| terms.measurement_window.as_deref());
        let reported = &product.reporting_capabilities.measurement_windows;
        let can_bill_on = |window: &str| match own {
            Some(own) => own == window,
            None => reported.iter().flatten().any(|it| it.window_id == window),
        };
        if !wanted.measurement_window.as_deref().is_none_or(can_bill_on) {
            return rejected(
                "billing_measurement.measurement_window",
                "the product isn't billed on this window".to_owned(),
            );
        }
    }
    let offered = offered.and_then(|terms| terms.makegood_policy.as_deref());
    if let (Some(wanted), Some(offered)) = (&wanted.makegood_policy, offered)
        && !wanted
            .available_remedies
            .iter()
            .all(|remedy| offered.available_remedies.contains(remedy))
    {
        return rejected(
            "makegood_policy",
            "choose among the product's own remedies".to_owned(),
        );
    }
    Ok(())
}
