//! Storing a buy, and the columns from which the database can tell its status.

use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreativeId, MediaBuyStatus, Timestamp};
use chrono::{DateTime, Utc};

use super::{Line, MediaBuy, not_found};
use crate::creatives::Review;
use crate::records::{Filter, Record, Records, instant, text};

/// The stage of a buy whose status depends on how its creatives' reviews stand.
const IN_REVIEW: &str = "in_review";

impl Record for MediaBuy {
    const TABLE: &str = "media_buys";
    const COLUMNS: &[&str] = &["stage", "starts_at", "ends_at"];

    fn id(&self) -> &str {
        self.id.as_str()
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }

    fn columns(&self) -> Vec<SqlValue> {
        let has_assignments = |line: &Line| line.creative_ids().next().is_some();
        // The status before the flight, from which the database can tell that of any time.
        let stage = match self.life.status(DateTime::<Utc>::MIN_UTC) {
            MediaBuyStatus::PendingCreatives if self.live_lines().all(has_assignments) => IN_REVIEW,
            MediaBuyStatus::PendingStart if self.life.is_paused() => "held",
            MediaBuyStatus::PendingStart => "active",
            status => status.as_str(),
        };
        vec![
            text(stage),
            instant(&self.life.start),
            instant(&self.life.end),
        ]
    }
}

impl MediaBuy {
    /// Reads a buy, with the reviews of its creatives that its status depends on.
    ///
    /// # Errors
    ///
    /// A failure of the database.
    pub async fn find(records: &Records<'_>, id: &str) -> Result<Option<Self>, AdcpError> {
        let mut found: Option<Self> = records.get(id).await?;
        if let Some(buy) = &mut found {
            buy.review_creatives(records).await?;
        }
        Ok(found)
    }

    /// Reads a buy in order to change it, and locks it until the transaction ends.
    ///
    /// # Errors
    ///
    /// `MEDIA_BUY_NOT_FOUND`.
    pub async fn lock(records: &Records<'_>, id: &str) -> Result<Self, AdcpError> {
        records.lock(id).await?;
        Self::find(records, id)
            .await?
            .ok_or_else(|| not_found("media_buy_id"))
    }

    /// Stores the buy as its next revision, and keeps its reports in step with its flight. The
    /// first revision confirms it. `action` is a word for its history, such as `created`.
    ///
    /// # Errors
    ///
    /// A failure of the database.
    pub async fn save(&mut self, records: &Records<'_>, action: &str) -> Result<(), AdcpError> {
        if self.life.revision() == 0 {
            self.confirmed_at = Timestamp::now();
        }
        self.life.record(action, Utc::now());
        self.store(records).await
    }

    pub(super) async fn store(&mut self, records: &Records<'_>) -> Result<(), AdcpError> {
        self.review_creatives(records).await?;
        // What is canceled or rejected gives its creatives back to the library.
        let is_off = matches!(
            self.status(),
            MediaBuyStatus::Canceled | MediaBuyStatus::Rejected
        );
        for line in self
            .lines
            .iter_mut()
            .filter(|line| is_off || line.is_canceled())
        {
            line.package.creative_assignments = None;
        }
        self.schedule_reports(records).await?;
        records.put(self).await
    }

    /// A creative may be assigned before it is synced, so the library is consulted at each read.
    pub(super) async fn review_creatives(
        &mut self,
        records: &Records<'_>,
    ) -> Result<(), AdcpError> {
        let ids = self.lines.iter().flat_map(Line::creative_ids);
        let ids: Vec<_> = ids.map(CreativeId::as_str).collect();
        let creatives = Review::of(&records.seen_from(&self.account_id), ids).await?;
        let is_approved =
            |id: &CreativeId| creatives.get(id.as_str()).is_some_and(Review::is_approved);
        let is_ready = self
            .live_lines()
            .all(|line| line.creative_ids().any(is_approved));
        self.life.has_creatives |= is_ready;
        self.creatives = creatives;
        Ok(())
    }

    /// The rows that may have one of these statuses now. [`Self::status`] has the last word.
    pub(super) fn may_be(statuses: &[MediaBuyStatus]) -> Filter {
        use MediaBuyStatus::{Active, Paused, PendingCreatives, PendingStart};
        let all = MediaBuyStatus::ALL
            .iter()
            .filter(|it| statuses.contains(it));
        let mut names: Vec<_> = all.map(|status| status.as_str()).collect();
        if [PendingCreatives, PendingStart, Active, Paused]
            .iter()
            .any(|it| statuses.contains(it))
        {
            names.push(IN_REVIEW);
        }
        let marks = vec!["?"; names.len()].join(", ");
        let clause = format!(
            "CASE WHEN stage IN ('completed', 'canceled', 'rejected') THEN stage
                  WHEN ends_at <= ? THEN 'completed'
                  WHEN stage IN ('active', 'held') AND starts_at > ? THEN 'pending_start'
                  WHEN stage = 'held' THEN 'paused'
                  ELSE stage END IN ({marks})"
        );
        let now = SqlValue::Integer(Utc::now().timestamp_micros());
        Filter::default().and(
            &clause,
            [now.clone(), now].into_iter().chain(names.iter().map(text)),
        )
    }
}
