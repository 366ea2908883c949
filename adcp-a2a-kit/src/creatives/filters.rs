//! Listing the library. The database applies the filters, so only the page is read.

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::CreativeFilters;

use super::Creative;
use crate::records::{Filter, Records, digest, instant, text};
use crate::refusals::{check_at_most, refuse_unsupported};

pub(crate) const MOST_VALUES: usize = 100;
const LONGEST_NAME_PART: usize = 500;

/// Answers `list_creatives`. Archived creatives are listed only when their status is asked for.
/// [`buys::list_creatives`](crate::buys::list_creatives) can also filter by media buy.
///
/// # Errors
///
/// `UNSUPPORTED_FEATURE` for a filter that it can't apply, and `INVALID_REQUEST` for one too long.
pub async fn list(
    records: &Records<'_>,
    request: &ListCreativesRequest,
    release: Release,
) -> Result<ListCreativesResponse, AdcpError> {
    let filters = request.filters.as_deref();
    let by_buy = filters.is_some_and(|it| it.media_buy_ids.is_some());
    refuse_unsupported("filters.", &[("media_buy_ids", by_buy)])?;
    list_among(records, request, release, None).await
}

/// Like [`list`], with the filter `media_buy_ids` already turned into the ids of their creatives.
pub(crate) async fn list_among(
    records: &Records<'_>,
    request: &ListCreativesRequest,
    release: Release,
    ids: Option<&[&str]>,
) -> Result<ListCreativesResponse, AdcpError> {
    let none = CreativeFilters::new();
    let filters = request.filters.as_deref().unwrap_or(&none);
    refuse_unsupported(
        "filters.",
        &[
            ("accounts", filters.accounts.is_some()),
            (
                "assigned_to_packages",
                filters.assigned_to_packages.is_some(),
            ),
            ("unassigned", filters.unassigned.is_some()),
            ("has_served", filters.has_served.is_some()),
            ("has_variables", filters.has_variables.is_some()),
            ("format_ids", filters.format_ids.is_some()),
            ("asset_types", filters.asset_types.is_some()),
            ("concept_ids", filters.concept_ids.is_some()),
            ("indicator_types", filters.indicator_types.is_some()),
        ],
    )?;
    let mut wanted = conditions(filters)?;
    if let Some(ids) = ids {
        wanted = wanted.and_in("id", ids);
    }
    if release.as_str() == "3.0" {
        // It can't describe a creative without a `format_id`.
        wanted = wanted.and("has_format_id", []);
    }
    let (creatives, pagination) = records
        .page::<Creative>(&wanted, request.pagination.as_deref())
        .await?;
    let listed = creatives
        .into_iter()
        .map(Creative::into_listed)
        .collect::<Result<Vec<_>, _>>()?;
    Ok(adcp!(ListCreativesResponse {
        query_summary: {
            total_matching: pagination.total_count.unwrap_or_default(),
            returned: listed.len() as u64,
        },
        pagination,
        creatives: listed,
    }))
}

fn conditions(filters: &CreativeFilters) -> Result<Filter, AdcpError> {
    let part = filters.name_contains.as_deref().filter(|it| !it.is_empty());
    check_at_most(
        "filters.name_contains",
        part.map_or(0, str::len),
        LONGEST_NAME_PART,
        "bytes",
    )?;
    let mut wanted = Filter::default()
        .and_if(
            "replace(lowercase_name, ?, '') <> lowercase_name",
            part.map(|part| text(part.to_lowercase())),
        )
        .and_if(
            "created_at > ?",
            filters.created_after.as_ref().map(instant),
        )
        .and_if(
            "created_at < ?",
            filters.created_before.as_ref().map(instant),
        )
        .and_if(
            "updated_at > ?",
            filters.updated_after.as_ref().map(instant),
        )
        .and_if(
            "updated_at < ?",
            filters.updated_before.as_ref().map(instant),
        );
    if filters.statuses.is_none() {
        wanted = wanted.and("status <> 'archived'", []);
    }
    let lists: [(_, _, Option<Vec<&str>>); 3] = [
        (
            "filters.creative_ids",
            "id",
            filters
                .creative_ids
                .as_ref()
                .map(|ids| ids.iter().map(String::as_str).collect()),
        ),
        (
            "filters.statuses",
            "status",
            filters
                .statuses
                .as_ref()
                .map(|all| all.iter().map(|it| it.as_str()).collect()),
        ),
        (
            "filters.format_kinds",
            "format_kind",
            filters
                .format_kinds
                .as_ref()
                .map(|all| all.iter().map(|it| it.as_str()).collect()),
        ),
    ];
    for (field, column, values) in lists {
        if let Some(values) = values {
            check_at_most(field, values.len(), MOST_VALUES, "values")?;
            wanted = wanted.and_in(column, &values);
        }
    }
    for (field, joint, tags) in [
        ("filters.tags", " AND ", &filters.tags),
        ("filters.tags_any", " OR ", &filters.tags_any),
    ] {
        if let Some(tags) = tags.as_ref().filter(|tags| !tags.is_empty()) {
            check_at_most(field, tags.len(), MOST_VALUES, "values")?;
            let patterns = tags.iter().map(|tag| text(format!("%{}%", digest(tag))));
            wanted = wanted.and(&vec!["tags LIKE ?"; tags.len()].join(joint), patterns);
        }
    }
    Ok(wanted)
}

impl Creative {
    fn into_listed(self) -> Result<tasks::list_creatives::Creative, AdcpError> {
        let content = self.content;
        let listed = adcp!(tasks::list_creatives::Creative {
            creative_id: content.creative_id,
            name: content.name,
            status: self.status,
            created_date: self.created_at,
            updated_date: self.updated_at,
            format_id?: content.format_id,
            format_kind?: content.format_kind,
            format_option_ref?: content.format_option_ref,
            tags?: content.tags,
            "rejection_reason"?: self.rejection_reason,
        });
        Ok(listed.with_assets(convert(&content.assets)?))
    }
}
