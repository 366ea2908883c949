//! A package may ask only for the formats and the terms that its product offers.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{MeasurementTerms, PackageRequest, Product};

use crate::refusals::refusal;

/// The lowest discrepancy between two counts that a product without terms of its own accepts.
const USUAL_VARIANCE_PERCENT: f64 = 10.0;

pub(super) fn check(
    product: &Product,
    request: &PackageRequest,
    place: &str,
) -> Result<(), AdcpError> {
    check_formats(product, request, place)?;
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

fn check_formats(
    product: &Product,
    request: &PackageRequest,
    place: &str,
) -> Result<(), AdcpError> {
    let formats = || product.format_options.iter().flatten();
    let has_kind = request
        .format_kind
        .as_ref()
        .is_none_or(|kind| formats().any(|format| format.format_kind() == Some(kind.as_str())));
    let has_options = request.format_option_refs.iter().flatten().all(|wanted| {
        formats().any(|format| format.format_option_id() == wanted.format_option_id())
    });
    let legacy = || {
        product
            .format_ids
            .iter()
            .flatten()
            .chain(formats().flat_map(|format| format.v1_format_ref().unwrap_or_default()))
    };
    let has_ids = request
        .format_ids
        .iter()
        .flatten()
        .all(|wanted| legacy().any(|format| format.id == wanted.id));
    match [
        ("format_kind", has_kind),
        ("format_option_refs", has_options),
        ("format_ids", has_ids),
    ]
    .iter()
    .find(|(_, is_offered)| !is_offered)
    {
        Some((member, _)) => Err(refusal(
            ErrorCode::UnsupportedFeature,
            format!("{place}{member}"),
            "the product doesn't take this format",
        )),
        None => Ok(()),
    }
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
        let window = offered.and_then(|terms| terms.measurement_window.as_ref());
        if wanted.measurement_window.is_some() && wanted.measurement_window.as_ref() != window {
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
