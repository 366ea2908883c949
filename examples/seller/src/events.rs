//! Conversion tracking: the sources of a buyer's events, and the events themselves.

use std::collections::HashSet;

use adcp_a2a_kit::refusals::{check_at_most, refusal};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{EventType, Timestamp};
use serde::{Deserialize, Serialize};
use tasks::sync_event_sources::{Action, RequestEventSource, SuccessEventSource};

use crate::books::{Books, Conditions, Record, digest};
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
    let account_id = accounts::named(&cx)?.id();
    let books = Books::of(&cx).within(account_id);
    let mut stored = books.each::<EventSource>(Conditions::default());
    let (mut results, mut named) = (Vec::new(), HashSet::new());
    let Some(entries) = request.event_sources else {
        while let Some(source) = stored.next().await? {
            results.push(source.describe(Action::Unchanged));
        }
        return Ok(adcp!(tasks::sync_event_sources::Success {
            event_sources: results
        })
        .into());
    };

    check_at_most("event_sources", entries.len(), MOST_SOURCES, "entries")?;
    books.lock(EventSource::TABLE).await?;
    for (index, settings) in entries.into_iter().enumerate() {
        books.check_workload("event_sources")?;
        let place = format!("event_sources[{index}]");
        let name = settings.name.as_ref().map_or(0, String::len);
        check_at_most(&format!("{place}.name"), name, LONGEST_NAME, "bytes")?;
        let json = serde_json::to_vec(&settings).map_err(AdcpError::internal)?;
        check_at_most(
            &place,
            json.len(),
            LARGEST_SOURCE,
            "bytes for an event source",
        )?;
        let source = EventSource {
            account_id: account_id.to_owned(),
            settings,
        };
        let action = match books.get::<EventSource>(source.id()).await? {
            None => Action::Created,
            Some(before) if before.settings == source.settings => Action::Unchanged,
            Some(_) => Action::Updated,
        };
        books.put(&source).await?;
        named.insert(source.id().to_owned());
        results.push(source.describe(action));
    }
    if request.delete_missing == Some(true) {
        while let Some(source) = stored.next().await? {
            books.check_workload("delete_missing")?;
            if !named.contains(source.id()) {
                books.delete(&source).await?;
                results.push(adcp!(tasks::sync_event_sources::SuccessEventSource {
                    event_source_id: source.id(),
                    action: "deleted"
                }));
            }
        }
    }
    if results.iter().any(|it| it.action == Action::Created) {
        let count = books.count::<EventSource>(&Conditions::default()).await? as usize;
        check_at_most(
            "event_sources",
            count,
            MOST_SOURCES,
            "event sources in an account",
        )?;
    }
    Ok(adcp!(tasks::sync_event_sources::Success {
        event_sources: results
    })
    .into())
}

/// Records conversion events. One that is sent twice counts once.
#[adcp_skill(transactional)]
pub(crate) async fn log_event(
    cx: Context<Seller>,
    request: LogEventRequest,
) -> Result<LogEventResponse, AdcpError> {
    let books = Books::of(&cx);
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
