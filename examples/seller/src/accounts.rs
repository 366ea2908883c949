//! Who is billed. Each account belongs to one caller.

use adcp_a2a_kit::notifications::{Proven, Subscriptions};
use adcp_a2a_kit::refusals::{invalid, refusal, refuse_unsupported};
use adcp_a2a_runtime::events::Endpoints;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    Account, AccountGovernanceAgent, AccountReference, AccountReferenceBrand, BrandKey, Payload,
};
use adcp_a2a_runtime::{Recovery, SqlValue};
use futures_util::future::{join_all, try_join_all};
use tasks::sync_accounts::{Action, RequestAccount, Status, SuccessAccount};

use crate::Seller;
use crate::books::{Books, Conditions, Record, digest, text};
use crate::notices::FIRED;

/// The lock under which a caller's accounts are changed.
pub(crate) const LOCK: &str = "accounts";

impl Record for Account {
    const TABLE: &str = "accounts";
    const COLUMNS: &[&str] = &["status", "is_sandbox"];

    fn id(&self) -> &str {
        self.account_id.as_str()
    }

    fn account_id(&self) -> &str {
        self.account_id.as_str()
    }

    fn columns(&self) -> Vec<SqlValue> {
        let is_sandbox = self.sandbox == Some(true);
        vec![
            text(self.status.as_str()),
            SqlValue::Integer(is_sandbox.into()),
        ]
    }
}

/// Resolves the `account` of every request. One named by its natural key is opened on first use.
pub(crate) async fn resolve(
    cx: Context<Seller>,
    reference: AccountReference,
) -> Result<ResolvedAccount, AdcpError> {
    // The call's own transaction begins with its handler.
    let transaction = cx.database().transaction();
    let books = Books::new(&cx, &transaction);
    let (account, is_new) = find(&books, &reference).await?;
    if is_new {
        books.add(std::slice::from_ref(&account)).await?;
        transaction.commit().await?;
    }
    Ok(ResolvedAccount::new(account.id()).with_attribute(account))
}

/// The account that a reference names, and whether it is yet to be stored.
async fn find(
    books: &Books<'_>,
    reference: &AccountReference,
) -> Result<(Account, bool), AdcpError> {
    let found = match reference {
        AccountReference::Brand(key) => {
            let new = open(books.owner(), key);
            let stored = books.get(new.id()).await?;
            Some(stored.map_or((new, true), |stored| (stored, false)))
        }
        AccountReference::AccountId(named) => books
            .get(named.account_id.as_str())
            .await?
            .map(|stored| (stored, false)),
        _ => None,
    };
    found.ok_or_else(|| {
        refusal(
            ErrorCode::AccountNotFound,
            "account",
            "there is no such account",
        )
    })
}

/// A new account. Its id follows from its key, so replicas that open it together agree.
fn open(owner: &str, key: &AccountReferenceBrand) -> Account {
    let mut countries = key.brand.countries.clone().unwrap_or_default();
    countries.sort();
    let unit = key.operator_unit.as_ref().map(|unit| &unit.id);
    let is_sandbox = key.sandbox == Some(true);
    let brand = (&key.brand.domain, &key.brand.brand_id, countries);
    let id = digest(&(
        owner,
        brand,
        &key.operator,
        unit,
        &key.currency,
        &key.timezone,
        is_sandbox,
    ));
    adcp!(Account {
        account_id: format!("acct_{id}"),
        name: format!("{} through {}", key.brand.domain, key.operator),
        status: "active",
        brand: key.brand.clone(),
        operator: &key.operator,
        operator_unit?: key.operator_unit.clone(),
        currency?: key.currency.clone(),
        timezone?: key.timezone.clone(),
        sandbox?: is_sandbox.then_some(true),
        billing: "operator",
        revision: 1,
    })
}

/// The account that the request names.
pub(crate) fn named(cx: &Context<Seller>) -> Result<&Account, AdcpError> {
    let account = cx.account().and_then(ResolvedAccount::attribute);
    account.ok_or_else(|| refusal(ErrorCode::AccountRequired, "account", "name an account"))
}

