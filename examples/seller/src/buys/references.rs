//! What a package names: the account's creatives, audiences and event sources.

use adcp_a2a_kit::buys::MediaBuy;
use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_kit::records::Records;
use adcp_a2a_kit::refusals::refusal;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{OptimizationGoal, Package, Product, TargetingOverlay};

use crate::audiences::Audience;
use crate::capabilities::OPTIMIZATION_METRICS;
use crate::events::EventSource;

/// Checks each package of a new buy. `list` is the member of the request that held them.
pub(super) async fn check_order(
    books: &Records<'_>,
    catalog: &Catalog,
    buy: &MediaBuy,
    list: &str,
) -> Result<(), AdcpError> {
    for (index, line) in buy.lines.iter().enumerate() {
        let place = format!("{list}[{index}].");
        check_references(books, catalog, &line.package, &place).await?;
        line.check_creatives(books, &place).await?;
    }
    Ok(())
}

/// Checks that what a package's targeting and goals name is there to be used.
pub(super) async fn check_references(
    books: &Records<'_>,
    catalog: &Catalog,
    package: &Package,
    place: &str,
) -> Result<(), AdcpError> {
    if let Some(overlay) = &package.targeting_overlay {
        let product = package
            .product_id
            .as_ref()
            .and_then(|id| catalog.get(id.as_str()));
        let place = format!("{place}targeting_overlay.");
        check_targeting(books, product.as_deref(), overlay, &place).await?;
    }
    let is_offered = |name: &str| OPTIMIZATION_METRICS.iter().any(|it| it.as_str() == name);
    let mut sources = Vec::new();
    for (index, goal) in package.optimization_goals.iter().flatten().enumerate() {
        let field = format!("{place}optimization_goals[{index}]");
        match goal {
            OptimizationGoal::Metric(goal) if is_offered(goal.metric.as_str()) => {}
            OptimizationGoal::Event(goal) => {
                for (index, source) in goal.event_sources.iter().enumerate() {
                    let field = format!("{field}.event_sources[{index}].event_source_id");
                    sources.push((field, source.event_source_id.as_str()));
                }
            }
            _ => {
                let message = "this seller can't optimise for that metric";
                return Err(refusal(ErrorCode::UnsupportedFeature, field, message));
            }
        }
    }
    let message = "there is no such event source; add it with sync_event_sources";
    books.check_exist::<EventSource>(&sources, message).await
}

pub(crate) async fn check_targeting(
    books: &Records<'_>,
    product: Option<&Product>,
    targeting: &TargetingOverlay,
    place: &str,
) -> Result<(), AdcpError> {
    crate::targeting::check(product, targeting, place)?;
    let mut audiences = Vec::new();
    for (member, ids) in [
        ("audience_include", &targeting.audience_include),
        ("audience_exclude", &targeting.audience_exclude),
    ] {
        for (index, id) in ids.iter().flatten().enumerate() {
            audiences.push((format!("{place}{member}[{index}]"), id.as_str()));
        }
    }
    let message = "there is no such audience; add it with sync_audiences";
    books.check_exist::<Audience>(&audiences, message).await
}
