//! Who is billed.

use adcp_a2a_kit::accounts;
use adcp_a2a_kit::records::Records;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Account, AccountReference, AccountStatus, NotificationType};

use super::Seller;

/// Every caller gets an account at once. Check the buyer's credit here.
fn admit(stored: Option<&Account>, account: &mut Account) -> Result<(), AdcpError> {
    if stored.is_none() {
        account.status = AccountStatus::Active;
    }
    Ok(())
}

/// Finds the account that a request names, before its handler runs.
pub(crate) async fn resolve(
    cx: Context<Seller>,
    reference: AccountReference,
) -> Result<ResolvedAccount, AdcpError> {
    accounts::resolve(&cx, &reference, admit).await
}

/// Opens accounts for brands, or changes how they are billed.
#[adcp_skill(transactional)]
pub(crate) async fn sync_accounts(
    cx: Context<Seller>,
    request: SyncAccountsRequest,
) -> Result<SyncAccountsResponse, AdcpError> {
    let events = [NotificationType::CreativeStatusChanged];
    accounts::sync(&cx, &request, &events, admit).await
}

/// Lists the caller's accounts.
#[adcp_skill]
pub(crate) async fn list_accounts(
    cx: Context<Seller>,
    request: ListAccountsRequest,
) -> Result<ListAccountsResponse, AdcpError> {
    accounts::list(&Records::of(&cx), &request).await
}
