//! Buyers' own audiences, which packages can include or exclude.

mod members;

use adcp_a2a_kit::records::{Filter, Record, Records, digest};
use adcp_a2a_kit::refusals::{check_at_most, refuse_unsupported};
use adcp_a2a_kit::sync::{Round, entry_result};
use adcp_a2a_runtime::Transaction;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{AudienceMember, AudienceStatus};
use members::{Digests, Members};
use serde::{Deserialize, Serialize};
use tasks::sync_audiences::{Action, RequestAudience, SuccessAudience};

use crate::books::books;
use crate::{Seller, accounts};

pub(crate) const MINIMUM_SIZE: u64 = 1;
/// A seller of larger audiences would hand the members to its ad server.
const MAXIMUM_SIZE: usize = 100_000;
/// AdCP lists an account's audiences without pages, so these two keep the list small.
const MOST_AUDIENCES: usize = 2000;
const LONGEST_NAME: usize = 500;
/// What deleting one member counts for in a request's workload.
const MEMBER_BYTES: usize = 24;

#[derive(Serialize, Deserialize)]
pub(crate) struct Audience {
    id: String,
    account_id: String,
    name: Option<String>,
    /// How many members it has as rows.
    size: Option<u64>,
    /// Where an earlier release kept the members. They become rows at the next change.
    members: Digests,
}

impl Record for Audience {
    const TABLE: &str = "audiences";

    fn id(&self) -> &str {
        &self.id
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }
}

impl Audience {
    fn describe(&self, action: Action) -> SuccessAudience {
        let size = self.size.unwrap_or(self.members.len() as u64);
        let status = if size < MINIMUM_SIZE {
            AudienceStatus::TooSmall
        } else {
            AudienceStatus::Ready
        };
        adcp!(tasks::sync_audiences::SuccessAudience {
            audience_id: &self.id,
            action,
            status,
            total_uploaded_count: size,
            minimum_size?: (size < MINIMUM_SIZE).then_some(MINIMUM_SIZE),
            name?: self.name.clone(),
        })
    }

    async fn delete(
        &self,
        transaction: &Transaction,
        books: &Records<'_>,
    ) -> Result<(), AdcpError> {
        let removed = Members::of(transaction, books, self).remove_all().await?;
        books.add_workload(removed as usize * MEMBER_BYTES);
        books.delete(self).await
    }
}

/// Adds members to the account's audiences or removes them. Without `audiences`, it lists them.
#[adcp_skill(transactional)]
pub(crate) async fn sync_audiences(
    cx: Context<Seller>,
    request: SyncAudiencesRequest,
) -> Result<SyncAudiencesResponse, AdcpError> {
    let account_id = accounts::managing(&cx)?;
    let (transaction, books) = (cx.transaction(), &books(&cx).within(account_id));
    let mut results = Vec::new();
    let Some(entries) = &request.audiences else {
        let mut stored = books.each::<Audience>(Filter::default());
        while let Some(audience) = stored.next().await? {
            results.push(audience.describe(Action::Unchanged));
        }
        return Ok(adcp!(tasks::sync_audiences::Success { audiences: results }).into());
    };

    check_at_most("audiences", entries.len(), MOST_AUDIENCES, "entries")?;
    let mut round = Round::<Audience>::begin(books, "audiences").await?;
    for entry in entries {
        let place = round.enter(entry.audience_id.as_str())?;
        let outcome = sync(transaction, books, account_id, entry, &place).await;
        results.push(entry_result(outcome, |error| {
            adcp!(tasks::sync_audiences::SuccessAudience {
                audience_id: &entry.audience_id,
                action: "failed",
                errors: [error]
            })
        })?);
    }
    if request.delete_missing == Some(true) {
        for audience in round.missing(Filter::default()).await? {
            books.check_workload("delete_missing")?;
            audience.delete(transaction, books).await?;
            results.push(SuccessAudience::new(audience.id, Action::Deleted));
        }
    }
    if results.iter().any(|it| it.action == Action::Created) {
        let count = books.count::<Audience>(&Filter::default()).await? as usize;
        check_at_most(
            "audiences",
            count,
            MOST_AUDIENCES,
            "audiences in an account",
        )?;
    }
    Ok(adcp!(tasks::sync_audiences::Success { audiences: results }).into())
}

/// An entry that is refused has changed nothing.
async fn sync(
    transaction: &Transaction,
    books: &Records<'_>,
    account_id: &str,
    entry: &RequestAudience,
    place: &str,
) -> Result<SuccessAudience, AdcpError> {
    refuse_unsupported(place, &[("source", entry.source.is_some())])?;
    let before: Option<Audience> = books.get(entry.audience_id.as_str()).await?;
    if entry.delete == Some(true) {
        if let Some(audience) = &before {
            audience.delete(transaction, books).await?;
        }
        return Ok(SuccessAudience::new(&entry.audience_id, Action::Deleted));
    }
    let name = entry.name.as_ref().map_or(0, String::len);
    check_at_most(&format!("{place}name"), name, LONGEST_NAME, "bytes")?;
    let is_new = before.is_none();
    let mut audience = before.unwrap_or_else(|| Audience {
        id: entry.audience_id.to_string(),
        account_id: account_id.to_owned(),
        name: None,
        size: Some(0),
        members: Digests::new(),
    });
    let members = Members::of(transaction, books, &audience);
    if audience.size.is_none() {
        members.add(&std::mem::take(&mut audience.members)).await?;
        audience.size = Some(members.count().await?);
        books.put(&audience).await?;
    }

    let leaving = digests(&entry.remove);
    let wanted = &digests(&entry.add) - &leaving;
    let joining = &wanted - &members.among(&wanted).await?;
    let leaving = members.among(&leaving).await?;
    let size = audience.size.unwrap_or_default() as usize + joining.len();
    let size = size.saturating_sub(leaving.len());
    check_at_most(
        &format!("{place}add"),
        size,
        MAXIMUM_SIZE,
        "members in an audience",
    )?;
    let is_renamed = entry.name.is_some() && entry.name != audience.name;
    audience.name = entry.name.clone().or(audience.name);
    audience.size = Some(size as u64);
    books.put(&audience).await?;
    members.add(&joining).await?;
    members.remove(&leaving).await?;

    let action = match is_renamed || !joining.is_empty() || !leaving.is_empty() {
        _ if is_new => Action::Created,
        true => Action::Updated,
        false => Action::Unchanged,
    };
    let uploaded = entry.add.as_ref().map_or(0, Vec::len) as u64;
    Ok(audience.describe(action).with_uploaded_count(uploaded))
}

fn digests(members: &Option<Vec<AudienceMember>>) -> Digests {
    let members = members.iter().flatten();
    members.map(|member| digest(&member.external_id)).collect()
}
