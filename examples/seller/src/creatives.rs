//! Each account's library of creatives. They are approved as they arrive.

use std::collections::{BTreeMap, HashSet};

use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CreativeAction, CreativeAssignment, CreativeFilters, CreativeId, CreativeStatus,
    ListCreativesResponseCreative as Listed, ListCreativesResponseQuerySummary, PackageId,
    SyncCreativesRequestAssignmentOperation as Operation, SyncCreativesRequestCreative as Content,
    SyncCreativesSuccess, SyncCreativesSuccessCreative as Synced, Timestamp,
};
use adcp_a2a_runtime::{Recovery, Release};
use serde::{Deserialize, Serialize};

use crate::books::{Books, Page, Record};
use crate::buys::MediaBuy;
use crate::errors::{invalid, refusal, refuse_unsupported};
use crate::{Seller, accounts};

/// The lock under which a caller's creatives are changed.
pub(crate) const LOCK: &str = "creatives";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Creative {
    account_id: String,
    content: Content,
    pub(crate) status: CreativeStatus,
    pub(crate) rejection_reason: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Record for Creative {
    const TABLE: &str = "creatives";

    fn id(&self) -> &str {
        self.content.creative_id.as_str()
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }
}

impl Creative {
    pub(crate) fn new(account_id: &str, content: Content) -> Self {
        Self {
            account_id: account_id.to_owned(),
            content,
            status: CreativeStatus::Approved,
            rejection_reason: None,
            created_at: Timestamp::now(),
            updated_at: Timestamp::now(),
        }
    }

    pub(crate) fn is_approved(&self) -> bool {
        self.status == CreativeStatus::Approved
    }

    fn matches(&self, filters: &CreativeFilters) -> bool {
        let content = &self.content;
        let has_tag = |tag| content.tags.iter().flatten().any(|own| own == tag);
        let (created, updated) = (self.created_at.to_utc(), self.updated_at.to_utc());
        filters
            .creative_ids
            .as_ref()
            .is_none_or(|ids| ids.iter().any(|id| id == self.id()))
            && filters
                .statuses
                .as_ref()
                .is_none_or(|statuses| statuses.contains(&self.status))
            && filters.format_kinds.as_ref().is_none_or(|kinds| {
                kinds
                    .iter()
                    .any(|kind| Some(kind) == content.format_kind.as_ref())
            })
            && filters
                .name_contains
                .as_ref()
                .is_none_or(|part| content.name.to_lowercase().contains(&part.to_lowercase()))
            && filters.tags.iter().flatten().all(has_tag)
            && filters
                .tags_any
                .as_ref()
                .is_none_or(|tags| tags.iter().any(has_tag))
            && filters
                .created_after
                .as_ref()
                .is_none_or(|time| created > time.to_utc())
            && filters
                .created_before
                .as_ref()
                .is_none_or(|time| created < time.to_utc())
            && filters
                .updated_after
                .as_ref()
                .is_none_or(|time| updated > time.to_utc())
            && filters
                .updated_before
                .as_ref()
                .is_none_or(|time| updated < time.to_utc())
    }

    fn into_listed(self) -> Result<Listed, AdcpError> {
        let content = self.content;
        let mut listed = Listed::new(
            content.creative_id,
            content.name,
            self.status,
            self.created_at,
            self.updated_at,
        )
        .with_assets(convert(&content.assets)?);
        listed.format_id = content.format_id;
        listed.format_kind = content.format_kind;
        listed.format_option_ref = content.format_option_ref;
        listed.tags = content.tags;
        Ok(listed)
    }
}

/// Adds creatives to the account's library or replaces them, and assigns them to packages.
#[adcp_skill(transactional)]
pub(crate) async fn sync_creatives(
    cx: Context<Seller>,
    request: SyncCreativesRequest,
) -> Result<SyncCreativesResponse, AdcpError> {
    let account_id = accounts::named(&cx)?.id();
    let library = Books::of(&cx).within(account_id);
    let is_real = request.dry_run != Some(true);
    library.lock(LOCK).await?;

    let mut results = Vec::new();
    let mut named = HashSet::new();
    for (index, content) in request.creatives.iter().flatten().enumerate() {
        let id = &content.creative_id;
        if !named.insert(id.as_str()) {
            return Err(invalid(
                format!("creatives[{index}].creative_id"),
                "an earlier creative has the same id",
            ));
        }
        if request
            .creative_ids
            .as_ref()
            .is_some_and(|only| !only.contains(id))
        {
            continue;
        }
        refuse_unsupported(
            &format!("creatives[{index}]."),
            &[("localization", content.localization.value().is_some())],
        )?;
        let new = Creative::new(account_id, content.clone());
        let (creative, action) = match library.get::<Creative>(id.as_str()).await? {
            None => (new, CreativeAction::Created),
            Some(old) if old.content == *content && old.status != CreativeStatus::Archived => {
                (old, CreativeAction::Unchanged)
            }
            Some(old) => (
                Creative {
                    created_at: old.created_at,
                    ..new
                },
                CreativeAction::Updated,
            ),
        };
        if is_real && action != CreativeAction::Unchanged {
            library.put(&creative).await?;
        }
        results.push(Synced::new(id, action).with_status(creative.status));
    }
    if request.delete_missing == Some(true) {
        for mut creative in library.all::<Creative>().await? {
            if !named.contains(creative.id()) && creative.status != CreativeStatus::Archived {
                creative.status = CreativeStatus::Archived;
                if is_real {
                    library.put(&creative).await?;
                }
                results.push(Synced::new(creative.id(), CreativeAction::Deleted));
            }
        }
    }
    assign(Books::of(&cx), &request, &mut results).await?;

    let mut response = SyncCreativesSuccess::new(results);
    response.dry_run = request.dry_run;
    Ok(response.into())
}

/// One change to a package's creatives.
struct Change<'a> {
    place: String,
    package_id: &'a PackageId,
    removed: &'a CreativeId,
    added: Option<CreativeAssignment>,
}

