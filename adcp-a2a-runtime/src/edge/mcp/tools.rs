//! A call of a skill as MCP's tool.

use std::collections::BTreeMap;

use adcp_types::Release;
use adcp_types::validation::Kind;
use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::interface::Mcp;
use crate::edge::auth::Purpose;
use crate::edge::http::{RawRequest, params};
use crate::edge::older::current_name;
use crate::model::{Invocation, Outcome, OutcomeKind, Refusal, Transport, quoted};

/// The longest call in which JSON text is looked for. A model writes far less.
const MAX_UNQUOTED_BYTES: usize = 256 << 10;

#[derive(Deserialize, Serialize)]
struct ToolCall<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

/// Reads the parameters of `tools/call`.
pub(super) fn invocation(mcp: &Mcp, json: &str) -> Result<Invocation, Refusal> {
    let ToolCall { name, arguments } = params(json)?;
    let skill = current_name(&mcp.engine.skills, name);
    match arguments {
        None => Ok(Invocation {
            skill,
            input: json!({}),
            context: None,
        }),
        Some(arguments) if arguments.get().starts_with('{') => Invocation::parse(skill, arguments),
        Some(_) => Err(Refusal::invalid_params(
            "arguments",
            "the arguments must be an object",
        )),
    }
}

/// Some hosts send an object, a list or a number as its JSON text. Gives the parameters of
/// `tools/call` with such text read, if there is any where the schema takes no text.
pub(super) fn unquoted(mcp: &Mcp, json: &str) -> Option<String> {
    let json = Some(json).filter(|json| json.len() <= MAX_UNQUOTED_BYTES)?;
    let ToolCall { name, arguments } = serde_json::from_str(json).ok()?;
    let schema = mcp
        .engine
        .skills
        .get(&name)?
        .schema(Release::LATEST, Kind::Request)?;
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_str(arguments?.get()).ok()?;
    let read = |(name, member): (&String, &&RawValue)| {
        let text: String = serde_json::from_str(member.get()).ok()?;
        let inner: Box<RawValue> = serde_json::from_str(&text).ok()?;
        // The schema's own errors say best what is wrong inside an object or a list.
        let fits = inner.get().starts_with(['{', '['])
            || serde_json::from_str(inner.get()).is_ok_and(|value| schema.admits(name, &value));
        let takes_text = !schema.declares(name) || schema.admits(name, &Value::String(text));
        (fits && !takes_text).then(|| (name.clone(), inner))
    };
    let read: Vec<_> = members.iter().filter_map(read).collect();
    // Writing the members again would hide one that is given twice.
    if read.is_empty() || adcp_a2a_wire::check_members(json.as_bytes()).is_err() {
        return None;
    }
    members.extend(read.iter().map(|(name, inner)| (name.clone(), &**inner)));
    let arguments = serde_json::value::to_raw_value(&members).ok()?;
    serde_json::to_string(&ToolCall {
        name,
        arguments: Some(&arguments),
    })
    .ok()
}

pub(super) async fn call(
    mcp: &Mcp,
    request: RawRequest,
    invocation: Invocation,
) -> Result<Outcome, Refusal> {
    let purpose = Purpose {
        invocation: Some((&invocation.skill, &invocation.input)),
        is_public: mcp.engine.skills.is_public(&invocation),
    };
    let origin = mcp.gate.identify(request, Transport::Mcp, purpose).await?;
    if mcp.engine.skills.get(&invocation.skill).is_none() {
        let message = format!(
            "this agent has no tool {}; tools/list gives those it has",
            quoted(&invocation.skill)
        );
        return Err(Refusal::invalid_params("name", message));
    }
    let mut routed = mcp.engine.route(origin, invocation)?;
    mcp.engine.admit(&mut routed)?;
    let mut work = mcp.engine.run(routed);
    if let Some(outcome) = (&mut work).now_or_never() {
        return Ok(outcome);
    }
    // The call outlives a caller that goes away.
    let ended = mcp.calls.work.spawn(work).await;
    ended.map_err(|_| Refusal::unavailable("the agent is stopping"))
}

/// The response goes in `structuredContent`, and again as text for clients that read only that.
pub(super) fn write_members(out: &mut Vec<u8>, outcome: &Outcome) {
    let json = String::from_utf8_lossy(&outcome.json);
    // The text's escapes add about a fifth.
    out.reserve(json.len() * 9 / 4 + 128);
    out.extend_from_slice(br#""content":[{"type":"text","text":"#);
    serde_json::to_writer(&mut *out, &json).expect("a string can be written to memory");
    out.extend_from_slice(br#"}],"structuredContent":"#);
    out.extend_from_slice(json.as_bytes());
    if matches!(outcome.kind, OutcomeKind::Failed(_)) {
        out.extend_from_slice(br#","isError":true"#);
    }
}
