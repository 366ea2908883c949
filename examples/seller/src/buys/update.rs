//! Changing a buy. A change is made whole or not at all.

use adcp_a2a_kit::lifecycle::check_may_spend;
use adcp_a2a_kit::money;
use adcp_a2a_kit::refusals::{check_at_most, invalid, refusal, refuse_unsupported};
use adcp_a2a_kit::reports::Requested;
use adcp_a2a_runtime::media_buy::{apply_targeting, convert};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    BudgetAllocation, Package, PackageCancellation, PackageUpdate, Timestamp,
};
use chrono::Utc;

use super::order::MOST_PACKAGES;
use super::references::check_references;
use super::{APPROVAL_LIMIT, Line, MediaBuy};
use crate::books::Books;
use crate::{Seller, accounts};

/// Pauses, resumes or cancels a buy, or changes its dates, budgets, bids, targeting or creatives.
#[adcp_skill(transactional)]
pub(crate) async fn update_media_buy(
    cx: Context<Seller>,
    request: UpdateMediaBuyRequest,
) -> Result<UpdateMediaBuyResponse, AdcpError> {
    let (buy, affected) = change(&cx, request).await?;
    let success = adcp!(tasks::update_media_buy::Success {
        media_buy_id: &buy.id,
        media_buy_status: buy.status(),
        revision: buy.life.revision(),
        valid_actions: buy.actions().valid(),
        available_actions?: buy.available_actions(),
        affected_packages: affected,
        total_budget: buy.total_budget(),
        currency: buy.currency,
        name?: buy.name,
        daily_budget_cap?: buy.daily_budget_cap,
        sandbox?: accounts::sandbox_flag(&cx),
    });
    Ok(success.into())
}

/// Pauses, resumes or cancels a buy at a known revision, or changes its budgets or targeting.
#[adcp_skill(transactional)]
pub(crate) async fn control_media_buy(
    cx: Context<Seller>,
    request: ControlMediaBuyRequest,
) -> Result<ControlMediaBuyResponse, AdcpError> {
    for (index, package) in request.packages.iter().flatten().enumerate() {
        refuse_unsupported(
            &format!("packages[{index}]."),
            &[("catalog_ids", package.catalog_ids.is_some())],
        )?;
    }
    // Every control is also a member of an update, under the same name.
    let (buy, affected) = change(&cx, convert(&request)?).await?;
    let applied = adcp!(tasks::control_media_buy::Applied {
        media_buy_id: &buy.id,
        media_buy_status: buy.status(),
        revision: buy.life.revision(),
        affected_package_ids: affected.into_iter().map(|package| package.package_id),
        available_actions: buy.actions().controls()
    });
    Ok(applied.into())
}

