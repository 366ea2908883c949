//! Puts the envelope on an answer, checks the whole against its schema, and writes it once.

use adcp_a2a_wire::envelope::STAMPED;
use adcp_types::validation::{Document, Issues, Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Payload, Release, TaskStatus};
use bytes::Bytes;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::call::SkillCall;
use super::releases::{downgrade, downgrade_parts, takes_task_status, unrepresentable};
use crate::model::{Body, Echo, Outcome, OutcomeKind, Outline, Poll};

/// Makes the response to a call from what its handler returned.
pub(crate) fn seal(call: &SkillCall, body: Body) -> Result<Outcome, AdcpError> {
    let json = write(call, Kind::Response, body)?;
    Ok(Outcome::new(OutcomeKind::Completed, json))
}

pub(crate) fn seal_input_required(call: &SkillCall, body: Body) -> Result<Outcome, AdcpError> {
    let json = write(call, Kind::InputRequired, body)?;
    Ok(Outcome::new(OutcomeKind::InputRequired, json))
}

pub(crate) fn seal_submitted(
    call: &SkillCall,
    task_id: &str,
    message: Option<&str>,
) -> Result<Outcome, AdcpError> {
    check_may_submit(call)?;
    let mut body = json!({"status": "submitted", "task_id": task_id});
    if let Some(message) = message {
        body["message"] = message.into();
    }
    if let Some(tag) = call.skill.rules.submitted_tag {
        body[tag] = body["status"].clone();
    }
    let json = write(call, Kind::Submitted, Body::Json(body))?;
    let task_id = task_id.to_owned();
    Ok(Outcome::new(OutcomeKind::Submitted { task_id }, json))
}

fn check_may_submit(call: &SkillCall) -> Result<(), AdcpError> {
    if call.origin.caller.is_anonymous() {
        let message =
            "this request is answered later, and only a caller with credentials can poll for it";
        return Err(AdcpError::new(ErrorCode::AuthMissing, message));
    }
    match call.skill.rules.obstacle_to_submitting(&call.input) {
        Some(obstacle) => Err(call.mistake(format!(
            "{} must not answer Submitted {obstacle}",
            call.skill.id
        ))),
        None => Ok(()),
    }
}

/// Answers a retry with the stored response, under the retry's own `context`.
pub(crate) fn replay(call: &SkillCall, stored: &[u8]) -> Result<Outcome, AdcpError> {
    let Outline { value: stored, .. } =
        serde_json::from_slice(stored).map_err(AdcpError::internal)?;
    let is_submitted = stored["status"] == TaskStatus::Submitted.as_str();
    let (kind, outcome) = match stored["task_id"].as_str().map(str::to_owned) {
        Some(task_id) if is_submitted => (Kind::Submitted, OutcomeKind::Submitted { task_id }),
        _ => (Kind::Response, OutcomeKind::Completed),
    };
    let schema = schema_of(call, kind)?;
    let mut document = Document::from_value(&stored);
    echo_context(&mut document, call, schema);
    if schema.admits("replayed", &Value::Bool(true)) {
        document.set_bool("replayed", true);
    }
    let mut outcome = Outcome::new(outcome, serialise(&document));
    outcome.is_replay = true;
    Ok(outcome)
}

pub(crate) fn seal_progress(call: &SkillCall, progress: &dyn Payload) -> Result<Bytes, AdcpError> {
    if call.release != Release::LATEST {
        return write(call, Kind::Working, Body::Json(progress.to_json()));
    }
    finish(
        call,
        Kind::Working,
        schema_of(call, Kind::Working)?,
        progress.to_document(),
    )
}

/// The response to a call that failed.
pub(crate) fn failure(call: &SkillCall, error: AdcpError) -> Outcome {
    let own = (call.skill.failure_members)(&error);
    failure_of(call.release, call.context.as_ref(), own, error)
}

/// Few task schemas have room for a bare failure, so this shape is the envelope's alone.
pub(crate) fn failure_of(
    release: Release,
    context: Option<&Echo>,
    own: Map<String, Value>,
    error: AdcpError,
) -> Outcome {
    #[derive(Serialize)]
    struct Failure<'a> {
        #[serde(flatten)]
        own: Map<String, Value>,
        status: TaskStatus,
        adcp_version: &'a str,
        adcp_error: &'a Value,
        errors: [&'a Value; 1],
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        replayed: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        context: Option<&'a RawValue>,
    }
    let details = error.to_json();
    let json = serde_json::to_vec(&Failure {
        own,
        status: TaskStatus::Failed,
        adcp_version: release.as_str(),
        adcp_error: &details,
        errors: [&details],
        replayed: *error.code() == ErrorCode::CommittedResourcePurged,
        context: context.map(Echo::raw),
    });
    let json = json.expect("JSON values can be written to memory");
    Outcome::new(OutcomeKind::Failed(error), json.into_boxed_slice().into())
}

