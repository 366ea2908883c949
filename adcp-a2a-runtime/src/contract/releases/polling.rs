//! Submitted work, polled under another release than the one that it was submitted under.

use adcp_types::validation::{Document, Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Release};
use serde_json::Value;

use super::answers::{inexpressible, own_status, respell};
use crate::contract::call::SkillCall;
use crate::contract::version::release_named;
use crate::model::Outline;

/// A task's stored result, which is in `stored_release`, as the release of the `poll` spells it.
pub(crate) fn polled_result(
    poll: &SkillCall,
    task: &str,
    stored_release: &str,
    stored: String,
) -> Result<String, AdcpError> {
    let release = poll.release;
    let earlier = release_named(stored_release);
    if earlier == Some(release) {
        return Ok(stored);
    }
    let Some(schema) = Schema::of(release, task, Kind::Response) else {
        let message =
            format!("{task} does not exist in AdCP {release}; poll under a later release");
        return Err(AdcpError::new(ErrorCode::UnsupportedFeature, message));
    };
    let Outline {
        value: mut result,
        context,
    } = serde_json::from_str(&stored).map_err(AdcpError::internal)?;

    if earlier.is_some_and(|earlier| own_status(earlier, task).is_some()) {
        restore_task_status(task, &mut result);
    }
    if release != Release::LATEST {
        respell(release, task, &mut result, true);
    }
    let mut document = Document::from_value(&result);
    if document.contains("adcp_version") {
        document.set_str("adcp_version", release.as_str());
    }
    if let Some((outline, text)) = result.get("context").zip(context) {
        document.set_raw("context", outline, text);
    }
    schema
        .check(&document)
        .map_err(|issues| inexpressible(poll, &issues))?;
    let mut json = Vec::with_capacity(stored.len());
    document.write(&mut json);
    String::from_utf8(json).map_err(AdcpError::internal)
}

/// Undoes the spelling of AdCP 3.0 in the response about a media buy. A failure has none of it.
fn restore_task_status(task: &str, result: &mut Value) {
    let Some(result) = result
        .as_object_mut()
        .filter(|result| result.contains_key("media_buy_id"))
    else {
        return;
    };
    result.insert("status".into(), "completed".into());
    if task == "create_media_buy" {
        result.entry("confirmed_at").or_insert(Value::Null);
    }
}

/// Narrows the task types that a list asks for to those that its release can name, so that one
/// later task doesn't make every page invalid.
pub(crate) fn listed_task_types(
    list: &SkillCall,
    asked: Option<Vec<String>>,
) -> Option<Vec<String>> {
    if list.release == Release::LATEST {
        return asked;
    }
    let tasks = list.release.tasks().iter().map(|task| task.name.to_owned());
    let mut types = asked.unwrap_or_else(|| tasks.collect());
    types.retain(|name| list.release.task(name).is_some());
    Some(types)
}
