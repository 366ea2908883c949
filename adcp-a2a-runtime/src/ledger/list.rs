//! The built-in `list_tasks`.

use std::collections::{BTreeMap, BTreeSet};

use adcp_a2a_store::{PAGE_BYTES, Store, Task, TaskFilter, TaskOrder, TaskTally};
use adcp_types::{AdcpError, ErrorCode};
use chrono::DateTime;
use serde_json::{Value, json};

use super::cursor::{read_cursor, write_cursor};
use super::poll;
use crate::contract::{SkillCall, listed_task_types};
use crate::model::{Echo, Word};

const DEFAULT_PAGE: usize = 50;

const FILTERS: [&str; 13] = [
    "protocol",
    "protocols",
    "status",
    "statuses",
    "task_type",
    "task_types",
    "created_after",
    "created_before",
    "updated_after",
    "updated_before",
    "task_ids",
    "context_contains",
    "has_webhook",
];

pub(crate) async fn list_tasks(
    store: Option<&Store>,
    call: &SkillCall,
) -> Result<Value, AdcpError> {
    let request = &call.input;
    let filter = read_filter(call)?;
    let order = TaskOrder::ALL
        .into_iter()
        .find(|order| request["sort"]["field"] == order.name());
    let sort = (
        order.unwrap_or(TaskOrder::CreatedAt),
        request["sort"]["direction"] != "asc",
    );
    let cursor = request["pagination"]["cursor"]
        .as_str()
        .filter(|cursor| !cursor.is_empty());
    let after = cursor
        .map(|cursor| read_cursor(cursor, sort).ok_or_else(bad_cursor))
        .transpose()?;
    let size = request["pagination"]["max_results"].as_u64();
    let size = size.map_or(DEFAULT_PAGE, |size| size as usize);

    let (mut tasks, mut tallies) = (Vec::new(), Vec::new());
    if let Some(store) = store {
        tasks = store
            .list_tasks(&filter, sort, after.as_ref(), size + 1)
            .await?;
        tallies = store.tally_tasks(&filter).await?;
    }
    let mut has_more = tasks.len() > size;
    tasks.truncate(size);
    if let Some(store) = store.filter(|_| request["include_history"] == true) {
        has_more |= add_histories(store, call, &mut tasks).await?;
    }

    let total: u64 = tallies.iter().map(|tally| tally.count).sum();
    let mut pagination = json!({"has_more": has_more, "total_count": total});
    if let Some(last) = tasks.last().filter(|_| has_more) {
        pagination["cursor"] = write_cursor(sort.0.position(last), sort).into();
    }
    let applied = FILTERS
        .into_iter()
        .filter(|name| request["filters"].get(name).is_some());
    let mut page = json!({
        "query_summary": {
            "total_matching": total,
            "returned": tasks.len(),
            "domain_breakdown": breakdown(&tallies, |tally| &tally.protocol),
            "status_breakdown": breakdown(&tallies, |tally| &tally.status),
            "filters_applied": applied.collect::<Vec<_>>(),
            "sort_applied": {"field": sort.0.name(), "direction": if sort.1 { "desc" } else { "asc" }},
        },
        "pagination": pagination,
    });
    page["tasks"] = tasks.iter().map(entry).collect::<Result<_, _>>()?;
    Ok(page)
}

