//! Media buys: what is kept of one, and how its status follows from that.

pub(crate) mod accept;
pub(crate) mod create;
mod order;
pub(crate) mod purchase;
pub(crate) mod references;
pub(crate) mod report;
mod reporting;
mod terms;
pub(crate) mod update;

use std::collections::HashMap;

use adcp_a2a_kit::actions::Actions;
use adcp_a2a_kit::lifecycle::Life;
use adcp_a2a_kit::money;
use adcp_a2a_kit::paging::weight;
use adcp_a2a_kit::refusals::{check_at_most, refusal};
use adcp_a2a_kit::reports::Registration;
use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CanonicalProposal, CreativeId, MediaBuyAvailableAction, MediaBuyAvailableActionId, MediaBuyId,
    MediaBuyStatus, Pacing, Package, PricingOption, ProductAllowedAction, Timestamp,
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::books::{Books, Conditions, Record, text};
use crate::creatives::Review;

/// A buy above this, in its own currency, needs a signed insertion order.
pub(crate) const APPROVAL_LIMIT: f64 = 1_000_000.0;
/// Below this, a budget is exact to the cent.
pub(crate) const LARGEST_BUDGET: f64 = 1e12;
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
    #[serde(flatten)]
    pub(crate) life: Life,
    daily_budget_cap: Option<f64>,
    pacing: Option<Pacing>,
    pub(crate) lines: Vec<Line>,
    /// The buyer's own `context`, for it to recognise the buy by.
    context: Option<Map<String, Value>>,
    accepted_proposal: Option<CanonicalProposal>,
    /// A `reporting_webhook` that the kit is yet to be told of.
    #[serde(skip_serializing_if = "Option::is_none")]
    reporting: Option<Registration>,

    confirmed_at: Timestamp,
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
    pub(crate) allowed_actions: Option<Vec<ProductAllowedAction>>,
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
        // The status before the flight, from which the database can tell that of any time.
        let stage = match self.life.status(DateTime::<Utc>::MIN_UTC) {
            MediaBuyStatus::PendingCreatives if self.live_lines().all(has_assignments) => IN_REVIEW,
            MediaBuyStatus::PendingStart if self.life.is_paused() => "held",
            MediaBuyStatus::PendingStart => "active",
            status => status.as_str(),
        };
        let time = |time: &Timestamp| SqlValue::Integer(time.to_utc().timestamp_micros());
        vec![text(stage), time(&self.life.start), time(&self.life.end)]
    }
}

impl MediaBuy {
    /// A buy without packages, which is not yet confirmed.
    pub(crate) fn new(id: MediaBuyId, account_id: &str, life: Life) -> Self {
        Self {
            id,
            account_id: account_id.to_owned(),

            name: None,
            po_number: None,
            insertion_order: None,
            currency: String::new(),
            life,
            daily_budget_cap: None,
            pacing: None,
            lines: Vec::new(),
            context: None,
            accepted_proposal: None,
            reporting: None,
            confirmed_at: Timestamp::now(),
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
        self.life.record(action, Utc::now());
        self.store(books).await
    }

    pub(crate) async fn store(&mut self, books: &Books<'_>) -> Result<(), AdcpError> {
        self.review_creatives(books).await?;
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
        self.schedule_reports(books).await?;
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
        self.life.has_creatives |= is_ready;
        self.creatives = creatives;
        Ok(())
    }

    /// The rows that may have one of these statuses now. [`Self::status`] has the last word.
    fn may_be(statuses: &[MediaBuyStatus]) -> Conditions {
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
        self.life.status(Utc::now())
    }

    fn actions(&self) -> Actions<'_> {
        use MediaBuyAvailableActionId::*;
        let can_grow = !self.live_lines().all(|line| line.is_guaranteed);
        let supported = [
            Pause,
            Resume,
            Cancel,
            UpdateName,
            ExtendFlight,
            ShortenFlight,
            UpdateFlightDates,
            DecreaseBudget,
            UpdateTargeting,
            UpdatePacing,
            UpdateCreativeAssignments,
            AddPackages,
            RemovePackages,
        ];
        let supported = supported
            .into_iter()
            .chain(can_grow.then_some(IncreaseBudget));
        let packages = self
            .live_lines()
            .map(|line| (&line.package, line.allowed_actions.as_deref()));
        Actions::new(&self.life, supported, packages, Utc::now())
            .with_daily_budget_cap(self.daily_budget_cap)
    }

    /// Unless a product limits the actions, `valid_actions` says it all.
    fn available_actions(&self) -> Option<Vec<MediaBuyAvailableAction>> {
        let is_limited = self.lines.iter().any(|line| line.allowed_actions.is_some());
        is_limited.then(|| self.actions().available())
    }

    pub(crate) fn live_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_canceled())
    }

    pub(crate) fn total_budget(&self) -> f64 {
        money::sum(self.live_lines().map(Line::budget))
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

pub(crate) fn least_budget(price: &PricingOption) -> f64 {
    let flat = price
        .as_flat_rate()
        .and_then(|it| it.fixed_price.or(it.floor_price));
    [price.min_spend_per_package(), flat]
        .into_iter()
        .flatten()
        .fold(0.01, f64::max)
}
