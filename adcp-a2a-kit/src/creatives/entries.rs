//! The `creatives` of `sync_creatives`.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreativeAction, CreativeId, CreativeStatus, ValidationMode};
use tasks::sync_creatives::{RequestCreative, SuccessCreative};

use super::Creative;
use crate::records::{Filter, Record, Records};
use crate::refusals::{invalid, refuse_unsupported};
use crate::sync::{Round, alone};

/// Adds a request's creatives to the account's library, or replaces or archives them, and gives
/// their results. [`buys::assign`](crate::buys::assign) does the rest of `sync_creatives`.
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
            creative.status = CreativeStatus::Archived;
            if is_real {
                library.put(&creative).await?;
            }
            results.push(SuccessCreative::new(creative.id(), CreativeAction::Deleted));
        }
    }
    Ok(results)
}

/// A part of `sync_creatives` fails alone only if the buyer asks for that.
pub(crate) fn outcome_of<T>(
    request: &SyncCreativesRequest,
    outcome: Result<T, AdcpError>,
    failed: impl FnOnce(AdcpError) -> T,
) -> Result<T, AdcpError> {
    match request.validation_mode {
        Some(ValidationMode::Lenient) => alone(outcome, failed),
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
