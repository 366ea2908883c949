//! Takes the task, error-code and specialism tables from upstream's manifest.

use serde_json::{Map, Value, json};

use super::Files;

pub(super) fn task_schemas(manifest: &Value) -> Vec<String> {
    members(&manifest["tools"])
        .flat_map(|(_, tool)| {
            [&tool["request_schema"], &tool["response_schema"]]
                .into_iter()
                .chain(items(&tool["async_response_schemas"]))
        })
        .filter_map(|path| path.as_str().map(str::to_owned))
        .collect()
}

pub(super) fn build(manifest: &Value, files: &Files) -> Result<Value, String> {
    let version = manifest["adcp_version"]
        .as_str()
        .ok_or("`adcp_version` is missing")?;
    let tasks = members(&manifest["tools"])
        .map(|(name, tool)| Ok((name.clone(), task(name, tool, files)?)))
        .collect::<Result<Map<_, _>, String>>()?;
    if tasks.is_empty() {
        return Err("`tools` lists no task".to_owned());
    }
    let error_codes: Map<_, _> = members(&manifest["error_codes"])
        .map(|(code, entry)| (code.clone(), entry["recovery"].clone()))
        .collect();
    Ok(json!({
        "version": version,
        "tasks": tasks,
        "error_codes": error_codes,
        "specialisms": specialisms(manifest, files),
    }))
}

fn task(name: &str, tool: &Value, files: &Files) -> Result<Value, String> {
    let schema = |member: &str| {
        let file = tool[member].as_str().and_then(|path| files.get(path));
        file.ok_or_else(|| format!("the task {name} has no `{member}`"))
    };
    let (request, response) = (schema("request_schema")?, schema("response_schema")?);
    if !tool["protocol"].is_string() {
        return Err(format!("the task {name} has no `protocol`"));
    }
    let interim = |suffix: &str| {
        items(&tool["async_response_schemas"])
            .find(|path| path.as_str().is_some_and(|path| path.ends_with(suffix)))
    };
    // The manifest misses tasks whose Submitted arm is in the response schema alone.
    let has_submitted_arm =
        items(&response["oneOf"]).any(|arm| arm["properties"]["status"]["const"] == "submitted");
    let idempotency = match tool["idempotency_requirement"].as_str() {
        Some(requirement) => requirement,
        None if items(&request["required"]).any(|member| member == "idempotency_key") => "required",
        None => "none",
    };
    Ok(json!({
        "protocol": tool["protocol"],
        "mutating": tool["mutating"] == true,
        "idempotency": idempotency,
        "can_submit": has_submitted_arm || interim("-submitted.json").is_some(),
        "request_schema": tool["request_schema"],
        "response_schema": tool["response_schema"],
        "submitted_schema": interim("-submitted.json"),
        "working_schema": interim("-working.json"),
        "input_required_schema": interim("-input-required.json"),
    }))
}

/// The ids are the enum's; the manifest spells them with `_` and omits those without tools.
fn specialisms(manifest: &Value, files: &Files) -> Map<String, Value> {
    let ids = files.get("enums/specialism.json").map(|file| &file["enum"]);
    ids.into_iter()
        .flat_map(items)
        .filter_map(Value::as_str)
        .map(|id| {
            let entry = &manifest["specialisms"][id.replace('-', "_")];
            let facts = json!({
                "protocol": entry["protocol"],
                "entry_point_tools": items(&entry["entry_point_tools"]).collect::<Vec<_>>(),
                "exercised_tools": items(&entry["exercised_tools"]).collect::<Vec<_>>(),
            });
            (id.to_owned(), facts)
        })
        .collect()
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
