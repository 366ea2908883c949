//! `sync_accounts`, in which each entry succeeds or fails alone.

use adcp_a2a_runtime::Recovery;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Account, AccountReference, NotificationType};
use futures_util::future::join_all;
use tasks::sync_accounts::{Action, RequestAccount, Status, SuccessAccount};

use super::find;
use crate::notifications::{Proven, Subscriptions};
use crate::records::{Record, Records};
use crate::refusals::{invalid, refusal, refuse_unsupported};
use crate::sync::entry_result;

/// The whole of a `sync_accounts` handler: it opens accounts, changes how they are billed, and keeps
/// their subscribers. `fired` has the types of event that you send.
///
/// # Errors
///
/// `UNSUPPORTED_FEATURE` for `delete_missing`. An error of `admit` fails only its entry.
pub async fn sync<A>(
    cx: &Context<A>,
    request: &SyncAccountsRequest,
    fired: &[NotificationType],
    admit: impl Fn(Option<&Account>, &mut Account) -> Result<(), AdcpError>,
) -> Result<SyncAccountsResponse, AdcpError> {
    refuse_unsupported(
        "",
        &[("delete_missing", request.delete_missing == Some(true))],
    )?;
    let (records, subscriptions) = (&Records::of(cx), &Subscriptions::of(cx, request.dry_run)?);
    let mut proofs = Vec::new();
    for (index, entry) in request.accounts.iter().enumerate() {
        records.check_workload("accounts")?;
        let reference = reference_of(entry).ok_or_else(|| {
            invalid(
                format!("accounts[{index}].brand"),
                "give account, or brand and operator",
            )
        })?;
        let subscribing = match &entry.notification_configs {
            Some(configs) => Some(
                find(records, &reference)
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
                .prove(index, id.as_str(), configs, fired)
                .await?;
            Ok::<_, AdcpError>((reference, Some(proven)))
        });
    }
    // Challenges wait for the buyer's servers, so they come before the lock.
    let proofs = join_all(proofs).await;

    records.lock(Account::TABLE).await?;
    let mut results = Vec::new();
    for (index, (entry, proof)) in request.accounts.iter().zip(proofs).enumerate() {
        records.check_workload("accounts")?;
        let place = format!("accounts[{index}].");
        let outcome = async {
            let (reference, proven) = proof?;
            let (account, action) = settle(
                records,
                &reference,
                entry,
                &place,
                subscriptions,
                proven,
                &admit,
            )
            .await?;
            if action != Action::Unchanged && request.dry_run != Some(true) {
                records.put(&account).await?;
            }
            Ok(describe(account, action))
        };
        results.push(entry_result(outcome.await, |error| failed(entry, error))?);
    }
    let success =
        adcp!(tasks::sync_accounts::Success { accounts: results, dry_run?: request.dry_run });
    Ok(success.into())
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
    records: &Records<'_>,
    reference: &AccountReference,
    entry: &RequestAccount,
    place: &str,
    subscriptions: &Subscriptions<'_>,
    subscribers: Option<Proven>,
    admit: impl Fn(Option<&Account>, &mut Account) -> Result<(), AdcpError>,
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
    let (before, is_new) = find(records, reference).await?;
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
    account.billing_entity = entry.billing_entity.clone().or(account.billing_entity);
    admit((!is_new).then_some(&before), &mut account)?;
    // Bank details are never read back, so only `admit` sees them.
    if let Some(entity) = &mut account.billing_entity {
        entity.bank = None;
    }
    // New credentials are a change that the account doesn't show.
    let mut has_new_subscribers = false;
    if let Some(subscribers) = subscribers {
        has_new_subscribers = subscriptions.store(&subscribers).await?;
        account.notification_configs = Some(subscribers.configs()?);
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
