//! The methods of A2A 0.3, over JSON-RPC.

use std::sync::Arc;

use adcp_a2a_wire::{EXTENSIONS_HEADER, ErrorKind, PROFILE_URI, StreamResponse, is_version};
use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::http::request::Parts;
use axum::response::Response;
use futures_util::StreamExt;

use super::{read, write};
use crate::a2a_tasks::Task;
use crate::edge::a2a::{A2a, Operation, Reply, asked_version, names_profile, perform};
use crate::edge::http::{
    Frame, Id, JSON, RawRequest, check_post, counted, event_stream, json_response,
};
use crate::edge::older::refuse_plainly;
use crate::model::{Refusal, Share, Transport, quoted};

const OLD_EXTENSIONS_HEADER: &str = "x-a2a-extensions";

pub(super) async fn serve(State(a2a): State<Arc<A2a>>, request: Request) -> Response {
    // A request need not name the profile, and is served alike if it does.
    let echoed = [OLD_EXTENSIONS_HEADER, EXTENSIONS_HEADER]
        .map(|name| names_profile(request.headers(), name).then_some(name));
    let mut id = Id::default();
    let mut response = match answer(&a2a, request, &mut id)
        .await
        .inspect_err(|refusal| a2a.gate.note(refusal))
    {
        Ok((Reply::Sent(task) | Reply::Task(task), share)) => json_response(
            JSON,
            counted(
                frame(&id, &StreamResponse::Task(task.to_wire()), &task),
                &share,
            ),
        ),
        Ok((Reply::Stream(events), share)) => event_stream(
            events.map(move |(event, task)| frame(&id, &event, &task)),
            share,
        ),
        Ok((other, share)) => other.respond(share, JSON, move |write| id.result(write)),
        Err(refusal) => refuse_plainly(&id, &refusal),
    };
    for name in echoed.into_iter().flatten() {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(PROFILE_URI));
    }
    response
}

fn frame(id: &Id, event: &StreamResponse, task: &Task) -> Vec<u8> {
    id.result(|out| write::event(out, event, task.adcp_task_id.as_deref()))
}

async fn answer(a2a: &Arc<A2a>, request: Request, id: &mut Id) -> Result<(Reply, Share), Refusal> {
    check_post(request.method())?;
    let request = a2a.gate.read(request, Transport::A2a03).await?;
    let operation = operation_of(a2a, &request, id).await;
    let operation = operation.map_err(|why| a2a.gate.turn_away(&request, Transport::A2a03, why))?;
    perform(a2a, request, Transport::A2a03, operation).await
}

async fn operation_of(a2a: &A2a, request: &RawRequest, id: &mut Id) -> Result<Operation, Refusal> {
    let frame = Frame::parse(request.json()?)?;
    *id = frame.id();
    let method = frame.answerable_method()?;
    check_version(&request.head)?;
    a2a.gate.make_room(request, frame.params()).await?;
    parse(a2a, &method, frame.params())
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

fn parse(a2a: &A2a, method: &str, json: &str) -> Result<Operation, Refusal> {
    match method {
        "message/send" => read::message(a2a, json).map(|(message, blocks)| Operation::Send {
            message,
            return_immediately: !blocks,
        }),
        "message/stream" => Ok(Operation::Stream(read::message(a2a, json)?.0)),
        "tasks/get" => read::task_id(json).map(Operation::GetTask),
        "tasks/cancel" => read::task_id(json).map(Operation::CancelTask),
        "tasks/resubscribe" => read::task_id(json).map(Operation::Subscribe),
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
