//! The methods of A2A 0.3, over JSON-RPC.

use std::sync::Arc;

use adcp_a2a_wire::{
    EXTENSIONS_HEADER, ErrorKind, PROFILE_URI, StreamResponse, is_version, lists_profile,
};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::response::Response;
use futures_util::{FutureExt, StreamExt};

use super::{only_post, read, refuse, write};
use crate::a2a::asked_version;
use crate::auth::{self, Purpose};
use crate::call::{Origin, Transport};
use crate::error::{Refusal, quoted};
use crate::http::jsonrpc::{Frame, Id};
use crate::http::{JSON, RawRequest, check_shape, event_stream, json_response};
use crate::service::Core;
use crate::tasks::{self, Events, Message, Task};

const OLD_EXTENSIONS_HEADER: &str = "x-a2a-extensions";

enum Operation {
    Send { message: Message, blocks: bool },
    Stream(Message),
    Get(String),
    Cancel(String),
    Resubscribe(String),
}

enum Reply {
    Task(Arc<Task>),
    Stream(Events),
}

pub(super) async fn serve(State(core): State<Arc<Core>>, request: Request) -> Response {
    if request.method() != Method::POST {
        return only_post();
    }
    let echoed = profile_headers(request.headers());
    let mut id = Id::default();
    let mut response = match answer(&core, request, &mut id).await {
        Ok(Reply::Task(task)) => json_response(
            JSON,
            frame(&id, &StreamResponse::Task(task.to_wire()), &task),
        ),
        Ok(Reply::Stream(events)) => {
            event_stream(events.map(move |(event, task)| frame(&id, &event, &task)))
        }
        Err(refusal) => refuse(&id, &refusal),
    };
    for name in echoed {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(PROFILE_URI));
    }
    response
}

/// The headers in which a request names the profile. It need not, and is served alike if it does.
fn profile_headers(headers: &HeaderMap) -> Vec<&'static str> {
    let names_profile = |name: &&str| {
        let mut lines = headers.get_all(*name).iter();
        lines.any(|line| lists_profile(&String::from_utf8_lossy(line.as_bytes())))
    };
    [OLD_EXTENSIONS_HEADER, EXTENSIONS_HEADER]
        .into_iter()
        .filter(names_profile)
        .collect()
}

fn frame(id: &Id, event: &StreamResponse, task: &Task) -> Vec<u8> {
    id.result(|out| write::event(out, event, task.adcp_task_id.as_deref()))
}

async fn answer(core: &Arc<Core>, request: Request, id: &mut Id) -> Result<Reply, Refusal> {
    let request = RawRequest::read(core, request).await?;
    let frame = Frame::parse(request.json()?)?;
    *id = frame.id();
    let method = frame.method()?;
    if frame.is_notification() {
        return Err(Refusal::new(
            ErrorKind::InvalidRequest,
            "the request needs an id; A2A has no notifications",
        ));
    }
    check_version(&request.head)?;
    let operation = parse(core, &method, frame.params())?;
    let purpose = match &operation {
        Operation::Send { message, .. } | Operation::Stream(message) => Purpose {
            invocation: Some((&message.invocation.skill, &message.invocation.input)),
            is_public: message.is_public(core),
        },
        _ => Purpose::default(),
    };
    let origin = auth::identify(core, request, Transport::A2a03, purpose).await?;
    perform(core, origin, operation).await
}

fn check_version(head: &Parts) -> Result<(), Refusal> {
    match asked_version(head).as_deref().map(str::trim) {
        Some(version) if !version.is_empty() && !is_version(version, "0.3") => {
            let message = format!("this interface serves A2A 0.3, not {}", quoted(version));
            Err(Refusal::new(ErrorKind::VersionNotSupported, message))
        }
        _ => Ok(()),
    }
}

fn parse(core: &Core, method: &str, json: &str) -> Result<Operation, Refusal> {
    check_shape(json, &core.limits)?;
    match method {
        "message/send" => {
            read::message(core, json).map(|(message, blocks)| Operation::Send { message, blocks })
        }
        "message/stream" => Ok(Operation::Stream(read::message(core, json)?.0)),
        "tasks/get" => read::task_id(json).map(Operation::Get),
        "tasks/cancel" => read::task_id(json).map(Operation::Cancel),
        "tasks/resubscribe" => read::task_id(json).map(Operation::Resubscribe),
        "tasks/pushNotificationConfig/set"
        | "tasks/pushNotificationConfig/get"
        | "tasks/pushNotificationConfig/list"
        | "tasks/pushNotificationConfig/delete" => Err(Refusal::new(
            ErrorKind::PushNotificationNotSupported,
            "this interface pushes no Tasks; put push_notification_config in the task's input",
        )),
        "agent/getAuthenticatedExtendedCard" => Err(Refusal::new(
            ErrorKind::ExtendedAgentCardNotConfigured,
            "this interface has no extended card",
        )),
        _ => Err(Refusal::new(
            ErrorKind::MethodNotFound,
            format!("A2A 0.3 has no method {}", quoted(method)),
        )),
    }
}

/// The rarer methods are boxed, so that the future of a send stays small.
async fn perform(core: &Arc<Core>, origin: Origin, operation: Operation) -> Result<Reply, Refusal> {
    match operation {
        Operation::Send { message, blocks } => tasks::send(core, origin, message, !blocks)
            .await
            .map(Reply::Task),
        Operation::Stream(message) => tasks::stream(core, origin, message)
            .boxed()
            .await
            .map(Reply::Stream),
        Operation::Get(id) => tasks::get(core, &origin, &id)
            .boxed()
            .await
            .map(Reply::Task),
        Operation::Cancel(id) => tasks::cancel(core, &origin, &id)
            .boxed()
            .await
            .map(Reply::Task),
        Operation::Resubscribe(id) => tasks::subscribe(core, &origin, &id)
            .boxed()
            .await
            .map(Reply::Stream),
    }
}