/// The brand that a request names, or else that of its account.
pub(crate) fn brand(
    cx: &Context<Seller>,
    given: Option<&impl Payload>,
) -> Result<BrandKey, AdcpError> {
    let own = named(cx).ok().and_then(|account| account.brand.as_deref());
    let brand = given.map(convert).or_else(|| own.map(convert));
    brand.unwrap_or_else(|| Err(refusal(ErrorCode::BrandRequired, "brand", "name the brand")))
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
    refuse_unsupported(
        "",
        &[("delete_missing", request.delete_missing == Some(true))],
    )?;
    let subscriptions = &Subscriptions::of(&cx, request.dry_run)?;
    let mut proofs = Vec::new();
    let books = &Books::of(&cx);
    for (index, entry) in request.accounts.iter().enumerate() {
        books.check_workload("accounts")?;
        let reference = reference_of(entry).ok_or_else(|| {
            invalid(
                format!("accounts[{index}].brand"),
                "give account, or brand and operator",
            )
        })?;
        let subscribing = match &entry.notification_configs {
            Some(configs) => Some(
                find(books, &reference)
                    .await
                    .map(|(it, _)| (it.account_id, configs)),
            ),
            None => None,
        };
        proofs.push(async move {
            let Some((id, configs)) = subscribing.transpose()? else {
                return Ok((reference, None));
            };
            let proven = subscriptions
                .prove(index, id.as_str(), configs, FIRED)
                .await?;
            Ok::<_, AdcpError>((reference, Some(proven)))
        });
    }
    // Challenges wait for the buyer's servers, so they come before the lock.
    let proofs = join_all(proofs).await;

    let books = &Books::of(&cx);
    books.lock(LOCK).await?;
    let mut results = Vec::new();
    for (index, (entry, proof)) in request.accounts.iter().zip(proofs).enumerate() {
        books.check_workload("accounts")?;
        let place = format!("accounts[{index}].");
        let settled = match proof {
            Ok((reference, proven)) => {
                settle(books, &reference, entry, &place, subscriptions, proven).await
            }
            Err(error) => Err(error),
        };
        results.push(match settled {
            Ok((account, action)) => {
                if action != Action::Unchanged && request.dry_run != Some(true) {
                    books.put(&account).await?;
                }
                describe(account, action)
            }
            Err(error) if error.recovery() == Recovery::Transient => return Err(error),
            Err(error) => failed(entry, error),
        });
    }
    Ok(
        adcp!(tasks::sync_accounts::Success { accounts: results, dry_run?: request.dry_run })
            .into(),
    )
}

fn reference_of(entry: &RequestAccount) -> Option<AccountReference> {
    if let Some(reference) = &entry.account {
        return Some((**reference).clone());
    }
    Some(adcp!(AccountReference {
        brand: entry.brand.clone()?,
        operator: entry.operator.as_ref()?,
        operator_unit?: entry.operator_unit.clone(),
        currency?: entry.currency.clone(),
        timezone?: entry.timezone.clone(),
        sandbox?: entry.sandbox,
    }))
}

