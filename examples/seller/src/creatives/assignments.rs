//! Assigning creatives to packages, as a part of `sync_creatives`.

use std::collections::{BTreeMap, HashMap};

use adcp_a2a_kit::refusals::{check_at_most, refusal};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreativeAssignment, CreativeId, PackageId};
use chrono::Utc;
use tasks::sync_creatives::{AssignmentOperation, SuccessCreative};

use super::Creative;
use crate::books::Books;
use crate::buys::MediaBuy;

const MOST_CHANGES: usize = 5000;

/// One change to a package's creatives.
struct Change<'a> {
    place: String,
    package_id: &'a PackageId,
    removed: &'a CreativeId,
    added: Option<CreativeAssignment>,
}

fn changes(request: &SyncCreativesRequest) -> Vec<Change<'_>> {
    let assignment = |creative_id: &CreativeId, weight: Option<f64>, ids: &Option<Vec<String>>| {
        Some(adcp!(CreativeAssignment { creative_id, weight?, placement_ids?: ids.clone() }))
    };
    let mut changes = Vec::new();
    for (index, it) in request.assignments.iter().flatten().enumerate() {
        let added = assignment(&it.creative_id, it.weight, &it.placement_ids);
        changes.push(Change {
            place: format!("assignments[{index}]."),
            package_id: &it.package_id,
            removed: &it.creative_id,
            added,
        });
    }
    for (index, operation) in request.assignment_operations.iter().flatten().enumerate() {
        let (package_id, removed, added) = match operation {
            AssignmentOperation::Assign(it) => (
                &it.package_id,
                &it.creative_id,
                assignment(&it.creative_id, it.weight, &it.placement_ids),
            ),
            AssignmentOperation::Replace(it) => (
                &it.package_id,
                &it.replaces_creative_id,
                assignment(&it.creative_id, it.weight, &it.placement_ids),
            ),
            AssignmentOperation::Unassign(it) => (&it.package_id, &it.creative_id, None),
            _ => continue,
        };
        changes.push(Change {
            place: format!("assignment_operations[{index}]."),
            package_id,
            removed,
            added,
        });
    }
    changes
}

impl Change<'_> {
    /// The creative whose result reports the change.
    fn subject(&self) -> &CreativeId {
        self.added
            .as_ref()
            .map_or(self.removed, |added| &added.creative_id)
    }

    fn refusal(&self, code: ErrorCode, member: &str, message: impl Into<String>) -> AdcpError {
        refusal(code, format!("{}{member}", self.place), message)
    }

    fn no_package(&self) -> AdcpError {
        self.refusal(
            ErrorCode::PackageNotFound,
            "package_id",
            "there is no such package",
        )
    }

    fn apply(&self, buy: &mut MediaBuy) -> Result<(), AdcpError> {
        let is_open = buy.life.check_open(Utc::now());
        is_open.map_err(|error| error.with_field(format!("{}package_id", self.place)))?;
        let line = buy
            .lines
            .iter_mut()
            .find(|line| line.package.package_id == *self.package_id)
            .ok_or_else(|| self.no_package())?;
        let assignments = line.package.creative_assignments.get_or_insert_default();
        assignments.retain(|kept| {
            kept.creative_id != *self.removed && kept.creative_id != *self.subject()
        });
        assignments.extend(self.added.clone());
        line.package
            .creative_assignments
            .take_if(|assignments| assignments.is_empty());
        line.check_creatives(&format!("{}package_id", self.place))
    }
}

/// Makes the request's changes, and notes each in its creative's result.
pub(super) async fn apply(
    books: &Books<'_>,
    request: &SyncCreativesRequest,
    results: &mut Vec<SuccessCreative>,
) -> Result<(), AdcpError> {
    let changes = changes(request);
    check_at_most(
        "assignments",
        changes.len(),
        MOST_CHANGES,
        "assignments at a time",
    )?;
    // Each buy is read and written once, and only one is in memory at a time.
    let mut by_buy = BTreeMap::<_, Vec<_>>::new();
    for change in &changes {
        by_buy
            .entry(MediaBuy::id_of_package(change.package_id.as_str()))
            .or_default()
            .push(change);
    }
    for (id, changes) in by_buy {
        books.check_workload("assignments")?;
        books.lock(id).await?;
        let mut buy = MediaBuy::find(books, id)
            .await?
            .ok_or_else(|| changes[0].no_package())?;
        changes
            .iter()
            .try_for_each(|change| change.apply(&mut buy))?;
        buy.check_size("assignments")?;
        if request.dry_run != Some(true) {
            // AdCP gives a buy no new revision for what `sync_creatives` does to it.
            buy.store(books).await?;
        }
    }

    let ids: Vec<_> = changes.iter().map(|it| it.subject().as_str()).collect();
    let stored = books.look_up::<Creative>("1", ids).await?;
    let ids = results.iter().map(|result| result.creative_id.clone());
    let mut numbers: HashMap<_, _> = ids.zip(0..).collect();
    for change in &changes {
        let id = change.subject();
        if change.added.is_some() && !numbers.contains_key(id) && !stored.contains_key(id.as_str())
        {
            return Err(change.refusal(
                ErrorCode::CreativeNotFound,
                "creative_id",
                "there is no such creative",
            ));
        }
        let number = *numbers.entry(id.clone()).or_insert_with(|| {
            results.push(adcp!(tasks::sync_creatives::SuccessCreative {
                creative_id: id,
                action: "unchanged"
            }));
            results.len() - 1
        });
        if change.added.is_some() {
            results[number]
                .assigned_to
                .get_or_insert_default()
                .push(change.package_id.to_string());
        }
    }
    Ok(())
}
