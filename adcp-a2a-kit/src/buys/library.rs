//! `sync_creatives` and `list_creatives`, for a library whose creatives run in media buys.

use std::collections::HashSet;

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreativeStatus, MediaBuyStatus};
use tasks::sync_creatives::{RequestCreative, SuccessCreative};

use super::assignments::assign;
use super::{Line, MediaBuy};
use crate::creatives::{MOST_VALUES, list_among, sync_around};
use crate::records::Records;
use crate::refusals::check_at_most;

/// Each is a parameter of one statement.
const MOST_ASSIGNED: usize = 10_000;

/// Answers as [`creatives::list`](crate::creatives::list) does, and also applies the filter `media_buy_ids`.
///
/// # Errors
///
/// Those of that function, and `INVALID_REQUEST` for over 100 buys or 10,000 creatives in them.
pub async fn list_creatives(
    records: &Records<'_>,
    request: &ListCreativesRequest,
    release: Release,
) -> Result<ListCreativesResponse, AdcpError> {
    const FIELD: &str = "filters.media_buy_ids";
    let filters = request.filters.as_deref();
    let Some(buys) = filters.and_then(|it| it.media_buy_ids.as_ref()) else {
        return list_among(records, request, release, None).await;
    };
    check_at_most(FIELD, buys.len(), MOST_VALUES, "values")?;
    let mut assigned = HashSet::new();
    for id in buys {
        records.check_workload(FIELD)?;
        if let Some(buy) = records.get::<MediaBuy>(id.as_str()).await? {
            assigned.extend(buy.lines.iter().flat_map(Line::creative_ids).cloned());
        }
    }
    check_at_most(
        FIELD,
        assigned.len(),
        MOST_ASSIGNED,
        "creatives in these buys",
    )?;
    let ids: Vec<_> = assigned.iter().map(|id| id.as_str()).collect();
    list_among(records, request, release, Some(&ids)).await
}

/// Does the work of [`creatives::sync`](crate::creatives::sync) and then of [`assign`], and keeps
/// a creative from being replaced or archived while an active package delivers it.
///
/// # Errors
///
/// Those of the two functions, and `INVALID_STATE` for a creative that is being delivered.
pub async fn sync_creatives(
    records: &Records<'_>,
    account_id: &str,
    request: &SyncCreativesRequest,
    review: impl Fn(&RequestCreative) -> Result<CreativeStatus, AdcpError>,
) -> Result<Vec<SuccessCreative>, AdcpError> {
    let account = &records.within(account_id).outside_workload();
    account.fill_columns::<MediaBuy>().await?;
    let mut results =
        sync_around(records, account_id, request, review, delivering(account)).await?;
    assign(records, request, &mut results).await?;
    Ok(results)
}

/// The creatives in the packages of active buys, apart from paused packages.
async fn delivering(records: &Records<'_>) -> Result<HashSet<String>, AdcpError> {
    let mut buys = records.each::<MediaBuy>(MediaBuy::may_be(&[MediaBuyStatus::Active]));
    let mut ids = HashSet::new();
    while let Some(mut buy) = buys.next().await? {
        if !buy.life.has_creatives {
            buy.review_creatives(records).await?;
        }
        if buy.status() == MediaBuyStatus::Active {
            let running = buy
                .live_lines()
                .filter(|it| it.package.paused != Some(true));
            ids.extend(
                running
                    .flat_map(Line::creative_ids)
                    .map(|id| id.as_str().to_owned()),
            );
        }
    }
    Ok(ids)
}
