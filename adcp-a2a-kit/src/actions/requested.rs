//! The actions that an update amounts to. A direction, such as more budget or less, is found by
//! comparing the request with the buy.

use std::cmp::Ordering;
use std::collections::HashMap;

use adcp_a2a_runtime::types::MediaBuyAvailableActionId::{self, *};
use adcp_a2a_runtime::types::{
    Nullable, Package, PackageId, PackageUpdate, Timestamp, UpdateMediaBuyRequest,
};

use super::Actions;
use crate::json::{self, members};
use crate::money;

/// Each action, with the package that it is about unless it is about the whole buy.
pub(super) fn of<'r>(
    request: &'r UpdateMediaBuyRequest,
    buy: &Actions<'_>,
) -> Vec<(MediaBuyAvailableActionId, Option<&'r PackageId>)> {
    if request.canceled == Some(true) {
        return vec![(Cancel, None)];
    }
    let packages: HashMap<_, _> = buy
        .packages
        .iter()
        .map(|(it, _)| (&it.package_id, *it))
        .collect();
    let total = money::sum(packages.values().filter_map(|it| it.budget));
    let is_shifted = request.start_time.is_some();
    let whole = [
        request
            .paused
            .filter(|it| *it != buy.life.is_paused())
            .map(|paused| if paused { Pause } else { Resume }),
        request.name.as_ref().map(|_| UpdateName),
        dates(is_shifted, &buy.life.end, request.end_time.as_ref()),
        request
            .total_budget
            .as_ref()
            .and_then(|new| money(Some(total), &Nullable::Value(new.amount))),
        money(buy.daily_budget_cap, &request.daily_budget_cap),
        request.pacing.map(|_| UpdatePacing),
        (!request.bidding.is_absent()).then_some(UpdateBidding),
        request.new_packages.as_ref().map(|_| AddPackages),
    ];
    let mut actions: Vec<_> = whole.into_iter().flatten().map(|it| (it, None)).collect();

    let updates = request.packages.iter().flatten();
    let updates: Vec<_> = updates
        .filter_map(|it| Some((it, *packages.get(&it.package_id)?)))
        .collect();
    let changes = updates
        .iter()
        .filter_map(|(new, old)| Some([*new.budget.value()?, -old.budget?]));
    let keeps_total = money::sum(changes.flatten()) == 0.0;
    for (update, package) in updates {
        let own = of_package(update, package, &buy.life.end, keeps_total);
        actions.extend(
            own.into_iter()
                .flatten()
                .map(|it| (it, Some(&update.package_id))),
        );
    }
    actions
}

fn of_package(
    update: &PackageUpdate,
    package: &Package,
    end: &Timestamp,
    keeps_total: bool,
) -> Vec<Option<MediaBuyAvailableActionId>> {
    if update.canceled == Some(true) {
        return vec![Some(RemovePackages)];
    }
    let is_moved = keeps_total && update.budget.value().is_some();
    let targeting = json::of(update.targeting_overlay.as_deref());
    let keywords = [
        update.keyword_targets_add.is_some(),
        update.keyword_targets_remove.is_some(),
        update.negative_keywords_add.is_some(),
        update.negative_keywords_remove.is_some(),
    ];
    let retargets =
        keywords.contains(&true) || members(&targeting).any(|(name, _)| name != "frequency_cap");
    let assignments = update.creative_assignments.as_ref().map(|new| {
        let old = package.creative_assignments.as_deref().unwrap_or_default();
        let only_removes = new.len() < old.len() && new.iter().all(|it| old.contains(it));
        if only_removes {
            RemoveCreative
        } else {
            UpdateCreativeAssignments
        }
    });
    vec![
        money(package.budget, &update.budget)
            .map(|it| if is_moved { ReallocateBudget } else { it }),
        money(package.daily_budget_cap, &update.daily_budget_cap),
        dates(
            update.start_time.is_some(),
            package.end_time.as_ref().unwrap_or(end),
            update.end_time.as_ref(),
        ),
        retargets.then_some(UpdateTargeting),
        targeting.get("frequency_cap").map(|_| UpdateFrequencyCaps),
        update.pacing.map(|_| UpdatePacing),
        (update.bid_price.is_some() || !update.bidding.is_absent()).then_some(UpdateBidding),
        update.creatives.as_ref().map(|_| ReplaceCreative),
        assignments,
    ]
}

/// No amount is no ceiling, and so is more than any.
fn money(old: Option<f64>, new: &Nullable<f64>) -> Option<MediaBuyAvailableActionId> {
    let ceiling = |amount: Option<f64>| amount.unwrap_or(f64::INFINITY);
    let change =
        (!new.is_absent()).then(|| ceiling(new.value().copied()).total_cmp(&ceiling(old)))?;
    pick(change, IncreaseBudget, DecreaseBudget)
}

fn dates(
    is_shifted: bool,
    old_end: &Timestamp,
    new_end: Option<&Timestamp>,
) -> Option<MediaBuyAvailableActionId> {
    if is_shifted {
        return Some(UpdateFlightDates);
    }
    pick(
        new_end?.to_utc().cmp(&old_end.to_utc()),
        ExtendFlight,
        ShortenFlight,
    )
}

fn pick<T>(change: Ordering, more: T, less: T) -> Option<T> {
    change
        .is_ne()
        .then_some(if change.is_gt() { more } else { less })
}
