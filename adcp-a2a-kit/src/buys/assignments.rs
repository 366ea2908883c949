//! Assigning creatives to packages.

use std::collections::{BTreeMap, HashMap};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CreativeAction, CreativeAssignment, CreativeId, CreativeStatus, PackageId,
    SyncCreativesSuccessCreativeAssignmentErrors as AssignmentErrors,
};
use chrono::Utc;
use tasks::sync_creatives::{AssignmentOperation, SuccessCreative};

use super::{Line, MediaBuy, check_creative_count, no_package};
use crate::creatives::{Review, failed, outcome_of};
use crate::lifecycle::check_may_assign;
use crate::records::Records;
use crate::refusals::{check_at_most, refusal};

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

    /// `status` is that of the subject, if it is in the library. An error leaves the buy as it was.
    fn apply(
        &self,
        buy: Option<&mut MediaBuy>,
        status: Option<CreativeStatus>,
    ) -> Result<(), AdcpError> {
        let field = &format!("{}package_id", self.place);
        let buy = buy.ok_or_else(|| no_package(field))?;
        let is_open = buy.life.check_open(Utc::now());
        is_open.map_err(|error| error.with_field(field))?;
        let number = buy.position(self.package_id, field)?;
        let stays = |id: &CreativeId| id != self.removed && id != self.subject();
        if self.added.is_some() {
            let creative = &format!("{}creative_id", self.place);
            let unknown = || {
                refusal(
                    ErrorCode::CreativeNotFound,
                    creative,
                    "there is no such creative",
                )
            };
            check_may_assign(status.ok_or_else(unknown)?, creative)?;
            let kept = buy.lines[number].creative_ids().filter(|id| stays(id));
            check_creative_count(field, kept.count() + 1)?;
        }
        let all = &mut buy.lines[number].package.creative_assignments;
        let assignments = all.get_or_insert_default();
        assignments.retain(|kept| stays(&kept.creative_id));
        assignments.extend(self.added.clone());
        all.take_if(|assignments| assignments.is_empty());
        Ok(())
    }

    fn first_result(&self, error: Option<&AdcpError>) -> SuccessCreative {
        match error.filter(|error| *error.code() == ErrorCode::CreativeNotFound) {
            Some(error) => failed(self.subject(), error.clone()),
            None => SuccessCreative::new(self.subject(), CreativeAction::Unchanged),
        }
    }
}

/// Makes the `assignments` and `assignment_operations` of a `sync_creatives`, and notes each in the
/// `results` that [`creatives::sync`](crate::creatives::sync) gave.
///
/// # Errors
///
/// `PACKAGE_NOT_FOUND`, `CREATIVE_NOT_FOUND`, `CREATIVE_REJECTED`, or `INVALID_STATE` for a buy that
/// has ended. With `validation_mode: "lenient"`, these go in the creative's `assignment_errors`.
pub async fn assign(
    records: &Records<'_>,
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
    let ids: Vec<_> = changes.iter().map(|it| it.subject().as_str()).collect();
    let stored = Review::of(records, ids).await?;
    let ids = results.iter().map(|result| result.creative_id.clone());
    let mut numbers: HashMap<_, usize> = ids.zip(0..).collect();

    // Each buy is read and written once, and only one is in memory at a time.
    let mut by_buy = BTreeMap::<_, Vec<_>>::new();
    for (index, change) in changes.iter().enumerate() {
        let id = MediaBuy::id_of_package(change.package_id.as_str());
        by_buy.entry(id).or_default().push(index);
    }
    let mut errors = vec![None; changes.len()];
    for (id, indices) in by_buy {
        records.check_workload("assignments")?;
        records.lock(id).await?;
        let mut buy = MediaBuy::find(records, id).await?;
        for index in indices {
            let subject = changes[index].subject();
            // A dry run has stored nothing, so the request's own results come first.
            let synced = numbers.get(subject).and_then(|it| results[*it].status);
            let status = synced.or(stored.get(subject.as_str()).map(|it| it.status));
            let outcome = changes[index].apply(buy.as_mut(), status);
            errors[index] = outcome_of(request, outcome.map(|()| None), Some)?;
        }
        let Some(mut buy) = buy else { continue };
        buy.check_size("assignments")?;
        if request.dry_run != Some(true) {
            // AdCP gives a buy no new revision for what `sync_creatives` does to it.
            buy.store(records).await?;
        }
    }

    for (change, error) in changes.iter().zip(errors) {
        let number = *numbers.entry(change.subject().clone()).or_insert_with(|| {
            results.push(change.first_result(error.as_ref()));
            results.len() - 1
        });
        let (result, package_id) = (&mut results[number], change.package_id.to_string());
        if let Some(error) = error {
            let all = &mut result.assignment_errors;
            let all = all.get_or_insert_with(|| Box::new(AssignmentErrors::new()));
            let message = format!("{}: {}", error.code(), error.message());
            all.entries.insert(package_id, message);
        } else if change.added.is_some() {
            result.assigned_to.get_or_insert_default().push(package_id);
        }
    }
    Ok(())
}

impl Line {
    /// Checks the creatives that an order or an update assigns to the package at `place`. One that
    /// isn't in the library passes, since it may be synced later.
    ///
    /// # Errors
    ///
    /// `CREATIVE_REJECTED`, or that of [`Records::check_workload`].
    pub async fn check_creatives(
        &self,
        records: &Records<'_>,
        place: &str,
    ) -> Result<(), AdcpError> {
        records.check_workload(place.trim_end_matches('.'))?;
        let ids: Vec<_> = self.creative_ids().map(CreativeId::as_str).collect();
        let reviews = Review::of(records, ids.clone()).await?;
        for (index, id) in ids.into_iter().enumerate() {
            if let Some(review) = reviews.get(id) {
                let field = format!("{place}creative_assignments[{index}].creative_id");
                check_may_assign(review.status, &field)?;
            }
        }
        Ok(())
    }
}
