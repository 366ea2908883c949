//! Buyers' own audiences, which packages can include or exclude.

use std::collections::{BTreeSet, HashSet};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    AudienceStatus, SyncAudiencesSuccess, SyncAudiencesSuccessAudience as Synced,
    SyncAudiencesSuccessAudienceAction as Action,
};
use serde::{Deserialize, Serialize};

use crate::books::{Books, Record, digest};
use crate::errors::{invalid, refuse_unsupported};
use crate::{Seller, accounts};

pub(crate) const MINIMUM_SIZE: u64 = 1;
/// An audience is one row here; a seller of larger ones would hand the members to its ad server.
const MAXIMUM_SIZE: usize = 100_000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Audience {
    id: String,
    account_id: String,
    name: Option<String>,
    /// Digests of the buyer's ids. No identifier of a person is kept.
    members: BTreeSet<String>,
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
    fn describe(&self, action: Action) -> Synced {
        let size = self.members.len() as u64;
        let status = if size < MINIMUM_SIZE {
            AudienceStatus::TooSmall
        } else {
            AudienceStatus::Ready
        };
        let mut synced = Synced::new(&self.id, action)
            .with_status(status)
            .with_total_uploaded_count(size);
        synced.minimum_size = (size < MINIMUM_SIZE).then_some(MINIMUM_SIZE);
        synced.name.clone_from(&self.name);
        synced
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
    let Some(entries) = &request.audiences else {
        let all: Vec<Audience> = books.all().await?;
        return Ok(SyncAudiencesSuccess::new(
            all.iter()
                .map(|audience| audience.describe(Action::Unchanged)),
        )
        .into());
    };

    books.lock(Audience::TABLE).await?;
    let mut results = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        refuse_unsupported(
            &format!("audiences[{index}]."),
            &[("source", entry.source.is_some())],
        )?;
        let before: Option<Audience> = books.get(entry.audience_id.as_str()).await?;
        if entry.delete == Some(true) {
            if let Some(audience) = &before {
                books.delete(audience).await?;
            }
            results.push(Synced::new(&entry.audience_id, Action::Deleted));
            continue;
        }
        let mut audience = before.clone().unwrap_or_else(|| Audience {
            id: entry.audience_id.to_string(),
            account_id: account_id.to_owned(),
            name: None,
            members: BTreeSet::new(),
        });
        audience.name = entry.name.clone().or(audience.name);
        let added = entry.add.as_deref().unwrap_or_default();
        audience
            .members
            .extend(added.iter().map(|member| digest(&member.external_id)));
        for member in entry.remove.iter().flatten() {
            audience.members.remove(&digest(&member.external_id));
        }
        if audience.members.len() > MAXIMUM_SIZE {
            return Err(invalid(
                format!("audiences[{index}].add"),
                format!("an audience has at most {MAXIMUM_SIZE} members"),
            ));
        }
        let action = match before {
            None => Action::Created,
            Some(before) if before == audience => Action::Unchanged,
            Some(_) => Action::Updated,
        };
        books.put(&audience).await?;
        results.push(
            audience
                .describe(action)
                .with_uploaded_count(added.len() as u64),
        );
    }
    if request.delete_missing == Some(true) {
        let named: HashSet<_> = entries
            .iter()
            .map(|entry| entry.audience_id.as_str())
            .collect();
        for audience in books.all::<Audience>().await? {
            if !named.contains(audience.id()) {
                books.delete(&audience).await?;
                results.push(Synced::new(audience.id, Action::Deleted));
            }
        }
    }
    Ok(SyncAudiencesSuccess::new(results).into())
}
