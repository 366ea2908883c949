//! Each account's library of creatives. You review them, and the library keeps AdCP's rules.

mod entries;
mod filters;

use std::collections::HashMap;

use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::documents::CreativeStatusChangedWebhookTransitionFrom as Before;
use adcp_a2a_runtime::types::validation::Validate;
use adcp_a2a_runtime::types::{CreativeEventReasonCode, CreativeStatus, Timestamp};
pub use entries::sync;
pub(crate) use entries::{failed, outcome_of, sync_around};
pub use filters::list;
pub(crate) use filters::{MOST_VALUES, list_among};
use serde::{Deserialize, Serialize};
use tasks::sync_creatives::RequestCreative;
use uuid::Uuid;

use crate::event;
use crate::lifecycle::check_step;
use crate::notifications::notify;
use crate::records::{Record, Records, digest, instant, text};

/// A creative in an account's library.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Creative {
    account_id: String,
    /// What the buyer last sent.
    pub content: RequestCreative,
    /// The status of its review, which [`change_status`](Self::change_status) changes.
    pub status: CreativeStatus,
    /// What the buyer is told of a rejection.
    pub rejection_reason: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Record for Creative {
    const TABLE: &str = "creatives";
    const COLUMNS: &[&str] = &[
        "status",
        "format_kind",
        "has_format_id",
        "created_at",
        "updated_at",
        "lowercase_name",
        "tags",
    ];

    fn id(&self) -> &str {
        self.content.creative_id.as_str()
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }

    fn columns(&self) -> Vec<SqlValue> {
        let content = &self.content;
        // As digests, no tag is a part of another.
        let tags: Vec<_> = content.tags.iter().flatten().map(digest).collect();
        vec![
            text(self.status.as_str()),
            content
                .format_kind
                .as_ref()
                .map_or(SqlValue::Null, |kind| text(kind.as_str())),
            SqlValue::Integer(content.format_id.is_some().into()),
            instant(&self.created_at),
            instant(&self.updated_at),
            text(content.name.to_lowercase()),
            text(tags.join(" ")),
        ]
    }
}

impl Creative {
    /// A creative that is yet to be stored.
    pub fn new(account_id: &str, content: RequestCreative, status: CreativeStatus) -> Self {
        Self {
            account_id: account_id.to_owned(),
            content,
            status,
            rejection_reason: None,
            created_at: Timestamp::now(),
            updated_at: Timestamp::now(),
        }
    }

    /// Stores the outcome of your review, or another step that you take, and tells the account's
    /// subscribers. Read the creative under the lock `Creative::TABLE`.
    ///
    /// # Errors
    ///
    /// `INVALID_STATE`, if AdCP has no such step.
    pub async fn change_status(
        &mut self,
        records: &Records<'_>,
        status: CreativeStatus,
        rejection_reason: Option<&str>,
    ) -> Result<(), AdcpError> {
        check_step(self.status, status)?;
        let before = std::mem::replace(&mut self.status, status);
        self.rejection_reason = rejection_reason.map(str::to_owned);
        records.put(self).await?;
        // AdCP has an event only for the steps that a seller takes by itself.
        let Ok(from) = before.as_str().parse::<Before>() else {
            return Ok(());
        };
        let reason_code = match status {
            CreativeStatus::Approved => CreativeEventReasonCode::ReviewPassed,
            CreativeStatus::Rejected => CreativeEventReasonCode::ReviewFailure,
            CreativeStatus::Archived => CreativeEventReasonCode::SellerArchive,
            _ => CreativeEventReasonCode::SellerRereview,
        };
        let change = event!(CreativeStatusChangedWebhook {
            notification_type: "creative.status_changed",
            notification_id: Uuid::new_v4().to_string(),
            account_id: self.account_id(),
            creative_id: self.id(),
            transition: { from, to: status, observed_at: Timestamp::now() },
            reason_code,
            initiator: "seller",
        });
        if before != status && change.validate().is_ok() {
            notify(records.transaction, records.caller, &change).await?;
        }
        Ok(())
    }
}

/// How a creative's review stands, which is all that a buy needs to know of it.
#[derive(Clone, Debug)]
pub(crate) struct Review {
    pub(crate) status: CreativeStatus,
    pub(crate) rejection_reason: Option<String>,
}

impl Review {
    /// The reviews of those of these creatives that are in the library.
    pub(crate) async fn of(
        library: &Records<'_>,
        ids: Vec<&str>,
    ) -> Result<HashMap<String, Self>, AdcpError> {
        // A reason is in the body, and so is the status of a row whose columns are stale.
        let status = "CASE WHEN described = octet_length(body)
                      AND status NOT IN ('rejected', 'suspended') THEN status END";
        let mut reviews = HashMap::new();
        for (id, row) in library.look_up::<Creative>(status, ids).await? {
            let review = match row.get::<Option<String>>(0)? {
                Some(status) => Some(Self {
                    status: status.parse().map_err(AdcpError::internal)?,
                    rejection_reason: None,
                }),
                None => library.get(&id).await?.map(|it: Creative| Self {
                    status: it.status,
                    rejection_reason: it.rejection_reason,
                }),
            };
            reviews.extend(review.map(|review| (id, review)));
        }
        Ok(reviews)
    }

    pub(crate) fn is_approved(&self) -> bool {
        self.status == CreativeStatus::Approved
    }
}
