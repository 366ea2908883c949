//! Reading the parameters of A2A 0.3.

use std::borrow::Cow;

use adcp_a2a_wire::envelope::WEBHOOK;
use adcp_a2a_wire::{ErrorKind, TaskRequest};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::a2a_tasks::Message;
use crate::edge::a2a::A2a;
use crate::edge::http::{check_parts, params};
use crate::edge::older::current_name;
use crate::model::{Invocation, Refusal};

#[derive(Deserialize)]
struct SendParams<'a> {
    #[serde(borrow)]
    message: SentMessage<'a>,
    configuration: Option<Configuration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a message")]
struct SentMessage<'a> {
    #[serde(borrow)]
    message_id: Cow<'a, str>,
    #[serde(borrow)]
    role: Cow<'a, str>,
    #[serde(borrow)]
    parts: Vec<Part<'a>>,
    task_id: Option<String>,
    context_id: Option<String>,
}

/// What a part holds says what it is, so it may leave out its `kind`.
#[derive(Deserialize)]
#[serde(expecting = "a part")]
struct Part<'a> {
    kind: Option<String>,
    text: Option<IgnoredAny>,
    file: Option<IgnoredAny>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Configuration {
    blocking: Option<bool>,
    push_notification_config: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NamedInput<'a> {
    skill: String,
    #[serde(borrow, alias = "input")]
    parameters: &'a RawValue,
}

/// The message of a send, and whether its sender waits for the Task to stop.
pub(super) fn message(a2a: &A2a, json: &str) -> Result<(Message, bool), Refusal> {
    check_parts(json, &a2a.gate.limits)?;
    let SendParams {
        message,
        configuration,
    } = params(json)?;
    let configuration = configuration.unwrap_or_default();
    let has_id = !message.message_id.is_empty();
    Refusal::unless(has_id, "message.messageId", "a message needs a messageId")?;
    let is_users = message.role == "user";
    Refusal::unless(is_users, "message.role", "the role must be user")?;
    let NamedInput { skill, parameters } = named_input(&message.parts)?;
    let mut invocation = Invocation::parse(current_name(&a2a.card.skills, skill), parameters)?;
    if let Some(config) = configuration.push_notification_config {
        adopt_webhook(&mut invocation, config);
    }
    let message = Message {
        invocation,
        task_id: message.task_id.filter(|id| !id.is_empty()),
        context_id: message.context_id.filter(|id| !id.is_empty()),
        push: None,
    };
    // The official TypeScript client leaves `blocking` out, and expects the result.
    Ok((message, configuration.blocking.unwrap_or(true)))
}

fn named_input<'a>(parts: &[Part<'a>]) -> Result<NamedInput<'a>, Refusal> {
    let misshapen = |text: &str| Refusal::invalid_params("message.parts", text);
    if parts.iter().any(|part| part.file.is_some()) {
        let text = "file parts are not accepted; name files in the task's input";
        return Err(Refusal::new(ErrorKind::ContentTypeNotSupported, text));
    }
    if parts
        .iter()
        .any(|part| part.text.is_some() == part.data.is_some())
    {
        return Err(misshapen("a part holds either text or data"));
    }
    // A gateway that went by `kind` would see another message than the handler does.
    let held = |part: &Part<'_>| if part.data.is_some() { "data" } else { "text" };
    if parts
        .iter()
        .any(|part| part.kind.as_ref().is_some_and(|kind| kind != held(part)))
    {
        return Err(misshapen(
            "a part's kind must say what it holds: text or data",
        ));
    }
    let mut data_parts = parts.iter().filter_map(|part| part.data);
    let (Some(data), None) = (data_parts.next(), data_parts.next()) else {
        return Err(misshapen(
            "the message needs exactly one data part, with skill and parameters",
        ));
    };
    // serde would also read the struct from an array.
    let is_object = |json: &RawValue| json.get().starts_with('{');
    let found: Option<NamedInput<'_>> = serde_json::from_str(data.get()).ok();
    let found = found
        .filter(|found| is_object(data) && is_object(found.parameters) && !found.skill.is_empty());
    found.ok_or_else(|| {
        misshapen(
            "the data part must have exactly two members: skill, a non-empty string, \
             and either parameters or input, an object",
        )
    })
}

/// The official TypeScript client sends here what over MCP it puts in the input: AdCP's webhook,
/// for the end of submitted work. A push about the A2A Task would never tell it that.
fn adopt_webhook(invocation: &mut Invocation, mut config: Map<String, Value>) {
    config.retain(|name, value| name != "id" && !value.is_null());
    if let Some(input) = invocation.input.as_object_mut() {
        input.entry(WEBHOOK).or_insert(config.into());
    }
}

pub(super) fn task_id(json: &str) -> Result<String, Refusal> {
    Ok(params::<TaskRequest>(json)?.id)
}