fn changes(request: &SyncCreativesRequest) -> Vec<Change<'_>> {
    let assignment = |id: &CreativeId, weight, placement_ids: &Option<Vec<String>>| {
        let mut assignment = CreativeAssignment::new(id);
        (assignment.weight, assignment.placement_ids) = (weight, placement_ids.clone());
        Some(assignment)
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
            Operation::Assign(it) => (
                &it.package_id,
                &it.creative_id,
                assignment(&it.creative_id, it.weight, &it.placement_ids),
            ),
            Operation::Replace(it) => (
                &it.package_id,
                &it.replaces_creative_id,
                assignment(&it.creative_id, it.weight, &it.placement_ids),
            ),
            Operation::Unassign(it) => (&it.package_id, &it.creative_id, None),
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

async fn assign(
    books: Books<'_>,
    request: &SyncCreativesRequest,
    results: &mut Vec<Synced>,
) -> Result<(), AdcpError> {
    let mut buys = BTreeMap::new();
    for Change {
        place,
        package_id,
        removed,
        added,
    } in changes(request)
    {
        let no_package = || {
            refusal(
                ErrorCode::PackageNotFound,
                format!("{place}package_id"),
                "there is no such package",
            )
        };
        let buy_id = MediaBuy::id_of_package(package_id.as_str());
        if !buys.contains_key(buy_id) {
            let locked = MediaBuy::lock(books, buy_id).await;
            let buy = locked.map_err(|error| {
                if error.recovery() == Recovery::Transient {
                    error
                } else {
                    no_package()
                }
            })?;
            buys.insert(buy_id, buy);
        }
        let buy = buys.get_mut(buy_id).ok_or_else(no_package)?;
        if buy.has_ended() {
            return Err(refusal(
                ErrorCode::InvalidState,
                format!("{place}package_id"),
                format!("the media buy is {}", buy.status()),
            ));
        }
        let line = buy
            .lines
            .iter_mut()
            .find(|line| line.package.package_id == *package_id)
            .ok_or_else(no_package)?;
        let id = added
            .as_ref()
            .map_or(removed, |added| &added.creative_id)
            .clone();
        let number = match results.iter().position(|result| result.creative_id == id) {
            Some(number) => number,
            None if added.is_none() || books.get::<Creative>(id.as_str()).await?.is_some() => {
                results.push(Synced::new(&id, CreativeAction::Unchanged));
                results.len() - 1
            }
            None => {
                return Err(refusal(
                    ErrorCode::CreativeNotFound,
                    format!("{place}creative_id"),
                    "there is no such creative",
                ));
            }
        };
        let assignments = line.package.creative_assignments.get_or_insert_default();
        assignments.retain(|kept| kept.creative_id != *removed && kept.creative_id != id);
        if let Some(added) = added {
            assignments.push(added);
            results[number]
                .assigned_to
                .get_or_insert_default()
                .push(package_id.to_string());
        }
        line.package
            .creative_assignments
            .take_if(|assignments| assignments.is_empty());
    }
    if request.dry_run != Some(true) {
        for buy in buys.values_mut() {
            buy.save(books, "updated_packages").await?;
        }
    }
    Ok(())
}

/// Lists the creatives in the library. Archived ones are listed only when their status is asked for.
#[adcp_skill]
pub(crate) async fn list_creatives(
    cx: Context<Seller>,
    request: ListCreativesRequest,
) -> Result<ListCreativesResponse, AdcpError> {
    let filters = request
        .filters
        .map_or_else(CreativeFilters::new, |filters| *filters);
    refuse_unsupported(
        "filters.",
        &[
            ("accounts", filters.accounts.is_some()),
            (
                "assigned_to_packages",
                filters.assigned_to_packages.is_some(),
            ),
            ("media_buy_ids", filters.media_buy_ids.is_some()),
            ("unassigned", filters.unassigned.is_some()),
            ("has_served", filters.has_served.is_some()),
            ("has_variables", filters.has_variables.is_some()),
            ("format_ids", filters.format_ids.is_some()),
            ("asset_types", filters.asset_types.is_some()),
            ("concept_ids", filters.concept_ids.is_some()),
            ("indicator_types", filters.indicator_types.is_some()),
        ],
    )?;
    let mut creatives: Vec<Creative> = Books::of(&cx).all().await?;
    creatives.retain(|creative| {
        creative.matches(&filters)
            && (filters.statuses.is_some() || creative.status != CreativeStatus::Archived)
    });
    if cx.release() == Release::V3_0 {
        // It can't describe a creative without a `format_id`.
        creatives.retain(|creative| creative.content.format_id.is_some());
    }
    let total = creatives.len() as u64;
    let (creatives, pagination) = Page::of(creatives, request.pagination.as_deref())?;
    let summary = ListCreativesResponseQuerySummary::new(total, creatives.len() as u64);
    let listed = creatives
        .into_iter()
        .map(Creative::into_listed)
        .collect::<Result<Vec<_>, _>>()?;
    Ok(ListCreativesResponse::new(summary, pagination, listed))
}
