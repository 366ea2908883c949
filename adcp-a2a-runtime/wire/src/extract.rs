//! Finds the AdCP payload or error in whatever an agent answered, in A2A 1.0's shapes or 0.3's.

use serde_json::Value;

use crate::TaskState;
use crate::profile::Violation;

const WRAPPERS: [&str; 4] = ["task", "message", "statusUpdate", "artifactUpdate"];
const MAX_ERROR_BYTES: usize = 4096;
/// How much of a tool's text is parsed in the search for an error.
const MAX_SEARCHED_BYTES: usize = 64 << 10;

/// The payload of a Task or an event: the result or error of one that has ended, else its progress
/// or its question. Fails when a framework has wrapped the result in `response`.
pub fn data(response: &Value) -> Result<Option<&Value>, Violation> {
    let Some(task) = unwrap(response) else {
        return Ok(None);
    };
    let Some(state) = state(task) else {
        return Ok(None);
    };
    let result = data_parts(&task["artifacts"][0]).last();
    match result.filter(|_| state.is_terminal()) {
        Some(data)
            if lone_member(data).is_some_and(|(key, v)| key == "response" && v.is_object()) =>
        {
            Err(Violation::new(
                "wrapper_detected",
                "the data part must be the AdCP response itself, not {\"response\": ...}",
            ))
        }
        Some(data) => Ok(Some(data)),
        None => Ok(data_parts(&task["status"]["message"]).next()),
    }
}

/// The AdCP error of a Task, a JSON-RPC response, an MCP tool result or a bare payload. One whose
/// code is malformed, or that is too large to be honest, is passed over.
pub fn error(response: &Value) -> Option<Value> {
    let response = unwrap(response)?;
    let is_tool_error = response["isError"] == true;
    let structured = is_tool_error.then(|| &response["structuredContent"]);
    let in_task = || {
        items(&response["artifacts"])
            .chain([&response["status"]["message"]])
            .flat_map(data_parts)
    };
    let mut searched = 0;
    let texts: Vec<Value> = items(&response["content"])
        .filter(|_| is_tool_error)
        .filter_map(|item| item["text"].as_str())
        .take_while(|text| {
            searched += text.len();
            searched <= MAX_SEARCHED_BYTES
        })
        .filter_map(|text| crate::parse_json(text.as_bytes()).ok())
        .collect();
    let payloads = || {
        structured
            .into_iter()
            .chain(in_task())
            .chain([&response["error"]["data"]])
            .chain(&texts)
            .chain([response])
    };
    payloads()
        .map(|payload| &payload["adcp_error"])
        .chain(payloads().map(|payload| &payload["errors"][0]))
        .find(|error| is_well_formed(error))
        .cloned()
}

/// The state of a bare Task or status update.
pub fn state(task: &Value) -> Option<TaskState> {
    TaskState::from_name(task["status"]["state"].as_str()?)
}

fn is_well_formed(error: &Value) -> bool {
    let code_length = error["code"]
        .as_str()
        .map_or(0, |code| code.chars().count());
    (1..=64).contains(&code_length) && error.to_string().len() <= MAX_ERROR_BYTES
}

/// Takes off one stream wrapper. A second one inside it is malformed.
fn unwrap(response: &Value) -> Option<&Value> {
    match lone_member(response) {
        Some((key, inner)) if WRAPPERS.contains(&key) && inner.is_object() => {
            let nested = WRAPPERS.iter().any(|key| inner.get(key).is_some());
            (!nested).then_some(inner)
        }
        _ => Some(response),
    }
}

fn lone_member(value: &Value) -> Option<(&str, &Value)> {
    let object = value.as_object().filter(|object| object.len() == 1)?;
    object
        .iter()
        .next()
        .map(|(key, value)| (key.as_str(), value))
}

pub(crate) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// The object-valued data parts of an artifact or a message.
pub(crate) fn data_parts(holder: &Value) -> impl Iterator<Item = &Value> {
    items(&holder["parts"])
        .map(|part| &part["data"])
        .filter(|data| data.is_object())
}
