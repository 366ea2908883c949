//! What the page shows of the agent, its skills, and their requests' members.

use adcp_a2a_client::__private::is_read;
use adcp_a2a_client::Client;
use adcp_types::Payload;
use serde_json::{Value, json};

use super::examples;
use crate::failure::issue_line;
use crate::tasks::{members, rules};

pub(super) fn agent(client: &Client) -> Value {
    let card = client.card().as_json();
    let skills = card["skills"].as_array().into_iter().flatten();
    let issues = client.capability_issues().iter().map(issue_line);
    json!({
        "card": card,
        "protocol": client.protocol().to_string(),
        "release": client.release().as_str(),
        "capabilities": client.capabilities().ok().map(|answer| answer.to_json()),
        "capability_issues": issues.collect::<Vec<_>>(),
        "skills": skills.filter_map(skill).collect::<Vec<_>>(),
    })
}

fn skill(entry: &Value) -> Option<Value> {
    let id = entry["id"].as_str()?;
    let task = adcp_schemas::task(id);
    // The card's examples may be sentences, or requests.
    let offered = entry["examples"].as_array().into_iter().flatten();
    let mut offered = offered
        .filter_map(Value::as_str)
        .filter(|text| serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object()));
    let example = examples::of(id).unwrap_or_else(|| offered.next().unwrap_or("{}").to_owned());
    Some(json!({
        "id": id,
        "description": entry["description"].as_str(),
        "protocol": task.map(|task| task.protocol),
        "schema": task.map(|task| task.request_schema),
        "changes_data": task.is_none_or(|task| !is_read(task, &Value::Null)),
        "example": example,
    }))
}

/// The members, rules and values of the schema at `location`.
pub(super) fn members(location: &str) -> Value {
    let each = members::of(location).into_iter().map(|(name, member)| {
        let schema = Some(member.schema).filter(|schema| {
            !members::of(schema).is_empty() || !members::values(schema).is_empty()
        });
        json!({
            "name": name,
            "is_required": member.is_required,
            "shape": member.shape,
            "meaning": member.meaning,
            "schema": schema,
        })
    });
    json!({
        "members": each.collect::<Vec<_>>(),
        "rules": rules::of(location),
        "values": members::values(location),
    })
}
