//! Each account's ads. A buy starts once each of its packages has an approved one.

use adcp_a2a_kit::lifecycle::check_may_manage;
use adcp_a2a_kit::records::Records;
use adcp_a2a_kit::{accounts, buys};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::CreativeStatus;

use super::Seller;

/// Adds creatives to the account's library or replaces them, and assigns them to packages.
#[adcp_skill(transactional)]
pub(crate) async fn sync_creatives(
    cx: Context<Seller>,
    request: SyncCreativesRequest,
) -> Result<SyncCreativesResponse, AdcpError> {
    let (account, records) = (accounts::named(&cx)?, Records::of(&cx));
    check_may_manage(account.status)?;
    let account_id = account.account_id.as_str();
    // Every creative is approved. Review them here.
    let status = CreativeStatus::Approved;
    let creatives = buys::sync_creatives(&records, account_id, &request, |_| Ok(status)).await?;
    Ok(adcp!(tasks::sync_creatives::Success { creatives, dry_run?: request.dry_run }).into())
}

/// Lists the creatives in the library.
#[adcp_skill]
pub(crate) async fn list_creatives(
    cx: Context<Seller>,
    request: ListCreativesRequest,
) -> Result<ListCreativesResponse, AdcpError> {
    buys::list_creatives(&Records::of(&cx), &request, cx.release()).await
}
