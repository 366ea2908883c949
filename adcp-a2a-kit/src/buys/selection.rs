//! Which buys a read asks for, a page at a time.

use std::collections::HashSet;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    ErrorObject, MediaBuyId, MediaBuyStatus, PaginationRequest, PaginationResponse,
};

use super::{MediaBuy, not_found};
use crate::paging::{self, PAGE_BYTES};
use crate::records::{Position, Records};
use crate::refusals::{check_at_most, invalid};

const MOST_IDS: usize = 1000;
/// After this many pages of rows without a match, the buyer gets an empty page and its cursor.
const MOST_READS: usize = 10;

pub(crate) struct Selection {
    pub(crate) buys: Vec<MediaBuy>,
    pub(crate) pagination: PaginationResponse,
    /// An error for each id that names no buy, if there is such an id.
    pub(crate) missing: Option<Vec<ErrorObject>>,
}

/// One page of the buys that a read asks for.
pub(crate) async fn select(
    records: &Records<'_>,
    ids: Option<&[MediaBuyId]>,
    statuses: Option<&[MediaBuyStatus]>,
    pagination: Option<&PaginationRequest>,
) -> Result<Selection, AdcpError> {
    let after: Position = paging::position(pagination)?.unwrap_or_default();
    let size = paging::size(pagination);
    let Some(ids) = ids else {
        return scan(
            records,
            statuses.unwrap_or(&[MediaBuyStatus::Active]),
            after,
            size,
        )
        .await;
    };
    check_at_most("media_buy_ids", ids.len(), MOST_IDS, "ids at a time")?;
    let mut ids: Vec<_> = ids.iter().map(MediaBuyId::as_str).collect();
    let existing = records.look_up::<MediaBuy>("1", ids.clone()).await?;
    let missing: Vec<_> = (0..ids.len())
        .filter(|&index| !existing.contains_key(ids[index]))
        .map(|index| not_found(format!("media_buy_ids[{index}]")).into())
        .collect();
    let mut seen = HashSet::new();
    ids.retain(|id| existing.contains_key(*id) && seen.insert(*id));
    if !after.id.is_empty() {
        let last = ids.iter().position(|id| *id == after.id);
        ids.drain(
            ..=last.ok_or_else(|| {
                invalid("pagination.cursor", "it is from a list of other media buys")
            })?,
        );
    }

    // Buys that are named come on one page, unless the buyer asks for less or they are too large.
    let size = pagination.map_or(MOST_IDS, |_| size);
    let (mut buys, mut last, mut next) = (Vec::new(), None, None);
    for id in ids {
        if buys.len() == size || records.handled_bytes() >= PAGE_BYTES {
            next = last;
            break;
        }
        if let Some(buy) = MediaBuy::find(records, id).await? {
            last = Some(Position::of(&buy));
            if statuses.is_none_or(|statuses| statuses.contains(&buy.status())) {
                buys.push(buy);
            }
        }
    }
    let mut page = paging::response(next)?;
    page.total_count =
        (pagination.is_some() && statuses.is_none()).then_some(existing.len() as u64);
    Ok(Selection {
        buys,
        pagination: page,
        missing: (!missing.is_empty()).then_some(missing),
    })
}

async fn scan(
    records: &Records<'_>,
    statuses: &[MediaBuyStatus],
    after: Position,
    size: usize,
) -> Result<Selection, AdcpError> {
    records.fill_columns::<MediaBuy>().await?;
    let wanted = MediaBuy::may_be(statuses);
    let (mut buys, mut next) = (Vec::new(), Some(after));
    for _ in 0..MOST_READS {
        let Some(after) = next.take_if(|_| buys.is_empty()) else {
            break;
        };
        let candidates: Vec<MediaBuy>;
        (candidates, next) = records.page_after(&wanted, &after, size).await?;
        for mut buy in candidates {
            buy.review_creatives(records).await?;
            if statuses.contains(&buy.status()) {
                buys.push(buy);
            }
        }
    }
    Ok(Selection {
        buys,
        pagination: paging::response(next)?,
        missing: None,
    })
}
