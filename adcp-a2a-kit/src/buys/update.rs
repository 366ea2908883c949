//! Changing a buy. A change is made whole or not at all.

use adcp_a2a_runtime::media_buy::{apply_targeting, convert};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    AccountStatus, BudgetAllocation, MediaBuyAvailableActionId as Action, Package,
    PackageCancellation, PackageUpdate, Timestamp,
};
use chrono::Utc;

use super::packages::resolve_targeting;
use super::{Line, MediaBuy};
use crate::catalog::Catalog;
use crate::lifecycle::{MOST_PACKAGES, check_may_manage, check_may_spend};
use crate::money;
use crate::refusals::{check_at_most, invalid, refusal, refuse_unsupported};

/// All that [`MediaBuy::update`] can do. Where a function takes `supported`, pass those that you
/// offer for the buy. An update that you don't offer is yours to refuse.
pub const ACTIONS: &[Action] = &[
    Action::Pause,
    Action::Resume,
    Action::Cancel,
    Action::UpdateName,
    Action::ExtendFlight,
    Action::ShortenFlight,
    Action::UpdateFlightDates,
    Action::DecreaseBudget,
    Action::UpdateTargeting,
    Action::UpdatePacing,
    Action::UpdateCreativeAssignments,
    Action::AddPackages,
    Action::RemovePackages,
    Action::IncreaseBudget,
];

/// A buy as an update would leave it. Nothing is stored yet.
#[derive(Debug)]
#[non_exhaustive]
pub struct Update {
    /// The changed buy.
    pub buy: MediaBuy,
    /// The word for the buy's history, such as `paused`. Pass it to [`MediaBuy::save`].
    pub action: &'static str,
    /// The packages that are new or have new targeting or goals, for you to check what they name:
    /// each one's path in the request, such as `packages[0].`, and its place in the buy's `lines`.
    pub retargeted: Vec<(String, usize)>,
    /// The same for the packages that are new or have new creatives.
    pub reassigned: Vec<(String, usize)>,
    /// For each line, whether the request changed it.
    touched: Vec<bool>,
}

impl MediaBuy {
    /// Applies an `update_media_buy` to a copy of the buy. `account` is the status of its account.
    ///
    /// # Errors
    ///
    /// Those of [`Life::update`](crate::lifecycle::Life::update), of
    /// [`Actions::check`](crate::actions::Actions::check), of [`check_may_manage`], and of an order for the same packages.
    pub fn update(
        &self,
        request: UpdateMediaBuyRequest,
        account: AccountStatus,
        supported: &[Action],
        catalog: &Catalog,
    ) -> Result<Update, AdcpError> {
        check_may_manage(account)?;
        let entries = request.packages.as_ref().map_or(0, Vec::len);
        check_at_most("packages", entries, MOST_PACKAGES, "entries")?;
        let mut buy = self.clone();
        let mut update = Update {
            action: buy.life.update(&request, Utc::now())?,
            buy,
            retargeted: Vec::new(),
            reassigned: Vec::new(),
            touched: vec![false; self.lines.len()],
        };
        self.actions(supported).check(&request)?;
        if request.canceled == Some(true) {
            return Ok(update);
        }
        check_supported(&request)?;
        update.apply(request, catalog)?;

        let buy = &update.buy;
        if buy.total_budget() > self.total_budget()
            || buy.lines.len() > self.lines.len()
            || (self.life.is_paused() && !buy.life.is_paused())
        {
            check_may_spend(account)?;
        }
        buy.check_lines()?;
        // A buy that is too large can still be paused.
        if update.touched.contains(&true) || buy.name != self.name {
            buy.check_size("packages")?;
        }
        Ok(update)
    }

    /// A copy of the buy with the total and the end of an amendment.
    ///
    /// # Errors
    ///
    /// The buy has ended, its products limit its actions, or a package no longer fits.
    pub fn amend(&self, total: f64, end: Timestamp) -> Result<Self, AdcpError> {
        self.life.check_open(Utc::now())?;
        if self.has_limited_actions() {
            let message = "the products limit what may be done to this buy";
            return Err(AdcpError::new(ErrorCode::ActionNotAllowed, message));
        }
        let mut buy = self.clone();
        buy.life.end = end;
        buy.redistribute(total, &self.currency)?;
        buy.check_lines().map(|()| buy)
    }

    fn check_lines(&self) -> Result<(), AdcpError> {
        if self.live_lines().next().is_none() {
            let message = "this would leave no package; cancel the media buy instead";
            return Err(invalid("packages", message));
        }
        // A new flight must still hold the packages that have dates of their own.
        self.live_lines()
            .try_for_each(|line| self.check_line(line, ""))
    }

    /// Scales every budget to a new total.
    fn redistribute(&mut self, amount: f64, currency: &str) -> Result<(), AdcpError> {
        if currency != self.currency {
            return Err(invalid(
                "total_budget.currency",
                format!("the media buy is in {}", self.currency),
            ));
        }
        let budgets: Vec<_> = self.live_lines().map(Line::budget).collect();
        let lines = self.lines.iter_mut().filter(|line| !line.is_canceled());
        for (line, share) in lines.zip(money::split(amount, &budgets, currency)) {
            line.package.budget = Some(share);
        }
        let checked = self
            .live_lines()
            .try_for_each(|line| self.check_line(line, ""));
        checked.map_err(|error| error.with_field("total_budget.amount"))
    }
}

