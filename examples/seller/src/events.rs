//! Conversion tracking: the sources of a buyer's events, and the events themselves.

use adcp_a2a_kit::records::{Filter, Record, Records, digest};
use adcp_a2a_kit::refusals::{check_at_most, refusal};
use adcp_a2a_kit::sync::{Round, entry_result};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{EventType, Timestamp};
use serde::{Deserialize, Serialize};
use tasks::sync_event_sources::{Action, RequestEventSource, SuccessEventSource};

use crate::books::books;
use crate::{Seller, accounts};

/// AdCP lists an account's event sources without pages, so these keep the list small.
const MOST_SOURCES: usize = 1000;
const LONGEST_NAME: usize = 500;
const LARGEST_SOURCE: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct EventSource {
    account_id: String,
    settings: RequestEventSource,
}

/// An event, without the identifiers of its person.
#[derive(Serialize, Deserialize)]
struct LoggedEvent {
    /// The same for every report of one event, so that it counts once.
    id: String,
    account_id: String,
    event_type: EventType,
    time: Timestamp,
    value: Option<f64>,
}

impl Record for EventSource {
    const TABLE: &str = "event_sources";

    fn id(&self) -> &str {
        self.settings.event_source_id.as_str()
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }
}

impl Record for LoggedEvent {
    const TABLE: &str = "events";

    fn id(&self) -> &str {
        &self.id
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }
}

impl EventSource {
    fn describe(self, action: Action) -> SuccessEventSource {
        adcp!(tasks::sync_event_sources::SuccessEventSource {
            setup: {
                snippet_type: "server_only",
                snippet: format!("log_event(event_source_id: {:?})", self.id()),
                instructions: "Send each event from your server with log_event. There is no tag to install.",
            },
            event_source_id: self.settings.event_source_id,
            action,
            managed_by: "buyer",
            name?: self.settings.name,
            event_types?: self.settings.event_types,
            action_source?: self.settings.action_source,
        })
    }
}

/// Registers where the account's conversion events come from. Without `event_sources`, it lists them.
#[adcp_skill(transactional)]
pub(crate) async fn sync_event_sources(
    cx: Context<Seller>,
    request: SyncEventSourcesRequest,
) -> Result<SyncEventSourcesResponse, AdcpError> {
    let account_id = accounts::managing(&cx)?;
    let books = &books(&cx).within(account_id);
    let mut event_sources = Vec::new();
    let Some(entries) = request.event_sources else {
        let mut stored = books.each::<EventSource>(Filter::default());
        while let Some(source) = stored.next().await? {
            event_sources.push(source.describe(Action::Unchanged));
        }
        return Ok(adcp!(tasks::sync_event_sources::Success { event_sources }).into());
    };

    check_at_most("event_sources", entries.len(), MOST_SOURCES, "entries")?;
    let mut round = Round::<EventSource>::begin(books, "event_sources").await?;
    for settings in entries {
        let event_source_id = settings.event_source_id.clone();
        let place = round.enter(event_source_id.as_str())?;
        let source = EventSource {
            account_id: account_id.to_owned(),
            settings,
        };
        event_sources.push(entry_result(sync(books, source, &place).await, |error| {
            adcp!(tasks::sync_event_sources::SuccessEventSource {
                event_source_id,
                action: "failed",
                errors: [error]
            })
        })?);
    }
    if request.delete_missing == Some(true) {
        for source in round.missing(Filter::default()).await? {
            books.delete(&source).await?;
            event_sources.push(SuccessEventSource::new(source.id(), Action::Deleted));
        }
    }
    if event_sources.iter().any(|it| it.action == Action::Created) {
        let count = books.count::<EventSource>(&Filter::default()).await? as usize;
        let things = "event sources in an account";
        check_at_most("event_sources", count, MOST_SOURCES, things)?;
    }
    Ok(adcp!(tasks::sync_event_sources::Success { event_sources }).into())
}

async fn sync(
    books: &Records<'_>,
    source: EventSource,
    place: &str,
) -> Result<SuccessEventSource, AdcpError> {
    let name = source.settings.name.as_ref().map_or(0, String::len);
    check_at_most(&format!("{place}name"), name, LONGEST_NAME, "bytes")?;
    let json = serde_json::to_vec(&source.settings).map_err(AdcpError::internal)?;
    let (field, things) = (place.trim_end_matches('.'), "bytes for an event source");
    check_at_most(field, json.len(), LARGEST_SOURCE, things)?;
    let action = match books.get::<EventSource>(source.id()).await? {
        None => Action::Created,
        Some(before) if before.settings == source.settings => Action::Unchanged,
        Some(_) => Action::Updated,
    };
    books.put(&source).await?;
    Ok(source.describe(action))
}

/// Records conversion events. One that is sent twice counts once.
#[adcp_skill(transactional)]
pub(crate) async fn log_event(
    cx: Context<Seller>,
    request: LogEventRequest,
) -> Result<LogEventResponse, AdcpError> {
    let books = books(&cx);
    let source: Option<EventSource> = books.get(request.event_source_id.as_str()).await?;
    let source = source.ok_or_else(|| {
        refusal(
            ErrorCode::ReferenceNotFound,
            "event_source_id",
            "there is no such event source",
        )
    })?;
    let received = request.events.len() as u64;
    let (mut logged, mut failures) = (Vec::new(), Vec::new());
    for event in request.events {
        if source
            .settings
            .event_types
            .as_ref()
            .is_some_and(|types| !types.contains(&event.event_type))
        {
            failures.push(adcp!(tasks::log_event::PartialFailure {
                event_id: event.event_id,
                code: "VALIDATION_ERROR",
                message: format!("the event source doesn't take {} events", event.event_type)
            }));
        } else if request.test_event_code.is_none() {
            logged.push(LoggedEvent {
                id: digest(&(source.id(), event.event_type, &event.event_id)),
                account_id: source.account_id.clone(),
                event_type: event.event_type,
                time: event.event_time,
                value: event.custom_data.and_then(|data| data.value),
            });
        }
    }
    books.add(&logged).await?;
    let success = adcp!(tasks::log_event::Success {
        events_received: received,
        events_processed: received - failures.len() as u64,
        partial_failures?: (!failures.is_empty()).then_some(failures),
    });
    Ok(success.into())
}
