//! The `creatives` of `sync_creatives`.

use std::collections::HashSet;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreativeAction, CreativeId, CreativeStatus, ValidationMode};
use tasks::sync_creatives::{RequestCreative, SuccessCreative};

use super::Creative;
use crate::records::{Filter, Record, Records};
use crate::refusals::{invalid, refusal, refuse_unsupported};
use crate::sync::{Round, entry_result};

/// Adds a request's creatives to the account's library, or replaces or archives them, and gives
/// their results. It knows nothing of media buys, so a seller that has those calls
/// [`buys::sync_creatives`](crate::buys::sync_creatives).
///
/// `review` gives the status of a creative that is new, changed or back from the archive.
///
/// # Errors
///
/// An entry's own, or that of `review`. With `validation_mode: "lenient"`, the entry fails alone.
pub async fn sync(
    records: &Records<'_>,
    account_id: &str,
    request: &SyncCreativesRequest,
    review: impl Fn(&RequestCreative) -> Result<CreativeStatus, AdcpError>,
) -> Result<Vec<SuccessCreative>, AdcpError> {
    let none = async { Ok(HashSet::new()) };
    sync_around(records, account_id, request, review, none).await
}

/// Like [`sync`], but the approved creatives whose ids `delivering` gives must stay as they are.
pub(crate) async fn sync_around(
    records: &Records<'_>,
    account_id: &str,
    request: &SyncCreativesRequest,
    review: impl Fn(&RequestCreative) -> Result<CreativeStatus, AdcpError>,
    delivering: impl Future<Output = Result<HashSet<String>, AdcpError>>,
) -> Result<Vec<SuccessCreative>, AdcpError> {
    let mut delivering = Delivering {
        search: Some(delivering),
        ids: HashSet::new(),
    };
    let library = &records.within(account_id);
    let is_real = request.dry_run != Some(true);
    if request.delete_missing == Some(true) {
        library.fill_columns::<Creative>().await?;
    }
    let mut round = Round::<Creative>::begin(library, "creatives").await?;
    let mut results = Vec::new();
    for content in request.creatives.iter().flatten() {
        let id = &content.creative_id;
        let is_repeated = round.has_seen(id.as_str());
        let place = round.enter(id.as_str())?;
        let only = request.creative_ids.as_ref();
        if only.is_some_and(|only| !only.contains(id)) {
            continue;
        }
        let outcome = async {
            if is_repeated {
                let message = "an earlier creative has the same id";
                return Err(invalid(format!("{place}creative_id"), message));
            }
            refuse_unsupported(
                &place,
                &[("localization", content.localization.value().is_some())],
            )?;
            let (creative, action) = match library.get::<Creative>(id.as_str()).await? {
                Some(old) if old.content == *content && old.status != CreativeStatus::Archived => {
                    (old, CreativeAction::Unchanged)
                }
                old => {
                    if let Some(old) = &old {
                        delivering
                            .check(old, &format!("{place}creative_id"))
                            .await?;
                    }
                    let new = Creative::new(account_id, content.clone(), review(content)?);
                    match old.map(|old| old.created_at) {
                        Some(created_at) => {
                            (Creative { created_at, ..new }, CreativeAction::Updated)
                        }
                        None => (new, CreativeAction::Created),
                    }
                }
            };
            if is_real && action != CreativeAction::Unchanged {
                library.put(&creative).await?;
            }
            Ok(SuccessCreative::new(id, action).with_status(creative.status))
        };
        results.push(outcome_of(request, outcome.await, |error| {
            failed(id, error)
        })?);
    }
    if request.delete_missing == Some(true) {
        let live = Filter::default().and("status <> 'archived'", []);
        for mut creative in round.missing(live).await? {
            let outcome = delivering.check(&creative, "delete_missing").await;
            if let Some(error) = outcome_of(request, outcome.map(|()| None), Some)? {
                results.push(failed(&creative.content.creative_id, error));
                continue;
            }
            creative.status = CreativeStatus::Archived;
            if is_real {
                library.put(&creative).await?;
            }
            results.push(SuccessCreative::new(creative.id(), CreativeAction::Deleted));
        }
    }
    Ok(results)
}

/// The creatives that packages are delivering. Few requests change one, so the search waits for that.
struct Delivering<F> {
    search: Option<F>,
    ids: HashSet<String>,
}

impl<F: Future<Output = Result<HashSet<String>, AdcpError>>> Delivering<F> {
    /// Checks that a creative may change. One that isn't approved doesn't run, and may need correcting.
    async fn check(&mut self, creative: &Creative, field: &str) -> Result<(), AdcpError> {
        if creative.status != CreativeStatus::Approved {
            return Ok(());
        }
        if let Some(search) = self.search.take() {
            self.ids = search.await?;
        }
        let id = creative.id();
        if !self.ids.contains(id) {
            return Ok(());
        }
        let message = format!("an active package is delivering the creative {id:?}");
        Err(refusal(ErrorCode::InvalidState, field, message)
            .with_suggestion("pause the package or unassign the creative first, or use a new id"))
    }
}

/// A part of `sync_creatives` fails alone only if the buyer asks for that.
pub(crate) fn outcome_of<T>(
    request: &SyncCreativesRequest,
    outcome: Result<T, AdcpError>,
    failed: impl FnOnce(AdcpError) -> T,
) -> Result<T, AdcpError> {
    match request.validation_mode {
        Some(ValidationMode::Lenient) => entry_result(outcome, failed),
        _ => outcome,
    }
}

pub(crate) fn failed(creative_id: &CreativeId, error: AdcpError) -> SuccessCreative {
    adcp!(tasks::sync_creatives::SuccessCreative {
        creative_id,
        action: "failed",
        errors: [error]
    })
}