impl Update {
    /// A `control_media_buy` as a request for [`MediaBuy::update`], which has each of its controls
    /// under the same name.
    ///
    /// # Errors
    ///
    /// `UNSUPPORTED_FEATURE` for `catalog_ids`.
    pub fn request_for_control(
        control: &ControlMediaBuyRequest,
    ) -> Result<UpdateMediaBuyRequest, AdcpError> {
        for (index, package) in control.packages.iter().flatten().enumerate() {
            let place = format!("packages[{index}].");
            refuse_unsupported(&place, &[("catalog_ids", package.catalog_ids.is_some())])?;
        }
        convert(control)
    }

    pub(super) fn affected(&self) -> impl Iterator<Item = &Package> {
        let lines = self.buy.lines.iter().zip(&self.touched);
        lines.filter_map(|(line, is_touched)| is_touched.then_some(&line.package))
    }

    fn apply(
        &mut self,
        request: UpdateMediaBuyRequest,
        catalog: &Catalog,
    ) -> Result<(), AdcpError> {
        let buy = &mut self.buy;
        buy.name = request.name.or(buy.name.take());
        buy.pacing = request.pacing.or(buy.pacing);
        request.daily_budget_cap.apply_to(&mut buy.daily_budget_cap);
        if let Some(total) = &request.total_budget {
            buy.redistribute(total.amount, &total.currency)?;
            self.touched = buy.lines.iter().map(|line| !line.is_canceled()).collect();
        }
        for (index, change) in request.packages.into_iter().flatten().enumerate() {
            let place = format!("packages[{index}].");
            let field = format!("{place}package_id");
            let number = buy.position(&change.package_id, &field)?;
            // Each entry goes through its whole package, so repeating one would multiply the work.
            if std::mem::replace(&mut self.touched[number], true) {
                return Err(invalid(field, "an earlier entry changes the same package"));
            }
            let retargets =
                change.targeting_overlay.is_some() || change.optimization_goals.is_some();
            let reassigns = change.creative_assignments.is_some();
            buy.lines[number].change(change, &place)?;
            let line = &buy.lines[number];
            if line.is_canceled() {
                continue;
            }
            buy.check_line(line, &place)?;
            if retargets {
                let id = line.package.product_id.as_ref();
                if let Some(product) = id.and_then(|id| catalog.get(id.as_str())) {
                    resolve_targeting(&product, &mut buy.lines[number].package, &place)?;
                }
                self.retargeted.push((place.clone(), number));
            }
            if reassigns {
                self.reassigned.push((place, number));
            }
        }
        for (index, package) in request.new_packages.into_iter().flatten().enumerate() {
            let (place, number) = (format!("new_packages[{index}]."), buy.lines.len());
            buy.add_package(catalog, package, &place)?;
            self.touched.push(true);
            self.retargeted.push((place.clone(), number));
            self.reassigned.push((place, number));
        }
        Ok(())
    }
}

fn check_supported(request: &UpdateMediaBuyRequest) -> Result<(), AdcpError> {
    if request.total_budget.is_some()
        && (request.packages.is_some() || request.new_packages.is_some())
    {
        return Err(refusal(
            ErrorCode::ValidationError,
            "total_budget",
            "change either the total or the packages, not both",
        ));
    }
    refuse_unsupported(
        "",
        &[
            ("bidding", request.bidding.value().is_some()),
            (
                "budget_allocation",
                matches!(
                    request.budget_allocation.as_deref(),
                    Some(BudgetAllocation::SellerOptimized(_))
                ),
            ),
            (
                "budget_cap_timezone",
                request.budget_cap_timezone.value().is_some(),
            ),
            ("frequency_cap", request.frequency_cap.value().is_some()),
        ],
    )
}

impl Line {
    fn change(&mut self, update: PackageUpdate, place: &str) -> Result<(), AdcpError> {
        if self.is_canceled() {
            return Err(refusal(
                ErrorCode::InvalidState,
                format!("{place}package_id"),
                "the package is canceled",
            ));
        }
        refuse_unsupported(
            place,
            &[
                ("bidding", update.bidding.value().is_some()),
                ("catalogs", update.catalogs.is_some()),
                ("creatives", update.creatives.is_some()),
                (
                    "min_spend_target",
                    update.min_spend_target.value().is_some(),
                ),
                ("keyword_targets_add", update.keyword_targets_add.is_some()),
                (
                    "keyword_targets_remove",
                    update.keyword_targets_remove.is_some(),
                ),
                (
                    "negative_keywords_add",
                    update.negative_keywords_add.is_some(),
                ),
                (
                    "negative_keywords_remove",
                    update.negative_keywords_remove.is_some(),
                ),
            ],
        )?;
        let package = &mut self.package;
        if update.canceled == Some(true) {
            let cancellation = adcp!(PackageCancellation {
                canceled_at: Timestamp::now(),
                canceled_by: "buyer",
                reason?: update.cancellation_reason,
            });
            (package.canceled, package.cancellation) = (Some(true), Some(Box::new(cancellation)));
            return Ok(());
        }
        update.budget.apply_to(&mut package.budget);
        update
            .daily_budget_cap
            .apply_to(&mut package.daily_budget_cap);
        package.bid_price = update.bid_price.or(package.bid_price);
        package.impressions = update.impressions.or(package.impressions);
        package.pacing = update.pacing.or(package.pacing);
        package.paused = update.paused.or(package.paused);
        package.start_time = update.start_time.or(package.start_time.take());
        package.end_time = update.end_time.or(package.end_time.take());
        package.creative_assignments = update
            .creative_assignments
            .or(package.creative_assignments.take());
        package.optimization_goals = update
            .optimization_goals
            .or(package.optimization_goals.take());
        match &update.targeting_overlay {
            Some(changes) => apply_targeting(&mut package.targeting_overlay, changes),
            None => Ok(()),
        }
    }
}
