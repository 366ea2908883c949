//! The rules for what must be refused, and how.

use adcp_a2a_client::{Binding, ClientError};
use adcp_a2a_wire::{EXTENSIONS_HEADER, ErrorKind, Method, TaskState, VERSION_HEADER, extract};
use http::HeaderValue;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::probe::{
    self, CAPABILITIES, Probe, capabilities_part, data_part, describe, message, task_of, unused_id,
};
use super::rule::{Verdict, broken, ensure, rules, skipped};
use crate::failure::explain;

rules! {
    "activation-required" Fails "a request that does not activate the profile gets -32008" => activation_required,
    "activation-exact" Fails "another version of the profile's URI does not activate it" => activation_exact,
    "activation-everywhere" Warns "GetTask needs activation too" => activation_everywhere,
    "a2a-version" Fails "an unknown A2A-Version gets -32009" => a2a_version,
    "message-id" Fails "a message without messageId is refused" => message_id,
    "no-parameters" Fails "parameters is refused in place of input" => no_parameters,
    "input-required" Fails "an invocation without an object as input is refused" => input_required,
    "two-members" Fails "an invocation with a third member is refused" => two_members,
    "data-required" Fails "a message with text alone is refused" => data_required,
    "one-data-part" Fails "a second data part is refused" => one_data_part,
    "no-files" Fails "a file part is refused" => no_files,
    "unknown-skill" Fails "a skill that is not on the card is refused" => unknown_skill,
    "id-not-name" Fails "a skill's name does not dispatch it" => id_not_name,
    "input-validated" Fails "input that breaks its task's schema is refused" => input_validated,
    "adcp-version" Warns "another major of AdCP gets VERSION_UNSUPPORTED" => adcp_version,
    "unknown-work" Warns "get_task_status fails for an unknown task_id" => unknown_work,
    "unknown-task" Warns "GetTask gets -32001 for an unknown id" => unknown_task,
    "finished-task" Warns "a finished Task takes no further message" => finished_task,
    "broken-json" Warns "a body that is not JSON gets the binding's own error" => broken_json,
    "credentials" Warns "declared security is enforced on get_task_status" => credentials,
}

type Answer = Result<Value, ClientError>;

/// The answer is one of these errors of A2A's own.
pub(super) fn refused_with(answer: &Answer, kinds: &[ErrorKind]) -> Verdict {
    match answer {
        Err(ClientError::A2a(error)) if kinds.iter().any(|kind| kind.code() == error.code) => {
            Ok(())
        }
        Err(error) => broken(explain(error)),
        Ok(result) => broken(describe(result)),
    }
}

/// The answer is any error of A2A's own. The profile names no codes for a misshapen invocation.
async fn refuses(probe: &Probe<'_>, params: Value) -> Verdict {
    match probe.call(Method::SendMessage, params).await? {
        Err(ClientError::A2a(_) | ClientError::Adcp(_)) => Ok(()),
        Err(error) => broken(format!("not with an A2A error: {}", explain(&error))),
        Ok(result) => broken(describe(&result)),
    }
}

/// The answer is an error of A2A's, or a Task that has failed.
fn has_failed(answer: &Answer) -> Verdict {
    match answer {
        Err(ClientError::A2a(_) | ClientError::Adcp(_)) => Ok(()),
        Err(error) => broken(explain(error)),
        Ok(result) => {
            let is_failure = matches!(
                extract::state(task_of(result)),
                Some(TaskState::Failed | TaskState::Rejected)
            );
            ensure(
                is_failure || extract::error(result).is_some(),
                describe(result),
            )
        }
    }
}

async fn with_header(
    probe: &Probe<'_>,
    name: &'static str,
    value: Option<&'static str>,
    kind: ErrorKind,
) -> Verdict {
    let mut headers = probe.channel.headers();
    match value {
        Some(value) => headers.insert(name, HeaderValue::from_static(value)),
        None => headers.remove(name),
    };
    refused_with(
        &probe
            .send_with(Method::SendMessage, message([capabilities_part()]), headers)
            .await?,
        &[kind],
    )
}

async fn activation_required(probe: &Probe<'_>) -> Verdict {
    with_header(
        probe,
        EXTENSIONS_HEADER,
        None,
        ErrorKind::ExtensionSupportRequired,
    )
    .await
}

async fn activation_exact(probe: &Probe<'_>) -> Verdict {
    let other = "https://adcontextprotocol.org/extensions/adcp/v30";
    with_header(
        probe,
        EXTENSIONS_HEADER,
        Some(other),
        ErrorKind::ExtensionSupportRequired,
    )
    .await
}

async fn activation_everywhere(probe: &Probe<'_>) -> Verdict {
    let mut headers = probe.channel.headers();
    headers.remove(EXTENSIONS_HEADER);
    let answer = probe
        .send_with(Method::GetTask, json!({"id": unused_id()}), headers)
        .await?;
    refused_with(&answer, &[ErrorKind::ExtensionSupportRequired])
}

async fn a2a_version(probe: &Probe<'_>) -> Verdict {
    with_header(
        probe,
        VERSION_HEADER,
        Some("7.0"),
        ErrorKind::VersionNotSupported,
    )
    .await
}

async fn message_id(probe: &Probe<'_>) -> Verdict {
    refuses(
        probe,
        json!({"message": {"role": "ROLE_USER", "parts": [capabilities_part()]}}),
    )
    .await
}

async fn refuses_data(probe: &Probe<'_>, data: Value) -> Verdict {
    refuses(probe, message([json!({"data": data})])).await
}

async fn no_parameters(probe: &Probe<'_>) -> Verdict {
    refuses_data(probe, json!({"skill": CAPABILITIES, "parameters": {}})).await
}

