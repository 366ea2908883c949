//! Who is billed. Each account belongs to one caller, and is named by its id or its natural key.
//!
//! You decide who gets an account, and on what terms, in a function `admit`. It is given the account
//! as it is stored, if it is, and as it would become. A new one is `pending_approval` until `admit`
//! says otherwise, and an error refuses the change.

mod entries;

use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::media_buy::convert;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::documents::AccountStatusChangedWebhookReasonCode;
use adcp_a2a_runtime::types::{
    Account, AccountReference, AccountReferenceBrand, AccountStatus, BrandKey, Payload, Timestamp,
};
pub use entries::sync;
use uuid::Uuid;

use crate::event;
use crate::lifecycle::check_step;
use crate::notifications::notify;
use crate::records::{Filter, Record, Records, digest, text};
use crate::refusals::refusal;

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

/// The body of a `Server::accounts` hook. An account that is named by its natural key is opened on
/// first use.
///
/// # Errors
///
/// `ACCOUNT_NOT_FOUND` for an unknown id, and those of `admit`.
pub async fn resolve<A>(
    cx: &Context<A>,
    reference: &AccountReference,
    admit: impl Fn(Option<&Account>, &mut Account) -> Result<(), AdcpError>,
) -> Result<ResolvedAccount, AdcpError> {
    // The call's own transaction begins with its handler.
    let transaction = cx.database().transaction();
    let records = Records::new(cx.database(), &transaction, cx.caller().principal());
    let (mut account, is_new) = find(&records, reference).await?;
    if is_new {
        admit(None, &mut account)?;
        records.add(std::slice::from_ref(&account)).await?;
        transaction.commit().await?;
    }
    Ok(ResolvedAccount::new(account.id()).with_attribute(account))
}

/// The account that a reference names, and whether it is new, and so not yet admitted or stored.
///
/// # Errors
///
/// `ACCOUNT_NOT_FOUND` for an unknown id.
pub async fn find(
    records: &Records<'_>,
    reference: &AccountReference,
) -> Result<(Account, bool), AdcpError> {
    let found = match reference {
        AccountReference::Brand(key) => {
            let new = open(records.owner(), key);
            let stored = records.get(new.id()).await?;
            Some(stored.map_or((new, true), |stored| (stored, false)))
        }
        AccountReference::AccountId(named) => records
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
        status: "pending_approval",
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

/// The account that [`resolve`] found for the request.
///
/// # Errors
///
/// `ACCOUNT_REQUIRED`, if the request names none, or if the server's `accounts` hook doesn't call
/// [`resolve`].
pub fn named<A>(cx: &Context<A>) -> Result<&Account, AdcpError> {
    let account = cx.account().and_then(ResolvedAccount::attribute);
    account.ok_or_else(|| refusal(ErrorCode::AccountRequired, "account", "name an account"))
}

/// The brand that a request names, or else that of its account.
///
/// # Errors
///
/// `BRAND_REQUIRED`.
pub fn brand<A>(cx: &Context<A>, given: Option<&impl Payload>) -> Result<BrandKey, AdcpError> {
    let own = named(cx).ok().and_then(|account| account.brand.as_deref());
    let brand = given.map(convert).or_else(|| own.map(convert));
    brand.unwrap_or_else(|| Err(refusal(ErrorCode::BrandRequired, "brand", "name the brand")))
}

/// Stores an account with another status, and tells its subscribers. Read it under the lock
/// `Account::TABLE`.
///
/// # Errors
///
/// `INVALID_STATE`, if AdCP has no such step.
pub async fn change_status(
    records: &Records<'_>,
    account: &mut Account,
    status: AccountStatus,
    reason_code: AccountStatusChangedWebhookReasonCode,
) -> Result<(), AdcpError> {
    check_step(account.status, status)?;
    let previous_status = std::mem::replace(&mut account.status, status);
    if previous_status == status {
        return Ok(());
    }
    let change = event!(AccountStatusChangedWebhook {
        notification_type: "account.status_changed",
        notification_id: Uuid::new_v4().to_string(),
        account_id: account.id(),
        previous_status,
        status,
        observed_at: Timestamp::now(),
        reason_code,
    });
    notify(records.transaction, records.caller, &change).await?;
    records.put(account).await
}

/// Answers `list_accounts`.
///
/// # Errors
///
/// `INVALID_REQUEST` for a cursor that the agent didn't give out.
pub async fn list(
    records: &Records<'_>,
    request: &ListAccountsRequest,
) -> Result<ListAccountsResponse, AdcpError> {
    let wanted = Filter::default()
        .and_if(
            "status = ?",
            request.status.map(|status| text(status.as_str())),
        )
        .and_if(
            "is_sandbox = ?",
            request.sandbox.map(|flag| SqlValue::Integer(flag.into())),
        );
    let (accounts, pagination) = records
        .page::<Account>(&wanted, request.pagination.as_deref())
        .await?;
    let accounts = accounts
        .iter()
        .map(convert)
        .collect::<Result<Vec<_>, _>>()?;
    Ok(ListAccountsResponse::new(accounts).with_pagination(pagination))
}
