//! Media buys: what is kept of one, and how its status follows from that.

pub(crate) mod create;
mod order;
pub(crate) mod purchase;
pub(crate) mod report;
pub(crate) mod update;

use std::collections::HashMap;

use adcp_a2a_kit::paging::weight;
use adcp_a2a_kit::refusals::{check_at_most, refusal};
use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CanonicalProposal, CreativeId, GetMediaBuysResponseMediaBuyCancellation as Cancellation,
    GetMediaBuysResponseMediaBuyHistoryItem as HistoryItem, MediaBuyId, MediaBuyStatus,
    MediaBuyValidAction, Pacing, Package, PricingOption, Timestamp,
};
use chrono::Utc;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::books::{Books, Conditions, Record, text};
use crate::creatives::Review;

/// A buy above this, in its own currency, needs a signed insertion order.
const APPROVAL_LIMIT: f64 = 1_000_000.0;
const HISTORY_KEPT: usize = 100;
/// A buy is read and written whole, so it may not grow without end.
const LARGEST_BUY: usize = 4 << 20;
const MOST_CREATIVES_A_PACKAGE: usize = 1000;
/// The stage of a buy whose status depends on how its creatives' reviews stand.
const IN_REVIEW: &str = "in_review";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MediaBuy {
    pub(crate) id: MediaBuyId,
    pub(crate) account_id: String,

    name: Option<String>,
    po_number: Option<String>,
    /// The id of the insertion order that the buyer has signed.
    insertion_order: Option<String>,
    pub(crate) currency: String,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    daily_budget_cap: Option<f64>,
    pacing: Option<Pacing>,
    pub(crate) lines: Vec<Line>,
    /// The buyer's own `context`, for it to recognise the buy by.
    context: Option<Map<String, Value>>,
    accepted_proposal: Option<CanonicalProposal>,

    confirmed_at: Timestamp,
    revision: u64,
    /// Oldest first.
    history: Vec<HistoryItem>,
    /// Whether every package has had an approved creative.
    has_creatives: bool,
    is_paused: bool,
    /// How it ended, unless by reaching the end of its flight.
    ending: Option<MediaBuyStatus>,
    cancellation: Option<Cancellation>,
    /// The assigned creatives that are in the library, as they were when the buy was read.
    #[serde(skip)]
    creatives: HashMap<String, Review>,
}

/// A package, with the terms of its product at the time of the sale.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) package: Package,
    pub(crate) price: PricingOption,
    pub(crate) is_guaranteed: bool,
}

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
        let stage = match self.ending {
            Some(ending) => ending.as_str(),
            None if self.is_paused => "paused",
            None if self.has_creatives => "active",
            None if self.live_lines().all(has_assignments) => IN_REVIEW,
            None => "pending_creatives",
        };
        let time = |time: &Timestamp| SqlValue::Integer(time.to_utc().timestamp_micros());
        vec![text(stage), time(&self.start), time(&self.end)]
    }
}

impl MediaBuy {
    /// A buy without packages, which is not yet confirmed.
    pub(crate) fn new(id: MediaBuyId, account_id: &str, start: Timestamp, end: Timestamp) -> Self {
        Self {
            id,
            account_id: account_id.to_owned(),

            name: None,
            po_number: None,
            insertion_order: None,
            currency: String::new(),
            start,
            end,
            daily_budget_cap: None,
            pacing: None,
            lines: Vec::new(),
            context: None,
            accepted_proposal: None,
            confirmed_at: Timestamp::now(),
            revision: 0,
            history: Vec::new(),
            has_creatives: false,
            is_paused: false,
            ending: None,
            cancellation: None,
            creatives: HashMap::new(),
        }
    }

    pub(crate) async fn find(books: &Books<'_>, id: &str) -> Result<Option<Self>, AdcpError> {
        let mut found: Option<Self> = books.get(id).await?;
        if let Some(buy) = &mut found {
            buy.review_creatives(books).await?;
        }
        Ok(found)
    }

    /// Reads a buy in order to change it.
    pub(crate) async fn lock(books: &Books<'_>, id: &str) -> Result<Self, AdcpError> {
        books.lock(id).await?;
        Self::find(books, id)
            .await?
            .ok_or_else(|| not_found("media_buy_id"))
    }

    /// Stores the buy as its next revision.
    pub(crate) async fn save(&mut self, books: &Books<'_>, action: &str) -> Result<(), AdcpError> {
        self.review_creatives(books).await?;
        self.revision += 1;
        self.history
            .push(HistoryItem::new(self.revision, Timestamp::now(), action));
        self.history
            .drain(..self.history.len().saturating_sub(HISTORY_KEPT));
        books.put(self).await
    }

    /// A creative may be assigned before it is synced, so the library is consulted at each read.
    async fn review_creatives(&mut self, books: &Books<'_>) -> Result<(), AdcpError> {
        let ids = self.lines.iter().flat_map(Line::creative_ids);
        let ids: Vec<_> = ids.map(CreativeId::as_str).collect();
        let creatives = Review::of(&books.seen_from(&self.account_id), ids).await?;
        let is_approved =
            |id: &CreativeId| creatives.get(id.as_str()).is_some_and(Review::is_approved);
        let is_ready = self
            .live_lines()
            .all(|line| line.creative_ids().any(is_approved));
        self.has_creatives |= is_ready;
        self.creatives = creatives;
        Ok(())
    }

