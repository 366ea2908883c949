//! A media buy as AdCP describes it: how an order makes one, how an update changes it, how it is
//! stored, and what each task answers. Whether to take an order, and when, is yours to say.
//!
//! A term that a [`MediaBuy`] can't hold, such as `bidding` or `frequency_cap`, is refused with
//! `UNSUPPORTED_FEATURE`. To support one yourself, take it out of the request first.

mod answers;
mod assignments;
mod library;
mod orders;
mod packages;
mod reporting;
mod selection;
mod selectors;
mod shelf;
mod terms;
mod update;

use std::collections::HashMap;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CanonicalProposal, CreativeId, MediaBuyAvailableAction, MediaBuyAvailableActionId, MediaBuyId,
    MediaBuyStatus, Pacing, Package, PackageId, PricingOption, ProductAllowedAction, Timestamp,
};
pub use answers::list;
pub use assignments::assign;
use chrono::Utc;
pub use library::{list_creatives, sync_creatives};
pub use packages::{LARGEST_BUDGET, least_budget};
pub(crate) use selection::select;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use update::{ACTIONS, Update};
use uuid::Uuid;

use crate::actions::Actions;
use crate::creatives::Review;
use crate::lifecycle::Life;
use crate::money;
use crate::paging::weight;
use crate::refusals::{check_at_most, refusal};
use crate::reports::Registration;

/// A buy is read and written whole, so it may not grow without end.
const LARGEST_BUY: usize = 4 << 20;
const MOST_CREATIVES_A_PACKAGE: usize = 1000;

/// A media buy. It can also be the state of a `Job` while it waits for approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MediaBuy {
    /// Its `media_buy_id`.
    pub id: MediaBuyId,
    /// The account that is billed.
    pub account_id: String,

    /// The buyer's name for it.
    pub name: Option<String>,
    /// The buyer's purchase order.
    pub po_number: Option<String>,
    /// The id of the insertion order that the buyer has signed.
    pub insertion_order: Option<String>,
    /// The currency of every amount in it.
    pub currency: String,
    /// Its flight, status and revision.
    #[serde(flatten)]
    pub life: Life,
    /// The most that it may spend in a day.
    pub daily_budget_cap: Option<f64>,
    /// How it spends its budget over the flight.
    pub pacing: Option<Pacing>,
    /// Its packages in the order of their sale, the canceled ones too.
    pub lines: Vec<Line>,
    /// The buyer's own `context`, for it to recognise the buy by.
    context: Option<Map<String, Value>>,
    /// The terms that were last accepted, if it came of a proposal or of `buy_products`.
    pub accepted_proposal: Option<CanonicalProposal>,
    /// A `reporting_webhook` that is yet to be registered.
    #[serde(skip_serializing_if = "Option::is_none")]
    reporting: Option<Registration>,

    confirmed_at: Timestamp,
    /// The assigned creatives that are in the library, as they were when the buy was read.
    #[serde(skip)]
    creatives: HashMap<String, Review>,
}

/// A package, with the terms of its product at the time of the sale.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    /// The package as the buyer sees it.
    pub package: Package,
    /// The pricing option that it was bought at.
    pub price: PricingOption,
    /// Whether the product's delivery is guaranteed.
    pub is_guaranteed: bool,
    /// The product's `allowed_actions`. Without them, it allows everything.
    pub allowed_actions: Option<Vec<ProductAllowedAction>>,
}

impl MediaBuy {
    /// A buy without packages or a currency, such as one to fill from your ad server.
    pub fn new(id: MediaBuyId, account_id: &str, life: Life) -> Self {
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

    /// A fresh id. These grow with time, so buys are listed in the order in which they were made.
    pub fn new_id() -> MediaBuyId {
        format!("mb_{}", Uuid::now_v7().simple()).into()
    }

    /// Its status now.
    pub fn status(&self) -> MediaBuyStatus {
        self.life.status(Utc::now())
    }

    /// The packages that aren't canceled.
    pub fn live_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_canceled())
    }

    /// The sum of their budgets.
    pub fn total_budget(&self) -> f64 {
        money::sum(self.live_lines().map(Line::budget))
    }

    /// The place in [`lines`](Self::lines) of the package that a request names at `field`.
    ///
    /// # Errors
    ///
    /// `PACKAGE_NOT_FOUND`.
    pub fn position(&self, package_id: &PackageId, field: &str) -> Result<usize, AdcpError> {
        let mut lines = self.lines.iter();
        let found = lines.position(|line| line.package.package_id == *package_id);
        found.ok_or_else(|| no_package(field))
    }

    /// Checks a buy that has been made or has grown.
    fn check_size(&self, field: &str) -> Result<(), AdcpError> {
        let json = serde_json::to_string(self).map_err(AdcpError::internal)?;
        check_at_most(field, weight(&json), LARGEST_BUY, "bytes for a media buy")?;
        self.lines
            .iter()
            .try_for_each(|line| check_creative_count(field, line.creative_ids().count()))
    }

    fn actions(&self, supported: &[MediaBuyAvailableActionId]) -> Actions<'_> {
        let packages = self
            .live_lines()
            .map(|line| (&line.package, line.allowed_actions.as_deref()));
        Actions::new(&self.life, supported.iter().copied(), packages, Utc::now())
            .with_daily_budget_cap(self.daily_budget_cap)
    }

    fn has_limited_actions(&self) -> bool {
        self.lines.iter().any(|line| line.allowed_actions.is_some())
    }

    /// Unless a product limits the actions, `valid_actions` says it all.
    fn available_actions(
        &self,
        supported: &[MediaBuyAvailableActionId],
    ) -> Option<Vec<MediaBuyAvailableAction>> {
        self.has_limited_actions()
            .then(|| self.actions(supported).available())
    }

    /// A package's id begins with that of its buy.
    fn next_package_id(&self) -> String {
        format!("{}-{}", self.id, self.lines.len() + 1)
    }

    fn id_of_package(package_id: &str) -> &str {
        package_id.rsplit_once('-').map_or(package_id, |(id, _)| id)
    }
}

impl Line {
    /// A package that isn't guaranteed, and allows every action.
    pub fn new(package: Package, price: PricingOption) -> Self {
        Self {
            package,
            price,
            is_guaranteed: false,
            allowed_actions: None,
        }
    }

    /// The package's budget.
    pub fn budget(&self) -> f64 {
        self.package.budget.unwrap_or_default()
    }

    /// Whether the package is canceled.
    pub fn is_canceled(&self) -> bool {
        self.package.canceled == Some(true)
    }

    fn creative_ids(&self) -> impl Iterator<Item = &CreativeId> {
        self.package
            .creative_assignments
            .iter()
            .flatten()
            .map(|assignment| &assignment.creative_id)
    }
}

fn check_creative_count(field: &str, count: usize) -> Result<(), AdcpError> {
    check_at_most(
        field,
        count,
        MOST_CREATIVES_A_PACKAGE,
        "creatives in a package",
    )
}

/// The `MEDIA_BUY_NOT_FOUND` for the id at `field`.
pub fn not_found(field: impl Into<String>) -> AdcpError {
    refusal(
        ErrorCode::MediaBuyNotFound,
        field,
        "there is no such media buy",
    )
}

fn no_package(field: &str) -> AdcpError {
    refusal(
        ErrorCode::PackageNotFound,
        field,
        "there is no such package",
    )
}
