//! Each account's library of creatives. They are approved as they arrive.

mod assignments;
pub(crate) mod list;

use std::collections::{HashMap, HashSet};

use adcp_a2a_kit::refusals::{invalid, refuse_unsupported};
use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreativeAction, CreativeStatus, Timestamp};
use serde::{Deserialize, Serialize};
use tasks::sync_creatives::RequestCreative;

use crate::books::{Books, Conditions, Record, digest, text};
use crate::{Seller, accounts};

/// The lock under which a caller's creatives are changed.
pub(crate) const LOCK: &str = "creatives";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Creative {
    account_id: String,
    content: RequestCreative,
    pub(crate) status: CreativeStatus,
    pub(crate) rejection_reason: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Record for Creative {
    const TABLE: &str = "creatives";
    const COLUMNS: &[&str] = &[
        "status",
        "format_kind",
        "has_format_id",
        "created_at",
        "updated_at",
        "lowercase_name",
        "tags",
    ];

    fn id(&self) -> &str {
        self.content.creative_id.as_str()
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }

    fn columns(&self) -> Vec<SqlValue> {
        let content = &self.content;
        // As digests, no tag is a part of another.
        let tags: Vec<_> = content.tags.iter().flatten().map(digest).collect();
        vec![
            text(self.status.as_str()),
            content
                .format_kind
                .as_ref()
                .map_or(SqlValue::Null, |kind| text(kind.as_str())),
            SqlValue::Integer(content.format_id.is_some().into()),
            instant(&self.created_at),
            instant(&self.updated_at),
            text(content.name.to_lowercase()),
            text(tags.join(" ")),
        ]
    }
}

fn instant(time: &Timestamp) -> SqlValue {
    SqlValue::Integer(time.to_utc().timestamp_micros())
}

impl Creative {
    pub(crate) fn new(account_id: &str, content: RequestCreative) -> Self {
        Self {
            account_id: account_id.to_owned(),
            content,
            status: CreativeStatus::Approved,
            rejection_reason: None,
            created_at: Timestamp::now(),
            updated_at: Timestamp::now(),
        }
    }
}

/// How a creative's review stands, which is all that a buy needs to know of it.
#[derive(Clone)]
pub(crate) struct Review {
    pub(crate) status: CreativeStatus,
    pub(crate) rejection_reason: Option<String>,
}

impl Review {
    /// The reviews of those of these creatives that are in the library.
    pub(crate) async fn of(
        library: &Books<'_>,
        ids: Vec<&str>,
    ) -> Result<HashMap<String, Self>, AdcpError> {
        // A reason is in the body, and so is the status of a row that an earlier release wrote.
        let status = "CASE WHEN described = octet_length(body)
                      AND status NOT IN ('rejected', 'suspended') THEN status END";
        let mut reviews = HashMap::new();
        for (id, row) in library.look_up::<Creative>(status, ids).await? {
            let review = match row.get::<Option<String>>(0)? {
                Some(status) => Some(Self {
                    status: status.parse().map_err(AdcpError::internal)?,
                    rejection_reason: None,
                }),
                None => library.get(&id).await?.map(|it: Creative| Self {
                    status: it.status,
                    rejection_reason: it.rejection_reason,
                }),
            };
            reviews.extend(review.map(|review| (id, review)));
        }
        Ok(reviews)
    }

    pub(crate) fn is_approved(&self) -> bool {
        self.status == CreativeStatus::Approved
    }
}

/// Adds creatives to the account's library or replaces them, and assigns them to packages.
#[adcp_skill(transactional)]
pub(crate) async fn sync_creatives(
    cx: Context<Seller>,
    request: SyncCreativesRequest,
) -> Result<SyncCreativesResponse, AdcpError> {
    let account_id = accounts::named(&cx)?.id();
    let books = Books::of(&cx);
    let library = books.within(account_id);
    let is_real = request.dry_run != Some(true);
    if request.delete_missing == Some(true) {
        library.fill_columns::<Creative>().await?;
    }
    library.lock(LOCK).await?;

    let mut results = Vec::new();
    let mut named = HashSet::new();
    for (index, content) in request.creatives.iter().flatten().enumerate() {
        let id = &content.creative_id;
        if !named.insert(id.as_str()) {
            return Err(invalid(
                format!("creatives[{index}].creative_id"),
                "an earlier creative has the same id",
            ));
        }
        if request
            .creative_ids
            .as_ref()
            .is_some_and(|only| !only.contains(id))
        {
            continue;
        }
        refuse_unsupported(
            &format!("creatives[{index}]."),
            &[("localization", content.localization.value().is_some())],
        )?;
        library.check_workload("creatives")?;
        let new = Creative::new(account_id, content.clone());
        let (creative, action) = match library.get::<Creative>(id.as_str()).await? {
            None => (new, CreativeAction::Created),
            Some(old) if old.content == *content && old.status != CreativeStatus::Archived => {
                (old, CreativeAction::Unchanged)
            }
            Some(old) => (
                Creative {
                    created_at: old.created_at,
                    ..new
                },
                CreativeAction::Updated,
            ),
        };
        if is_real && action != CreativeAction::Unchanged {
            library.put(&creative).await?;
        }
        results.push(adcp!(tasks::sync_creatives::SuccessCreative {
            creative_id: id,
            action,
            status: creative.status
        }));
    }
    if request.delete_missing == Some(true) {
        let mut live =
            library.each::<Creative>(Conditions::default().and("status <> 'archived'", []));
        while let Some(mut creative) = live.next().await? {
            if !named.contains(creative.id()) {
                library.check_workload("delete_missing")?;
                creative.status = CreativeStatus::Archived;
                if is_real {
                    library.put(&creative).await?;
                }
                results.push(adcp!(tasks::sync_creatives::SuccessCreative {
                    creative_id: creative.id(),
                    action: "deleted"
                }));
            }
        }
    }
    assignments::apply(&books, &request, &mut results).await?;

    Ok(
        adcp!(tasks::sync_creatives::Success { creatives: results, dry_run?: request.dry_run })
            .into(),
    )
}
