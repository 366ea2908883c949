//! Puts the envelope on an answer, checks the whole against its schema, and writes it once.

use adcp_a2a_wire::Data;
use adcp_types::validation::{Document, Issues, Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Payload, Release};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{Body, Echo, Outcome, OutcomeKind, capabilities};
use crate::call::Call;
use crate::releases;

/// Makes the response to a call from what its handler returned.
pub(crate) fn seal(call: &Call, mut body: Body) -> Result<Outcome, AdcpError> {
    if let (Some(core), "get_adcp_capabilities") = (&call.core, call.skill.id) {
        body = Body::Json(capabilities::complete(core, call, body.into_value()));
    }
    Ok(Outcome::new(
        OutcomeKind::Completed,
        write(call, Kind::Response, body)?,
    ))
}

pub(crate) fn seal_input_required(call: &Call, body: Body) -> Result<Outcome, AdcpError> {
    Ok(Outcome::new(
        OutcomeKind::InputRequired,
        write(call, Kind::InputRequired, body)?,
    ))
}

pub(crate) fn seal_submitted(
    call: &Call,
    task_id: &str,
    message: Option<&str>,
) -> Result<Outcome, AdcpError> {
    check_may_submit(call)?;
    let mut body = json!({"status": "submitted", "task_id": task_id});
    if let Some(message) = message {
        body["message"] = message.into();
    }
    if call.skill.id == "preview_creative" {
        body["response_type"] = "submitted".into();
    }
    let kind = OutcomeKind::Submitted {
        task_id: task_id.to_owned(),
    };
    Ok(Outcome::new(
        kind,
        write(call, Kind::Submitted, Body::Json(body))?,
    ))
}

fn check_may_submit(call: &Call) -> Result<(), AdcpError> {
    if call.origin.caller.is_anonymous() {
        let message =
            "this request is answered later, and only a caller with credentials can poll for it";
        return Err(AdcpError::new(ErrorCode::AuthMissing, message));
    }
    let obstacle = match call.skill.id {
        "get_products" if call.input["buying_mode"] == "wholesale" => "in wholesale mode",
        "get_signals" if call.input["discovery_mode"] == "wholesale" => "in wholesale mode",
        "preview_creative" if call.input["allow_async"] != true => "without allow_async",
        _ => return Ok(()),
    };
    Err(AdcpError::internal(format!(
        "{} must not answer Submitted {obstacle}",
        call.skill.id
    )))
}

/// Answers a retry with the stored response, under the retry's own `context`.
pub(crate) fn replay(call: &Call, stored: &[u8]) -> Result<Outcome, AdcpError> {
    let stored: Value = serde_json::from_slice(stored).map_err(AdcpError::internal)?;
    let (kind, outcome) = match stored["task_id"]
        .as_str()
        .filter(|_| stored["status"] == "submitted")
    {
        Some(task_id) => (
            Kind::Submitted,
            OutcomeKind::Submitted {
                task_id: task_id.to_owned(),
            },
        ),
        None => (Kind::Response, OutcomeKind::Completed),
    };
    let schema = schema_of(call, kind)?;
    let mut document = Document::from_value(&stored);
    echo_context(&mut document, call, schema);
    if schema.admits("replayed", &Value::Bool(true)) {
        document.set_bool("replayed", true);
    }
    Ok(Outcome {
        is_replay: true,
        ..Outcome::new(outcome, serialise(&document))
    })
}

pub(crate) fn report_progress(call: &Call, task: &str, progress: &dyn Payload) {
    if let Some(job) = call.durable.job().filter(|_| task == call.skill.id) {
        return job.report(progress.to_json());
    }
    let Some(reports) = &call.reports else { return };
    if task != call.skill.id {
        tracing::error!(
            "dropped the progress of {task}, reported by {}",
            call.skill.id
        );
        return;
    }
    let written = if call.release == Release::LATEST {
        schema_of(call, Kind::Working)
            .and_then(|schema| finish(call, Kind::Working, schema, progress.to_document()))
    } else {
        write(call, Kind::Working, Body::Json(progress.to_json()))
    };
    match written {
        Ok(json) => reports.add(None, Some(Data::from_json(json))),
        Err(error) => super::log_cause(&error),
    }
}