/// Gives the changed buy, and those of its packages that the request touched.
async fn change(
    cx: &Context<Seller>,
    request: UpdateMediaBuyRequest,
) -> Result<(MediaBuy, Vec<Package>), AdcpError> {
    let entries = request.packages.as_ref().map_or(0, Vec::len);
    check_at_most("packages", entries, MOST_PACKAGES, "entries")?;
    let webhook = Requested::check(cx, request.reporting_webhook.as_deref()).await?;
    let books = &Books::of(cx);
    let mut buy = MediaBuy::lock(books, request.media_buy_id.as_str()).await?;
    let (before, catalog) = (buy.clone(), cx.catalog_for(cx.caller()));
    let action = buy.life.update(&request, Utc::now())?;
    before.actions().check(&request)?;
    if request.canceled == Some(true) {
        buy.save(books, action).await?;
        return Ok((buy, Vec::new()));
    }

    check_supported(&request)?;
    buy.name = request.name.or(buy.name);
    buy.pacing = request.pacing.or(buy.pacing);
    request.daily_budget_cap.apply_to(&mut buy.daily_budget_cap);

    let mut touched = vec![false; buy.lines.len()];
    if let Some(total) = &request.total_budget {
        buy.redistribute(total.amount, &total.currency)?;
        touched = buy.lines.iter().map(|line| !line.is_canceled()).collect();
    }
    for (index, update) in request.packages.into_iter().flatten().enumerate() {
        let place = format!("packages[{index}].");
        let Some(number) = buy
            .lines
            .iter()
            .position(|line| line.package.package_id == update.package_id)
        else {
            return Err(refusal(
                ErrorCode::PackageNotFound,
                format!("{place}package_id"),
                "the media buy has no such package",
            ));
        };
        // Each entry goes through its whole package, so repeating one would multiply the work.
        if touched[number] {
            return Err(invalid(
                format!("{place}package_id"),
                "an earlier entry changes the same package",
            ));
        }
        let has_references =
            update.targeting_overlay.is_some() || update.optimization_goals.is_some();
        buy.lines[number].change(update, &place)?;
        if !buy.lines[number].is_canceled() {
            buy.check_line(&buy.lines[number], &place)?;
        }
        if has_references {
            check_references(books, &catalog, &buy.lines[number].package, &place).await?;
        }
        touched[number] = true;
    }
    for (index, package) in request.new_packages.into_iter().flatten().enumerate() {
        buy.add_package(cx, &catalog, package, &format!("new_packages[{index}]."))
            .await?;
        touched.push(true);
    }
    if buy.total_budget() > before.total_budget()
        || (before.life.is_paused() && !buy.life.is_paused())
    {
        check_may_spend(accounts::named(cx)?.status)?;
    }
    check_commitment(&before, &buy)?;
    buy.report_to(webhook, &catalog)?;
    // A buy that is too large can still be paused.
    if touched.contains(&true) || buy.name != before.name {
        buy.check_size("packages")?;
    }

    buy.save(books, action).await?;
    let affected = buy
        .lines
        .iter()
        .zip(touched)
        .filter(|(_, is_touched)| *is_touched);
    let affected = affected.map(|(line, _)| line.package.clone()).collect();
    Ok((buy, affected))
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

/// What a new buy would have been refused or held for, an update can't slip in.
pub(super) fn check_commitment(before: &MediaBuy, after: &MediaBuy) -> Result<(), AdcpError> {
    if after.live_lines().next().is_none() {
        return Err(invalid(
            "packages",
            "this would leave no package; cancel the media buy instead",
        ));
    }
    // An insertion order covers only the amount that it was signed for.
    if after.total_budget() > before.total_budget().max(APPROVAL_LIMIT) {
        let message = format!(
            "more budget above {APPROVAL_LIMIT} {} needs a new insertion order",
            after.currency
        );
        return Err(AdcpError::new(ErrorCode::RequoteRequired, message)
            .with_suggestion("make a new buy, with io_acceptance"));
    }
    if after.lines[before.lines.len()..]
        .iter()
        .any(|line| line.is_guaranteed)
    {
        let error = refusal(
            ErrorCode::RequoteRequired,
            "new_packages",
            "guaranteed inventory needs the seller's approval",
        );
        return Err(error.with_suggestion("make a new buy for it"));
    }
    let reserves_more = |(old, new): (&Line, &Line)| {
        new.is_guaranteed
            && (new.budget() > old.budget() || new.package.impressions > old.package.impressions)
    };
    if before.lines.iter().zip(&after.lines).any(reserves_more) {
        let message = "more guaranteed inventory needs the seller's approval";
        return Err(AdcpError::new(ErrorCode::RequoteRequired, message)
            .with_suggestion("make a new buy for the increase"));
    }
    // A new flight must still hold the packages that have dates of their own.
    after
        .live_lines()
        .try_for_each(|line| after.check_line(line, ""))
}

impl MediaBuy {
    /// Scales every budget to a new total.
    pub(super) fn redistribute(&mut self, amount: f64, currency: &str) -> Result<(), AdcpError> {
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
