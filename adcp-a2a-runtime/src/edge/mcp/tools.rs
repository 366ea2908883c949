//! Skills as MCP's tools.

use bytes::Bytes;
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::input_schema::input_schema;
use super::interface::Mcp;
use crate::contract::Skill;
use crate::edge::auth::Purpose;
use crate::edge::http::{RawRequest, params};
use crate::edge::older::current_name;
use crate::model::{Invocation, Outcome, OutcomeKind, Refusal, Transport, quoted};

/// The result of `tools/list`. No tool has an `outputSchema`, which would bind its failures too.
pub(super) fn list(mcp: &Mcp) -> Bytes {
    let make = || {
        let mut skills: Vec<_> = mcp.engine.skills.iter().collect();
        skills.sort_by_key(|skill| skill.id);
        // One at a time, since a tool's schema is far larger as a value than as text.
        let tools: Vec<_> = skills
            .iter()
            .map(|skill| tool(mcp, skill).to_string())
            .collect();
        Bytes::from(format!(r#"{{"tools":[{}]}}"#, tools.join(",")))
    };
    mcp.tools.get_or_init(make).clone()
}

fn tool(mcp: &Mcp, skill: &Skill) -> Value {
    let mut tool = json!({
        "name": skill.id,
        "title": skill.info.name,
        "description": skill.info.description,
        "annotations": {"readOnlyHint": !skill.mutating},
    });
    tool["inputSchema"] = input_schema(skill, &mcp.engine.served);
    tool
}

/// Reads the parameters of `tools/call`.
pub(super) fn invocation(mcp: &Mcp, json: &str) -> Result<Invocation, Refusal> {
    #[derive(Deserialize)]
    struct ToolCall<'a> {
        name: String,
        #[serde(borrow)]
        arguments: Option<&'a RawValue>,
    }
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
pub(super) fn write_result(out: &mut Vec<u8>, outcome: &Outcome) {
    let json = String::from_utf8_lossy(&outcome.json);
    // The text's escapes add about a fifth.
    out.reserve(json.len() * 9 / 4 + 128);
    out.extend_from_slice(br#"{"content":[{"type":"text","text":"#);
    serde_json::to_writer(&mut *out, &json).expect("a string can be written to memory");
    out.extend_from_slice(br#"}],"structuredContent":"#);
    out.extend_from_slice(json.as_bytes());
    if matches!(outcome.kind, OutcomeKind::Failed(_)) {
        out.extend_from_slice(br#","isError":true"#);
    }
    out.push(b'}');
}
