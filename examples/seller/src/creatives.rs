//! Each account's library of creatives. They are approved as they arrive.

use adcp_a2a_kit::buys;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::CreativeStatus;

use crate::books::books;
use crate::{Seller, accounts};

/// Adds creatives to the account's library or replaces them, and assigns them to packages.
#[adcp_skill(transactional)]
pub(crate) async fn sync_creatives(
    cx: Context<Seller>,
    request: SyncCreativesRequest,
) -> Result<SyncCreativesResponse, AdcpError> {
    let (books, account_id) = (&books(&cx), accounts::managing(&cx)?);
    let review = |_: &_| Ok(CreativeStatus::Approved);
    let results = buys::sync_creatives(books, account_id, &request, review).await?;
    let success =
        adcp!(tasks::sync_creatives::Success { creatives: results, dry_run?: request.dry_run });
    Ok(success.into())
}

/// Lists the creatives in the library. Archived ones are listed only when their status is asked for.
#[adcp_skill]
pub(crate) async fn list_creatives(
    cx: Context<Seller>,
    request: ListCreativesRequest,
) -> Result<ListCreativesResponse, AdcpError> {
    buys::list_creatives(&books(&cx), &request, cx.release()).await
}