/// Returns whether the page had to end early, for its size.
async fn add_histories(
    store: &Store,
    call: &SkillCall,
    tasks: &mut Vec<Task>,
) -> Result<bool, AdcpError> {
    let mut bytes = 0;
    for place in 0..tasks.len() {
        if bytes >= PAGE_BYTES {
            tasks.truncate(place);
            return Ok(true);
        }
        // Only the history is taken from this second read. The cursor is made from the listed
        // status and times, so those must not change.
        let task = &mut tasks[place];
        if let Some(Task { result, detail, .. }) = store.task(&task.key, true, true).await? {
            (task.result, task.detail) = (result, detail);
            match poll::make_room_for_history(call, task) {
                Ok(length) => bytes += length,
                Err(no_room) if place == 0 => return Err(no_room),
                Err(_) => {
                    tasks.truncate(place);
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

fn entry(task: &Task) -> Result<Value, AdcpError> {
    let mut entry = poll::summary(task)?;
    entry["domain"] = task.protocol.as_str().into();
    Ok(entry)
}

fn breakdown(tallies: &[TaskTally], by: fn(&TaskTally) -> &str) -> BTreeMap<&str, u64> {
    let mut counts = BTreeMap::new();
    for tally in tallies {
        *counts.entry(by(tally)).or_default() += tally.count;
    }
    counts
}

fn read_filter(call: &SkillCall) -> Result<TaskFilter, AdcpError> {
    let filters = &call.input["filters"];
    let many = |name: &str| {
        let values = filters[name].as_array()?.iter().filter_map(Value::as_str);
        Some(values.map(str::to_owned).collect::<BTreeSet<_>>())
    };
    // Like any two filters, the singular and the plural must both hold.
    let allowed = |singular: &str, plural: &str| match (filters[singular].as_str(), many(plural)) {
        (Some(one), Some(many)) if !many.contains(one) => Some(Vec::new()),
        (Some(one), _) => Some(vec![one.to_owned()]),
        (None, many) => many.map(Vec::from_iter),
    };
    let time = |name: &str| {
        let Some(text) = filters[name].as_str() else {
            return Ok(None);
        };
        let time = DateTime::parse_from_rfc3339(text).map_err(|_| {
            AdcpError::new(
                ErrorCode::InvalidRequest,
                "this is not a time that can be compared",
            )
            .with_field(format!("filters.{name}"))
        })?;
        // Stored times are whole milliseconds, so an upper bound between two of them rounds up.
        let rounds_up = name.ends_with("before") && time.timestamp_subsec_nanos() % 1_000_000 > 0;
        Ok::<_, AdcpError>(Some(time.timestamp_millis() + i64::from(rounds_up)))
    };
    Ok(TaskFilter {
        principal: call.principal().to_owned(),
        account: call.account_scope().map(str::to_owned),
        task_ids: many("task_ids").map(Vec::from_iter),
        statuses: allowed("status", "statuses"),
        task_types: listed_task_types(call, allowed("task_type", "task_types")),
        protocols: allowed("protocol", "protocols"),
        created_after: time("created_after")?,
        created_before: time("created_before")?,
        updated_after: time("updated_after")?,
        updated_before: time("updated_before")?,
        text: filters["context_contains"].as_str().map(str::to_owned),
        has_webhook: filters["has_webhook"].as_bool(),
    })
}

/// What `context_contains` searches in a request or a response: every `context`, and every id.
pub(super) fn searchable_text(payload: &Value, context: Option<&Echo>) -> String {
    fn collect(value: &Value, is_wanted: bool, text: &mut String) {
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    if is_wanted {
                        text.extend([name, "\n"]);
                    }
                    let is_id = name.ends_with("_id") || name.ends_with("_ids");
                    collect(member, is_wanted || is_id || name == "context", text);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| collect(item, is_wanted, text)),
            Value::String(string) if is_wanted => text.extend([string, "\n"]),
            Value::Number(number) if is_wanted => text.extend([&number.to_string(), "\n"]),
            _ => {}
        }
    }
    let mut text = String::new();
    collect(payload, false, &mut text);
    let add = |word: Word<'_>| match word {
        Word::Name(name) => text.extend([name, "\n"]),
        Word::Value(value) => text.extend([&value.to_string(), "\n"]),
    };
    drop(context.map(|context| context.each_word(add)));
    text
}

fn bad_cursor() -> AdcpError {
    let message = "this cursor did not come from a list with the same sort";
    AdcpError::new(ErrorCode::InvalidRequest, message).with_field("pagination.cursor")
}