async fn input_required(probe: &Probe<'_>) -> Verdict {
    refuses_data(probe, json!({"skill": CAPABILITIES})).await?;
    has_failed(&probe.invoke(CAPABILITIES, json!("{}")).await?)
}

async fn two_members(probe: &Probe<'_>) -> Verdict {
    refuses_data(
        probe,
        json!({"skill": CAPABILITIES, "input": {}, "note": "a third member"}),
    )
    .await
}

async fn data_required(probe: &Probe<'_>) -> Verdict {
    refuses(probe, message([json!({"text": CAPABILITIES})])).await
}

async fn one_data_part(probe: &Probe<'_>) -> Verdict {
    refuses(probe, message([capabilities_part(), capabilities_part()])).await
}

async fn no_files(probe: &Probe<'_>) -> Verdict {
    // A data URL, so that an agent which fetches the file reaches nobody.
    for file in [
        json!({"url": "data:,check", "mediaType": "text/plain"}),
        json!({"raw": "Y2hlY2s=", "mediaType": "text/plain"}),
    ] {
        refuses(probe, message([capabilities_part(), file])).await?;
    }
    Ok(())
}

async fn unknown_skill(probe: &Probe<'_>) -> Verdict {
    has_failed(
        &probe
            .invoke("adcp_a2a_check_no_such_skill", json!({}))
            .await?,
    )
}

async fn id_not_name(probe: &Probe<'_>) -> Verdict {
    let skill = probe
        .card
        .skills
        .iter()
        .find(|skill| skill.id == CAPABILITIES);
    // A name that is some task's id could start that task.
    match skill
        .map(|skill| &skill.name)
        .filter(|name| !probe.has_skill(name) && adcp_schemas::task(name).is_none())
    {
        Some(name) => has_failed(&probe.invoke(name, json!({})).await?),
        None => skipped("get_adcp_capabilities has no other name"),
    }
}

async fn input_validated(probe: &Probe<'_>) -> Verdict {
    has_failed(
        &probe
            .invoke(CAPABILITIES, json!({"protocols": "not a list"}))
            .await?,
    )
}

async fn adcp_version(probe: &Probe<'_>) -> Verdict {
    const CODE: &str = "VERSION_UNSUPPORTED";
    match probe
        .invoke(
            CAPABILITIES,
            json!({"adcp_version": "99.0", "adcp_major_version": 99}),
        )
        .await?
    {
        Ok(result) => ensure(
            extract::error(&result).is_some_and(|error| error["code"] == CODE),
            describe(&result),
        ),
        Err(error) => ensure(
            error
                .as_adcp()
                .is_some_and(|error| error.code().as_str() == CODE),
            explain(&error),
        ),
    }
}

async fn unknown_work(probe: &Probe<'_>) -> Verdict {
    if !probe.has_skill("get_task_status") {
        return skipped("get_task_status is not on the card");
    }
    match probe
        .invoke("get_task_status", json!({"task_id": unused_id()}))
        .await?
    {
        Ok(result) => ensure(extract::error(&result).is_some(), describe(&result)),
        Err(error) => ensure(error.as_adcp().is_some(), explain(&error)),
    }
}

async fn unknown_task(probe: &Probe<'_>) -> Verdict {
    refused_with(
        &probe
            .call(Method::GetTask, json!({"id": unused_id()}))
            .await?,
        &[ErrorKind::TaskNotFound],
    )
}

async fn finished_task(probe: &Probe<'_>) -> Verdict {
    let task = probe.first_task()?;
    if !task["id"].is_string() || !extract::state(task).is_some_and(TaskState::is_terminal) {
        return skipped("there is no finished Task");
    }
    let mut params = message([capabilities_part()]);
    params["message"]["taskId"] = task["id"].clone();
    // An agent need not keep the Task of a read.
    let kinds = [ErrorKind::UnsupportedOperation, ErrorKind::TaskNotFound];
    refused_with(&probe.call(Method::SendMessage, params).await?, &kinds)
}

async fn broken_json(probe: &Probe<'_>) -> Verdict {
    probe.first_task()?;
    let channel = &probe.channel;
    let mut url = channel.interface.url.clone();
    let mut kinds = vec![ErrorKind::Parse];
    if channel.interface.binding == Binding::HttpJson {
        url.set_path(&format!(
            "{}/message:send",
            url.path().trim_end_matches('/')
        ));
        kinds.extend([ErrorKind::InvalidRequest, ErrorKind::InvalidParams]);
    }
    let mut headers = channel.headers();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let body = br#"{"jsonrpc":"2.0","id":"#.to_vec();
    let exchange = async {
        channel
            .result(
                channel
                    .transport
                    .send(http::Method::POST, url, headers, body)
                    .await?,
            )
            .await
    };
    refused_with(&channel.transport.timed(exchange).await, &kinds)
}

async fn credentials(probe: &Probe<'_>) -> Verdict {
    probe.first_task()?;
    let poll = probe
        .card
        .skills
        .iter()
        .find(|skill| skill.id == "get_task_status");
    let is_declared =
        |own: &[Value]| !own.is_empty() || !probe.card.security_requirements.is_empty();
    if !poll.is_some_and(|skill| is_declared(&skill.security_requirements)) {
        return skipped("the card declares no security for it");
    }
    let mut anonymous = probe.channel.clone();
    anonymous.transport = anonymous.transport.anonymous();
    let params = message([data_part(
        "get_task_status",
        json!({"task_id": unused_id()}),
    )]);
    match probe::send(&anonymous, Method::SendMessage, params, anonymous.headers())
        .await
        .result
    {
        Ok(result) => broken(format!("without credentials, {}", describe(&result))),
        Err(error) => ensure(error.lacks_credentials(), explain(&error)),
    }
}
