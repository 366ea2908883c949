//! Checks a request while the user writes it.

use std::sync::LazyLock;

use adcp_a2a_client::__private::{is_read, needs_key};
use adcp_a2a_client::{Client, ClientError};
use adcp_types::Release;
use adcp_types::validation::Issue;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::rust;
use super::tap::Purpose;
use crate::failure::Failure;
use crate::validate::catalog::Files;
use crate::validate::document::Findings;

static SCHEMAS: LazyLock<Files> = LazyLock::new(|| Files::new(Release::LATEST, "the agent"));

/// A request as it stands in the editor.
#[derive(Deserialize)]
pub(super) struct Draft {
    pub(super) skill: String,
    pub(super) text: String,
    /// The idempotency key to add, if the request needs one and has none.
    key: String,
}

impl Draft {
    /// The request, and whether the key was added to it.
    pub(super) fn request(&self) -> serde_json::Result<(Value, bool)> {
        let mut request = adcp_a2a_wire::parse_json(self.text.as_bytes())?;
        let lacks_key = request.is_object()
            && request.get("idempotency_key").is_none()
            && adcp_schemas::task(&self.skill).is_some_and(|task| needs_key(task, &request));
        if lacks_key {
            request["idempotency_key"] = json!(self.key);
        }
        Ok((request, lacks_key))
    }
}

/// What is wrong with a draft and where, and how the call is written for other tools.
pub(super) async fn check(client: &Client, draft: &Draft) -> Value {
    let Draft { skill, text, .. } = draft;
    let (request, adds_key) = match draft.request() {
        Ok(parsed) => parsed,
        Err(error) => {
            let message = error.to_string();
            let place = format!(" at line {} column {}", error.line(), error.column());
            let message = message.trim_end_matches(&place);
            let error = json!({"line": error.line().max(1), "field": "", "message": message});
            return json!({"errors": [error], "warnings": []});
        }
    };
    let task = adcp_schemas::task(skill);
    let mut warnings = task
        .map(|task| SCHEMAS.warnings(task.request_schema, &request, ""))
        .unwrap_or_default();
    if client.release() < Release::LATEST {
        let left_out = client.left_out(skill, request.clone()).into_iter();
        let why = "is not sent, as the agent's release lacks it";
        warnings.extend(left_out.map(|pointer| Issue::at(pointer, "release", why)));
    }
    let (curl, errors) = match rehearse(client, draft, request.clone()).await {
        Ok(curl) => (Some(curl), Vec::new()),
        Err(errors) => (None, errors),
    };
    // In a closed object, an undeclared member is an error already.
    warnings.retain(|warning| {
        errors
            .iter()
            .all(|error| error.pointer() != warning.pointer())
    });
    json!({
        "rust": curl.is_some().then(|| rust::call(skill, text, &request, &warnings)),
        "curl": curl,
        // Nothing says that a custom skill only reads.
        "changes_data": task.is_none_or(|task| !is_read(task, &request)),
        "adds_key": adds_key,
        "errors": Findings::locate(errors, text).json(),
        "warnings": Findings::locate(warnings, text).json(),
    })
}

/// Takes the call as far as the wire, so that the editor refuses just what the client would.
async fn rehearse(client: &Client, draft: &Draft, request: Value) -> Result<String, Vec<Issue>> {
    let (curl, mut written) = mpsc::unbounded_channel();
    let typed = draft.text.clone();
    let call = client.call_json(&draft.skill, request).into_future();
    let result = Purpose::Rehearsal { typed, curl }.during(call).await;
    written.try_recv().map_err(|_| match result {
        Err(ClientError::InvalidRequest { issues, .. }) => issues.to_vec(),
        Err(error) => vec![Issue::new("client", Failure::from(error).sentence())],
        Ok(_) => Vec::new(),
    })
}
