//! What a package names: its product's targeting, and the account's audiences and event sources.

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_kit::refusals::{invalid, refusal, refuse_unsupported};
use adcp_a2a_kit::targeting;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{OptimizationGoal, Package, TargetingOverlay};

use crate::audiences::Audience;
use crate::books::{Books, Record};
use crate::capabilities::OPTIMIZATION_METRICS;
use crate::events::EventSource;

/// Checks that what a package's targeting and goals name is there to be used.
pub(super) async fn check_references(
    books: &Books<'_>,
    catalog: &Catalog,
    package: &Package,
    place: &str,
) -> Result<(), AdcpError> {
    if let Some(overlay) = &package.targeting_overlay {
        let place = format!("{place}targeting_overlay.");
        if let Some(product) = package
            .product_id
            .as_ref()
            .and_then(|id| catalog.get(id.as_str()))
        {
            targeting::check(&product, overlay, &place)?;
        }
        check_targeting(books, overlay, &place).await?;
    }
    let mut sources = Vec::new();
    for (index, goal) in package.optimization_goals.iter().flatten().enumerate() {
        let field = format!("{place}optimization_goals[{index}]");
        match goal {
            OptimizationGoal::Metric(goal)
                if OPTIMIZATION_METRICS
                    .iter()
                    .any(|metric| metric.as_str() == goal.metric.as_str()) => {}
            OptimizationGoal::Event(goal) => {
                for (index, source) in goal.event_sources.iter().enumerate() {
                    sources.push((
                        format!("{field}.event_sources[{index}].event_source_id"),
                        source.event_source_id.as_str(),
                    ));
                }
            }
            _ => {
                return Err(refusal(
                    ErrorCode::UnsupportedFeature,
                    field,
                    "this seller can't optimise for that metric",
                ));
            }
        }
    }
    check_exist::<EventSource>(
        books,
        sources,
        "there is no such event source; add it with sync_event_sources",
    )
    .await
}

/// Each reference is a member's path, and the id that it holds.
async fn check_exist<R: Record>(
    books: &Books<'_>,
    references: Vec<(String, &str)>,
    message: &str,
) -> Result<(), AdcpError> {
    let ids: Vec<_> = references.iter().map(|(_, id)| *id).collect();
    let found = books.look_up::<R>("1", ids).await?;
    match references.iter().find(|(_, id)| !found.contains_key(*id)) {
        Some((field, _)) => Err(invalid(field, message)),
        None => Ok(()),
    }
}

pub(crate) async fn check_targeting(
    books: &Books<'_>,
    targeting: &TargetingOverlay,
    place: &str,
) -> Result<(), AdcpError> {
    // These lists live on other agents, which this seller doesn't call.
    refuse_unsupported(
        place,
        &[
            ("property_list", targeting.property_list.is_some()),
            (
                "property_list_exclude",
                targeting.property_list_exclude.is_some(),
            ),
            ("collection_list", targeting.collection_list.is_some()),
            (
                "collection_list_exclude",
                targeting.collection_list_exclude.is_some(),
            ),
        ],
    )?;
    let mut audiences = Vec::new();
    for (member, ids) in [
        ("audience_include", &targeting.audience_include),
        ("audience_exclude", &targeting.audience_exclude),
    ] {
        for (index, id) in ids.iter().flatten().enumerate() {
            audiences.push((format!("{place}{member}[{index}]"), id.as_str()));
        }
    }
    check_exist::<Audience>(
        books,
        audiences,
        "there is no such audience; add it with sync_audiences",
    )
    .await
}
