//! The habits of clients from before the profile, over A2A 0.3 and over MCP.

use axum::response::Response;
use serde_json::json;

use super::http::{Id, error_response};
use crate::contract::Skills;
use crate::model::Refusal;

/// The skill that `name` means, which may be an older name for it.
pub(crate) fn current_name(skills: &Skills, name: String) -> String {
    let mut renamed = skills.iter().filter(|_| skills.get(&name).is_none());
    let found = renamed.find(|skill| skill.rules.older_names.contains(&name.as_str()));
    found.map(|skill| skill.id.to_owned()).unwrap_or(name)
}

/// A JSON-RPC error whose `data` is an object, where that of A2A 1.0 is a list.
pub(crate) fn refuse_plainly(id: &Id, refusal: &Refusal) -> Response {
    let mut error = json!({"code": refusal.native.kind.code(), "message": refusal.native.message});
    if let Some(adcp_error) = &refusal.adcp {
        error["data"] = json!({"adcp_error": adcp_error.to_json()});
    } else if let Some(field) = &refusal.native.field {
        error["data"] = json!({"field": field});
    }
    error_response(id, refusal, &error)
}
