//! The differences between the latest release, which the types have, and an older seller's.

use std::collections::HashSet;

use adcp_types::Release;
use adcp_types::validation::{Issue, Kind, Schema};
use serde_json::{Value, json};

use crate::pointer;

/// Members that no release gives a shape, or that every release tolerates.
const UNCHANGING: [&str; 5] = [
    "adcp_major_version",
    "adcp_version",
    "context",
    "ext",
    "governance_context",
];

/// Takes the members that are younger than `release` out of a request, and gives their pointers.
/// A write is refused instead, unless it does the same without them: a buy that lost its `paused`
/// would spend money.
pub(crate) fn remove_later_members(
    release: Release,
    task: &str,
    input: &mut Value,
    is_read: bool,
) -> Result<Vec<String>, Issue> {
    let schema = |release| Schema::of(release, task, Kind::Request);
    let (Some(older), Some(latest)) = (schema(release), schema(Release::LATEST)) else {
        return Ok(Vec::new());
    };
    let mut probe = input.clone();
    pointer::retain_members(&mut probe, &|name, _| !UNCHANGING.contains(&name));
    // Names that the latest release doesn't declare either are the user's own, and stay.
    let mut own_names = HashSet::new();
    while let Some(place) = latest.find_undeclared(&probe, |name| !own_names.contains(name))
        && own_names.insert(pointer::last_segment(&place))
    {}

    let mut removed = Vec::new();
    while let Some(place) = older.find_undeclared(&probe, |name| !own_names.contains(name))
        && pointer::remove(&mut probe, &place)
    {
        pointer::remove(input, &place);
        // The types leave the user no choice about a member that the latest release requires.
        let is_forced = || {
            let issues = latest.validate(input).err();
            let mut issues = issues.iter().flatten();
            issues.any(|issue| issue.pointer() == place && issue.keyword() == "required")
        };
        if !(is_read
            || place == "/idempotency_key"
            || place.starts_with("/push_notification_config/")
            || is_forced())
        {
            let message = format!("is unknown in AdCP {release}, the latest that the agent serves");
            return Err(Issue::at(place, "additionalProperties", message));
        }
        removed.push(place);
    }
    Ok(removed)
}

/// Respells a response of 3.0 for the types of the latest release. In 3.0 `status` was each task's
/// own member, and the envelope took the name later.
pub(crate) fn upgrade_from_3_0(task: &str, response: &mut Value) {
    let Some(members) = response.as_object_mut() else {
        return;
    };
    let renamed = match task {
        "acquire_rights" => Some("rights_status"),
        "check_governance" => Some("verdict"),
        "create_media_buy" | "update_media_buy" => Some("media_buy_status"),
        "report_plan_outcome" => Some("outcome_state"),
        _ => None,
    };
    if let Some(name) = renamed
        && let Some(status) = members.remove("status")
    {
        members.entry(name).or_insert(status);
    }
    members.entry("status").or_insert(json!("completed"));
    if task == "create_media_buy" {
        // Optional in 3.0. A buy that was just made is at its first revision.
        members.entry("confirmed_at").or_insert(Value::Null);
        members.entry("revision").or_insert(json!(1));
    }
}