    /// The rows that may have one of these statuses now. [`Self::status`] has the last word.
    fn may_be(statuses: &[MediaBuyStatus]) -> Conditions {
        use MediaBuyStatus::{Active, PendingCreatives, PendingStart};
        let all = MediaBuyStatus::ALL
            .iter()
            .filter(|it| statuses.contains(it));
        let mut names: Vec<_> = all.map(|status| status.as_str()).collect();
        if [PendingCreatives, PendingStart, Active]
            .iter()
            .any(|it| statuses.contains(it))
        {
            names.push(IN_REVIEW);
        }
        let marks = vec!["?"; names.len()].join(", ");
        let clause = format!(
            "CASE WHEN stage IN ('completed', 'canceled', 'rejected') THEN stage
                  WHEN ends_at <= ? THEN 'completed'
                  WHEN stage = 'active' AND starts_at > ? THEN 'pending_start'
                  ELSE stage END IN ({marks})"
        );
        let now = SqlValue::Integer(Utc::now().timestamp_micros());
        Conditions::default().and(
            &clause,
            [now.clone(), now].into_iter().chain(names.iter().map(text)),
        )
    }

    /// Checks a buy that has been made or has grown.
    pub(crate) fn check_size(&self, field: &str) -> Result<(), AdcpError> {
        let json = serde_json::to_string(self).map_err(AdcpError::internal)?;
        check_at_most(field, weight(&json), LARGEST_BUY, "bytes for a media buy")?;
        self.lines
            .iter()
            .try_for_each(|line| line.check_creatives(field))
    }

    pub(crate) fn status(&self) -> MediaBuyStatus {
        let now = Utc::now();
        match self.ending {
            Some(ending) => ending,
            None if self.end.to_utc() <= now => MediaBuyStatus::Completed,
            None if self.is_paused => MediaBuyStatus::Paused,
            None if !self.has_creatives => MediaBuyStatus::PendingCreatives,
            None if now < self.start.to_utc() => MediaBuyStatus::PendingStart,
            None => MediaBuyStatus::Active,
        }
    }

    /// Changes whatever the status follows from, as the seller's staff could.
    pub(crate) fn set_status(&mut self, status: MediaBuyStatus) {
        let now = Utc::now();
        (self.is_paused, self.ending) = (false, None);
        match status {
            MediaBuyStatus::Paused => self.is_paused = true,
            MediaBuyStatus::PendingCreatives => self.has_creatives = false,
            MediaBuyStatus::PendingStart => {
                self.has_creatives = true;
                self.start = self
                    .start
                    .to_utc()
                    .max(now + (self.end.to_utc() - now) / 2)
                    .into();
            }
            MediaBuyStatus::Active => {
                self.has_creatives = true;
                self.start = self.start.to_utc().min(now).into();
            }
            ending => self.ending = Some(ending),
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(
            self.status(),
            MediaBuyStatus::Completed | MediaBuyStatus::Canceled | MediaBuyStatus::Rejected
        )
    }

    fn valid_actions(&self) -> Vec<MediaBuyValidAction> {
        use MediaBuyValidAction::*;
        if self.has_ended() {
            return Vec::new();
        }
        let pause_or_resume = if self.is_paused { Resume } else { Pause };
        vec![
            pause_or_resume,
            Cancel,
            UpdateBudget,
            UpdateDates,
            UpdatePackages,
            AddPackages,
            SyncCreatives,
        ]
    }

    pub(crate) fn live_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_canceled())
    }

    pub(crate) fn total_budget(&self) -> f64 {
        to_cents(self.live_lines().map(Line::budget).sum())
    }

    fn needs_insertion_order(&self) -> bool {
        self.total_budget() > APPROVAL_LIMIT && self.insertion_order.is_none()
    }

    fn needs_approval(&self) -> bool {
        self.lines.iter().any(|line| line.is_guaranteed)
    }

    /// A package's id begins with that of its buy.
    fn next_package_id(&self) -> String {
        format!("{}-{}", self.id, self.lines.len() + 1)
    }

    pub(crate) fn id_of_package(package_id: &str) -> &str {
        package_id.rsplit_once('-').map_or(package_id, |(id, _)| id)
    }
}

impl Line {
    pub(crate) fn budget(&self) -> f64 {
        self.package.budget.unwrap_or_default()
    }

    pub(crate) fn is_canceled(&self) -> bool {
        self.package.canceled == Some(true)
    }

    pub(crate) fn check_creatives(&self, field: &str) -> Result<(), AdcpError> {
        let count = self
            .package
            .creative_assignments
            .as_ref()
            .map_or(0, Vec::len);
        check_at_most(
            field,
            count,
            MOST_CREATIVES_A_PACKAGE,
            "creatives in a package",
        )
    }

    fn creative_ids(&self) -> impl Iterator<Item = &CreativeId> {
        self.package
            .creative_assignments
            .iter()
            .flatten()
            .map(|assignment| &assignment.creative_id)
    }
}

pub(crate) fn not_found(field: impl Into<String>) -> AdcpError {
    refusal(
        ErrorCode::MediaBuyNotFound,
        field,
        "there is no such media buy",
    )
}

pub(crate) fn to_cents(amount: f64) -> f64 {
    // Adding zero turns the -0.0 of an empty sum into 0.0.
    (amount * 100.0).round() / 100.0 + 0.0
}