/// Few task schemas have room for a bare failure, so this shape is the envelope's alone.
pub(crate) fn failure_of(release: Release, context: Option<&Echo>, error: AdcpError) -> Outcome {
    let details = error.to_json();
    let mut json = format!(
        r#"{{"status":"failed","adcp_version":"{release}","adcp_error":{details},"errors":[{details}]"#
    );
    if error.code().as_str() == "COMMITTED_RESOURCE_PURGED" {
        json.push_str(r#","replayed":true"#);
    }
    if let Some(context) = context {
        json.extend([r#","context":"#, context.as_str()]);
    }
    json.push('}');
    Outcome::new(OutcomeKind::Failed(error), json.into())
}

fn write(call: &Call, kind: Kind, mut body: Body) -> Result<Bytes, AdcpError> {
    let schema = schema_of(call, kind)?;
    if call.release != Release::LATEST {
        body = Body::Json(releases::downgrade(call, kind, body.into_value())?);
    }
    finish(call, kind, schema, body.to_document())
}

fn finish<'a>(
    call: &'a Call,
    kind: Kind,
    schema: &Schema,
    mut document: Document<'a>,
) -> Result<Bytes, AdcpError> {
    if matches!(kind, Kind::Response) {
        stamp_status(&mut document, call, schema)?;
    } else if kind == Kind::InputRequired && schema.admits("status", &"input-required".into()) {
        document.set_str("status", "input-required");
    }
    // These are the runtime's to say, whatever the handler put there.
    document.remove("replayed");
    document.remove("context_id");
    document.remove("adcp_version");
    echo_context(&mut document, call, schema);
    if !matches!(kind, Kind::Working)
        && schema.admits("adcp_version", &call.release.as_str().into())
    {
        document.set_str("adcp_version", call.release.as_str());
    }
    schema
        .check(&document)
        .map_err(|issues| invalid_response(call, &issues))?;
    Ok(serialise(&document))
}

fn schema_of(call: &Call, kind: Kind) -> Result<&Schema, AdcpError> {
    let (skill, release) = (call.skill.id, call.release);
    call.skill.schema(release, kind).ok_or_else(|| {
        let message =
            format!("this answer to {skill} does not exist in AdCP {release}; pin a later release");
        AdcpError::new(ErrorCode::UnsupportedFeature, message)
    })
}

fn stamp_status(
    document: &mut Document<'_>,
    call: &Call,
    schema: &Schema,
) -> Result<(), AdcpError> {
    match document.get_str("status") {
        // A poll's status is that of the polled task.
        Some(status @ ("submitted" | "failed")) if call.skill.id != "get_task_status" => {
            let instead = if status == "failed" {
                "an AdcpError"
            } else {
                "Submitted"
            };
            let cause =
                format!("the handler set status to {status:?}; it must return {instead} instead");
            return Err(AdcpError::internal(cause));
        }
        None if !document.contains("status")
            && releases::takes_task_status(call.release, call.skill.id, schema) =>
        {
            document.set_str("status", "completed");
        }
        _ => {}
    }
    Ok(())
}

fn echo_context<'a>(document: &mut Document<'a>, call: &'a Call, schema: &Schema) {
    document.remove("context");
    if let Some(echo) = call
        .context
        .as_ref()
        .filter(|echo| schema.admits("context", &echo.value))
    {
        document.set_raw("context", &echo.value, &echo.raw);
    }
}

fn invalid_response(call: &Call, issues: &Issues) -> AdcpError {
    let cause = format!(
        "the response breaks the schema of AdCP {}: {issues}",
        call.release
    );
    if call.release == Release::LATEST {
        AdcpError::internal(cause)
    } else {
        releases::unrepresentable(call, issues).with_cause(cause)
    }
}

fn serialise(document: &Document<'_>) -> Bytes {
    let mut json = Vec::new();
    document.write(&mut json);
    // The cache of finished reads counts lengths, so no spare capacity may hide behind them.
    json.into_boxed_slice().into()
}