/// The account as one entry would leave it.
async fn settle(
    books: &Books<'_>,
    reference: &AccountReference,
    entry: &RequestAccount,
    place: &str,
    subscriptions: &Subscriptions<'_>,
    subscribers: Option<Proven>,
) -> Result<(Account, Action), AdcpError> {
    refuse_unsupported(
        place,
        &[
            (
                "reporting_delivery_configs",
                entry
                    .reporting_delivery_configs
                    .iter()
                    .flatten()
                    .next()
                    .is_some(),
            ),
            ("operator_identity", entry.operator_identity.is_some()),
        ],
    )?;
    let (before, is_new) = find(books, reference).await?;
    if entry
        .revision
        .is_some_and(|revision| Some(revision) != before.revision)
    {
        let error = refusal(
            ErrorCode::Conflict,
            format!("{place}revision"),
            "the account has changed; read it again",
        );
        return Err(error.with_recovery(Recovery::Correctable));
    }
    let mut account = before.clone();
    account.billing = entry.billing.or(account.billing);
    account.payment_terms = entry.payment_terms.or(account.payment_terms);
    // New credentials are a change that the account doesn't show.
    let mut has_new_subscribers = false;
    if let Some(subscribers) = subscribers {
        has_new_subscribers = subscriptions.store(&subscribers).await?;
        account.notification_configs = Some(subscribers.configs()?);
    }
    if let Some(mut entity) = entry.billing_entity.clone() {
        // Bank details are never read back, and this seller sends no invoices.
        entity.bank = None;
        account.billing_entity = Some(entity);
    }
    let action = if is_new {
        Action::Created
    } else if account == before && !has_new_subscribers {
        Action::Unchanged
    } else {
        account.revision = account.revision.map(|revision| revision + 1);
        Action::Updated
    };
    Ok((account, action))
}

fn describe(account: Account, action: Action) -> SuccessAccount {
    adcp!(tasks::sync_accounts::SuccessAccount {
        action,
        account_id: account.account_id,
        name: account.name,
        status: account.status,
        brand?: account.brand,
        operator?: account.operator.map(String::from),
        operator_unit?: account.operator_unit,
        currency?: account.currency,
        timezone?: account.timezone,
        sandbox?: account.sandbox,
        billing?: account.billing,
        billing_entity?: account.billing_entity,
        payment_terms?: account.payment_terms,
        notification_configs?: account.notification_configs,
        revision?: account.revision,
    })
}

fn failed(entry: &RequestAccount, error: AdcpError) -> SuccessAccount {
    adcp!(tasks::sync_accounts::SuccessAccount {
        action: "failed",
        errors: [error],
        status?: entry.brand.as_ref().map(|_| Status::Rejected),
        account?: entry.account.clone(),
        brand?: entry.brand.clone(),
        operator?: entry.operator.clone(),
    })
}

/// Lists the caller's accounts.
#[adcp_skill]
pub(crate) async fn list_accounts(
    cx: Context<Seller>,
    request: ListAccountsRequest,
) -> Result<ListAccountsResponse, AdcpError> {
    let wanted = Conditions::default()
        .and_if(
            "status = ?",
            request.status.map(|status| text(status.as_str())),
        )
        .and_if(
            "is_sandbox = ?",
            request.sandbox.map(|flag| SqlValue::Integer(flag.into())),
        );
    let books = Books::of(&cx);
    let (accounts, pagination) = books
        .counted_page::<Account>(&wanted, request.pagination.as_deref())
        .await?;
    let accounts = accounts
        .iter()
        .map(convert)
        .collect::<Result<Vec<_>, _>>()?;
    Ok(ListAccountsResponse::new(accounts).with_pagination(pagination))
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

    let books = &Books::of(&cx);
    books.lock(LOCK).await?;
    let mut results = Vec::new();
    for (entry, check) in request.accounts.into_iter().zip(checks) {
        books.check_workload("accounts")?;
        results.push(match check.and(find(books, &entry.account).await) {
            Ok((account, _)) => {
                // This seller doesn't declare that it consults the agent, so it keeps no credentials.
                let urls = || entry.governance_agents.iter().map(|agent| &agent.url);
                let agents = urls().map(|url| adcp!(AccountGovernanceAgent { url }));
                books.put(&account.with_governance_agents(agents)).await?;
                let agents = urls().map(|url| {
                    adcp!(tasks::sync_governance::SuccessAccountGovernanceAgent { url })
                });
                adcp!(tasks::sync_governance::SuccessAccount {
                    account: entry.account,
                    status: "synced",
                    governance_agents: agents
                })
            }
            Err(error) if error.recovery() == Recovery::Transient => return Err(error),
            Err(error) => adcp!(tasks::sync_governance::SuccessAccount {
                account: entry.account,
                status: "failed",
                errors: [error]
            }),
        });
    }
    Ok(adcp!(tasks::sync_governance::Success { accounts: results }).into())
}
