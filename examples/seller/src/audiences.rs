//! Buyers' own audiences, which packages can include or exclude.

use std::collections::{BTreeSet, HashSet};

use adcp_a2a_kit::refusals::{check_at_most, refuse_unsupported};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{AudienceMember, AudienceStatus};
use serde::{Deserialize, Serialize};
use tasks::sync_audiences::{Action, RequestAudience, SuccessAudience};

use crate::books::{Books, Conditions, Record, digest};
use crate::{Seller, accounts};

pub(crate) const MINIMUM_SIZE: u64 = 1;
/// A seller of larger audiences would hand the members to its ad server.
const MAXIMUM_SIZE: usize = 100_000;
/// AdCP lists an account's audiences without pages, so these two keep the list small.
const MOST_AUDIENCES: usize = 2000;
const LONGEST_NAME: usize = 500;

#[derive(Serialize, Deserialize)]
pub(crate) struct Audience {
    id: String,
    account_id: String,
    name: Option<String>,
    /// How many members it has as rows. They are digests: no identifier of a person is kept.
    size: Option<u64>,
    /// Where an earlier release kept the members. They become rows at the next change.
    members: Vec<String>,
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

    /// Tells whether the entry changed anything.
    async fn change(
        &mut self,
        books: &Books<'_>,
        entry: &RequestAudience,
    ) -> Result<bool, AdcpError> {
        let size = match self.size {
            Some(size) => size,
            None => {
                let members = std::mem::take(&mut self.members);
                let members: Vec<_> = members.iter().map(String::as_str).collect();
                books.add_members(self, &members).await?;
                books.count_members(self).await?
            }
        };
        let digests = |members: &Option<Vec<AudienceMember>>| -> BTreeSet<String> {
            let members = members.iter().flatten();
            members.map(|member| digest(&member.external_id)).collect()
        };
        let (joining, leaving) = (digests(&entry.add), digests(&entry.remove));
        let joining: Vec<_> = joining.difference(&leaving).map(String::as_str).collect();
        let leaving: Vec<_> = leaving.iter().map(String::as_str).collect();
        let added = books.add_members(self, &joining).await?;
        let removed = books.remove_members(self, &leaving).await?;
        self.size = Some((size + added).saturating_sub(removed));
        let is_renamed = entry.name.is_some() && entry.name != self.name;
        self.name = entry.name.clone().or(self.name.take());
        Ok(is_renamed || added + removed > 0)
    }

    async fn delete(&self, books: &Books<'_>) -> Result<(), AdcpError> {
        books.remove_all_members(self).await?;
        books.delete(self).await
    }
}

/// Adds members to the account's audiences or removes them. Without `audiences`, it lists them.
#[adcp_skill(transactional)]
pub(crate) async fn sync_audiences(
    cx: Context<Seller>,
    request: SyncAudiencesRequest,
) -> Result<SyncAudiencesResponse, AdcpError> {
    let account_id = accounts::named(&cx)?.id();
    let books = Books::of(&cx).within(account_id);
    let mut stored = books.each::<Audience>(Conditions::default());
    let mut results = Vec::new();
    let Some(entries) = &request.audiences else {
        while let Some(audience) = stored.next().await? {
            results.push(audience.describe(Action::Unchanged));
        }
        return Ok(adcp!(tasks::sync_audiences::Success { audiences: results }).into());
    };

    check_at_most("audiences", entries.len(), MOST_AUDIENCES, "entries")?;
    books.lock(Audience::TABLE).await?;
    for (index, entry) in entries.iter().enumerate() {
        books.check_workload("audiences")?;
        results.push(sync(&books, account_id, entry, &format!("audiences[{index}].")).await?);
    }
    if request.delete_missing == Some(true) {
        let named: HashSet<_> = entries.iter().map(|it| it.audience_id.as_str()).collect();
        while let Some(audience) = stored.next().await? {
            if !named.contains(audience.id()) {
                books.check_workload("delete_missing")?;
                audience.delete(&books).await?;
                results.push(deleted(&audience.id));
            }
        }
    }
    if results.iter().any(|it| it.action == Action::Created) {
        let count = books.count::<Audience>(&Conditions::default()).await? as usize;
        check_at_most(
            "audiences",
            count,
            MOST_AUDIENCES,
            "audiences in an account",
        )?;
    }
    Ok(adcp!(tasks::sync_audiences::Success { audiences: results }).into())
}

async fn sync(
    books: &Books<'_>,
    account_id: &str,
    entry: &RequestAudience,
    place: &str,
) -> Result<SuccessAudience, AdcpError> {
    refuse_unsupported(place, &[("source", entry.source.is_some())])?;
    let before: Option<Audience> = books.get(entry.audience_id.as_str()).await?;
    if entry.delete == Some(true) {
        if let Some(audience) = &before {
            audience.delete(books).await?;
        }
        return Ok(deleted(entry.audience_id.as_str()));
    }
    let name = entry.name.as_ref().map_or(0, String::len);
    check_at_most(&format!("{place}name"), name, LONGEST_NAME, "bytes")?;
    let is_new = before.is_none();
    let mut audience = before.unwrap_or_else(|| Audience {
        id: entry.audience_id.to_string(),
        account_id: account_id.to_owned(),
        name: None,
        size: Some(0),
        members: Vec::new(),
    });
    let action = match audience.change(books, entry).await? {
        _ if is_new => Action::Created,
        true => Action::Updated,
        false => Action::Unchanged,
    };
    let size = audience.size.unwrap_or_default() as usize;
    check_at_most(
        &format!("{place}add"),
        size,
        MAXIMUM_SIZE,
        "members in an audience",
    )?;
    books.put(&audience).await?;
    let uploaded = entry.add.as_ref().map_or(0, Vec::len);
    Ok(audience
        .describe(action)
        .with_uploaded_count(uploaded as u64))
}

fn deleted(audience_id: &str) -> SuccessAudience {
    adcp!(tasks::sync_audiences::SuccessAudience {
        audience_id,
        action: "deleted"
    })
}
