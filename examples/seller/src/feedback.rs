//! What buyers say of a buy's results. A real seller's optimiser would read this table.

use adcp_a2a_kit::buys::{MediaBuy, not_found};
use adcp_a2a_kit::records::Record;
use adcp_a2a_kit::refusals::invalid;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::books::books;
use crate::{Seller, accounts};

#[derive(Serialize, Deserialize)]
struct Feedback {
    id: String,
    account_id: String,
    assertion: ProvidePerformanceFeedbackRequest,
}

impl Record for Feedback {
    const TABLE: &str = "feedback";

    fn id(&self) -> &str {
        &self.id
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }
}

/// Records how well a buy or a package did. It doesn't change their delivery.
#[adcp_skill(transactional)]
pub(crate) async fn provide_performance_feedback(
    cx: Context<Seller>,
    mut request: ProvidePerformanceFeedbackRequest,
) -> Result<ProvidePerformanceFeedbackResponse, AdcpError> {
    let books = books(&cx);
    let buy: Option<MediaBuy> = books.get(request.media_buy_id.as_str()).await?;
    let buy = buy.ok_or_else(|| not_found("media_buy_id"))?;
    if let Some(id) = &request.package_id {
        buy.position(id, "package_id")?;
    }
    let period = &request.measurement_period;
    if period.end.to_utc() < period.start.to_utc() {
        return Err(invalid(
            "measurement_period.end",
            "the period ends before it starts",
        ));
    }
    request.context = None;
    let feedback = Feedback {
        id: format!("fb_{}", Uuid::now_v7().simple()),
        account_id: buy.account_id,
        assertion: request,
    };
    books.put(&feedback).await?;
    let success = adcp!(tasks::provide_performance_feedback::Success {
        success: true,
        feedback_id: feedback.id,
        application_status: "accepted",
        received_at: Timestamp::now(),
        sandbox?: accounts::sandbox_flag(&cx),
    });
    Ok(success.into())
}