fn write(call: &SkillCall, kind: Kind, mut body: Body) -> Result<Bytes, AdcpError> {
    let schema = schema_of(call, kind)?;
    if call.release != Release::LATEST {
        if let Body::Assembled(assembly) = &body
            && let Some(answer) = downgrade_parts(call, assembly)
        {
            return finish(call, kind, schema, answer.to_document());
        }
        body = Body::Json(downgrade(call, kind, body.into_value())?);
    }
    finish(call, kind, schema, body.to_document())
}

fn finish<'a>(
    call: &'a SkillCall,
    kind: Kind,
    schema: &Schema,
    mut document: Document<'a>,
) -> Result<Bytes, AdcpError> {
    if matches!(kind, Kind::Response) {
        stamp_status(&mut document, call, schema)?;
    } else if kind == Kind::InputRequired && schema.admits("status", &"input-required".into()) {
        document.set_str("status", "input-required");
    }
    STAMPED.iter().for_each(|name| document.remove(name));
    echo_context(&mut document, call, schema);
    if !matches!(kind, Kind::Working)
        && schema.admits("adcp_version", &call.release.as_str().into())
    {
        document.set_str("adcp_version", call.release.as_str());
    }
    // Earlier releases describe a poll's `result` by a union that lacks some valid results. Under
    // them it is checked against its own task's schema alone.
    let (result, is_latest) = (call.polled_result.get(), call.release == Release::LATEST);
    if let Some((outline, text)) = result.filter(|_| is_latest) {
        document.set_raw("result", outline, text);
    }
    schema
        .check(&document)
        .map_err(|issues| invalid_response(call, &issues))?;
    if let Some((outline, text)) = result.filter(|_| !is_latest) {
        document.set_raw("result", outline, text);
    }
    Ok(serialise(&document))
}

fn schema_of(call: &SkillCall, kind: Kind) -> Result<&Schema, AdcpError> {
    let (skill, release) = (call.skill.id, call.release);
    call.skill.schema(release, kind).ok_or_else(|| {
        let message =
            format!("this answer to {skill} does not exist in AdCP {release}; pin a later release");
        AdcpError::new(ErrorCode::UnsupportedFeature, message)
    })
}

fn stamp_status(
    document: &mut Document<'_>,
    call: &SkillCall,
    schema: &Schema,
) -> Result<(), AdcpError> {
    let status = document
        .get_str("status")
        .and_then(|text| text.parse().ok());
    let (status, instead) = match status.filter(|_| call.skill.rules.poll != Some(Poll::One)) {
        Some(status @ TaskStatus::Submitted) => (status, "Submitted"),
        Some(status @ TaskStatus::Failed) => (status, "an AdcpError"),
        _ => {
            if !document.contains("status")
                && takes_task_status(call.release, call.skill.id, schema)
            {
                document.set_str("status", TaskStatus::Completed.as_str());
            }
            return Ok(());
        }
    };
    Err(call.mistake(format!(
        "the handler set status to \"{status}\"; it must return {instead} instead"
    )))
}

fn echo_context<'a>(document: &mut Document<'a>, call: &'a SkillCall, schema: &Schema) {
    document.remove("context");
    if let Some((outline, text)) = call
        .echo()
        .filter(|(outline, _)| schema.admits("context", outline))
    {
        document.set_raw("context", outline, text);
    }
}

fn invalid_response(call: &SkillCall, issues: &Issues) -> AdcpError {
    let cause = format!(
        "the response breaks the schema of AdCP {}: {issues}",
        call.release
    );
    if call.release == Release::LATEST || call.skill.task.is_none() {
        call.mistake(cause)
    } else {
        unrepresentable(call, issues).with_cause(cause)
    }
}

fn serialise(document: &Document<'_>) -> Bytes {
    let mut json = Vec::new();
    document.write(&mut json);
    // The cache of finished reads counts lengths, so no spare capacity may hide behind them.
    json.into_boxed_slice().into()
}
