//! What buyers say of a buy's results, in a table for your optimiser to read.

use adcp_a2a_kit::buys::{MediaBuy, not_found};
use adcp_a2a_kit::records::Records;
use adcp_a2a_runtime::Json;
use adcp_a2a_runtime::prelude::*;

use super::Seller;

/// Each step runs once in a database, so add steps and never change one.
pub(crate) const MIGRATIONS: &[&str] =
    &["CREATE TABLE feedback (media_buy_id TEXT NOT NULL, body TEXT NOT NULL)"];

/// Records how well a buy or one of its packages did.
#[adcp_skill(transactional)]
pub(crate) async fn provide_performance_feedback(
    cx: Context<Seller>,
    request: ProvidePerformanceFeedbackRequest,
) -> Result<ProvidePerformanceFeedbackResponse, AdcpError> {
    let id = request.media_buy_id.as_str();
    let found = MediaBuy::find(&Records::of(&cx), id).await?;
    let buy = found.ok_or_else(|| not_found("media_buy_id"))?;
    if let Some(package_id) = &request.package_id {
        buy.position(package_id, "package_id")?;
    }
    let (sql, body) = ("INSERT INTO feedback VALUES ($1, $2)", Json(&request));
    cx.transaction().execute(sql, &[&id, &body]).await?;
    Ok(adcp!(tasks::provide_performance_feedback::Success { success: true }).into())
}
