//! Who is billed. This seller gives every caller an account at once, on any terms.

pub(crate) use adcp_a2a_kit::accounts::{brand, named};
use adcp_a2a_kit::lifecycle::check_may_manage;
use adcp_a2a_kit::notifications::Subscriptions;
use adcp_a2a_kit::records::{Record, Records};
use adcp_a2a_kit::{accounts, sync};
use adcp_a2a_runtime::events::Endpoints;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    Account, AccountGovernanceAgent, AccountReference, AccountStatus, NotificationType,
};
use futures_util::future::{join_all, try_join_all};
use tasks::sync_governance::{RequestAccount, SuccessAccount};

use crate::Seller;
use crate::books::books;

/// What an account can subscribe to. This seller purges no creative, so it leaves no purge untold.
const FIRED: &[NotificationType] = &[
    NotificationType::AccountStatusChanged,
    NotificationType::CreativeStatusChanged,
    NotificationType::CreativePurged,
];

/// A real seller would check the buyer's credit here.
fn admit(stored: Option<&Account>, account: &mut Account) -> Result<(), AdcpError> {
    if stored.is_none() {
        account.status = AccountStatus::Active;
    }
    Ok(())
}

/// Resolves the `account` of every request. One named by its natural key is opened on first use.
pub(crate) async fn resolve(
    cx: Context<Seller>,
    reference: AccountReference,
) -> Result<ResolvedAccount, AdcpError> {
    accounts::resolve(&cx, &reference, admit).await
}

/// The id of the request's account, if its status lets it change what it has.
pub(crate) fn managing(cx: &Context<Seller>) -> Result<&str, AdcpError> {
    let account = named(cx)?;
    check_may_manage(account.status).map(|()| account.id())
}

/// The `sandbox` of a response, by which a buyer knows that no money has moved.
pub(crate) fn sandbox_flag(cx: &Context<Seller>) -> Option<bool> {
    cx.sandbox.as_ref().map(|_| true)
}

/// Opens accounts for brands, or changes how they are billed.
#[adcp_skill(transactional)]
pub(crate) async fn sync_accounts(
    cx: Context<Seller>,
    request: SyncAccountsRequest,
) -> Result<SyncAccountsResponse, AdcpError> {
    accounts::sync(&cx, &request, FIRED, admit).await
}

/// Lists the caller's accounts.
#[adcp_skill]
pub(crate) async fn list_accounts(
    cx: Context<Seller>,
    request: ListAccountsRequest,
) -> Result<ListAccountsResponse, AdcpError> {
    accounts::list(&books(&cx), &request).await
}

/// Registers who is told when the seller's capabilities change.
#[adcp_skill(transactional)]
pub(crate) async fn sync_agent_notification_configs(
    cx: Context<Seller>,
    request: SyncAgentNotificationConfigsRequest,
) -> Result<SyncAgentNotificationConfigsResponse, AdcpError> {
    Subscriptions::sync_agent(&cx, &request).await
}

/// Records which governance agent oversees each account.
#[adcp_skill(transactional)]
pub(crate) async fn sync_governance(
    cx: Context<Seller>,
    request: SyncGovernanceRequest,
) -> Result<SyncGovernanceResponse, AdcpError> {
    let endpoints = &Endpoints::of(&cx)?;
    let mut checks = Vec::new();
    for (index, entry) in request.accounts.iter().enumerate() {
        let mut urls = Vec::new();
        for (number, agent) in entry.governance_agents.iter().enumerate() {
            let field = format!("accounts[{index}].governance_agents[{number}].url");
            urls.push(async move { endpoints.check_url(&agent.url, &field).await });
        }
        checks.push(try_join_all(urls));
    }
    let checks = join_all(checks).await;

    let books = &books(&cx);
    books.lock(Account::TABLE).await?;
    let mut results = Vec::new();
    for (entry, check) in request.accounts.into_iter().zip(checks) {
        books.check_workload("accounts")?;
        let outcome = match check {
            Ok(_) => govern(books, &entry).await,
            Err(error) => Err(error),
        };
        results.push(sync::entry_result(outcome, |error| {
            adcp!(tasks::sync_governance::SuccessAccount {
                account: entry.account,
                status: "failed",
                errors: [error]
            })
        })?);
    }
    Ok(adcp!(tasks::sync_governance::Success { accounts: results }).into())
}

/// This seller doesn't declare that it consults the agent, so it keeps no credentials.
async fn govern(books: &Records<'_>, entry: &RequestAccount) -> Result<SuccessAccount, AdcpError> {
    let (mut account, is_new) = accounts::find(books, &entry.account).await?;
    if is_new {
        admit(None, &mut account)?;
    }
    let urls = || entry.governance_agents.iter().map(|agent| &agent.url);
    let agents = urls().map(|url| adcp!(AccountGovernanceAgent { url }));
    books.put(&account.with_governance_agents(agents)).await?;
    let agents =
        urls().map(|url| adcp!(tasks::sync_governance::SuccessAccountGovernanceAgent { url }));
    Ok(adcp!(tasks::sync_governance::SuccessAccount {
        account: entry.account.clone(),
        status: "synced",
        governance_agents: agents
    }))
}
