//! The eleven methods, whatever their binding.

use std::sync::Arc;

use adcp_a2a_wire::{
    self as wire, Content, ErrorKind, ListTasksResponse, StreamResponse, WriteJson,
};
use axum::response::Response;
use futures_util::{FutureExt, StreamExt};
use serde::Serialize;
use serde_json::json;

use super::interface::A2a;
use super::operation::Operation;
use crate::a2a_tasks::push;
use crate::a2a_tasks::{Events, Task, cancel, get, list, send, stream, subscribe};
use crate::edge::auth::Purpose;
use crate::edge::http::{RawRequest, counted, event_stream, json_response};
use crate::model::{Origin, Refusal, Share, Transport};

pub(crate) enum Reply {
    Sent(Arc<Task>),
    Task(Arc<Task>),
    Page(ListTasksResponse),
    Json(Vec<u8>),
    Stream(Events),
}

pub(crate) async fn perform(
    a2a: &A2a,
    request: RawRequest,
    transport: Transport,
    operation: Operation,
) -> Result<(Reply, Share), Refusal> {
    let (tasks, share) = (&a2a.tasks, request.share.clone());
    let purpose = operation
        .message()
        .map_or_else(Purpose::default, |message| Purpose {
            invocation: Some((&message.invocation.skill, &message.invocation.input)),
            is_public: message.is_public(&tasks.engine.skills),
        });
    let origin = a2a.gate.identify(request, transport, purpose).await?;
    let reply = match operation {
        Operation::Send {
            message,
            return_immediately,
        } => send(tasks, origin, message, return_immediately)
            .await
            .map(Reply::Sent),
        // Boxed, so that the future of the commonest method stays small.
        other => perform_other(a2a, origin, other)
            .boxed()
            .await
            .and_then(|reply| reply.within(&share)),
    };
    Ok((reply?, share))
}

async fn perform_other(a2a: &A2a, origin: Origin, operation: Operation) -> Result<Reply, Refusal> {
    let tasks = &a2a.tasks;
    match operation {
        Operation::Send { .. } => unreachable!("`perform` sends messages itself"),
        Operation::Stream(message) => stream(tasks, origin, message).await.map(Reply::Stream),
        Operation::GetTask(id) => get(tasks, &origin, &id).await.map(Reply::Task),
        Operation::ListTasks(request) => list(tasks, &origin, request).await.map(Reply::Page),
        Operation::CancelTask(id) => cancel(tasks, &origin, &id).await.map(Reply::Task),
        Operation::Subscribe(id) => subscribe(tasks, &origin, &id).await.map(Reply::Stream),
        Operation::CreatePushConfig(config) => {
            Reply::json(&push::create(tasks, &origin, config).await?)
        }
        Operation::GetPushConfig(request) => {
            Reply::json(&push::get(tasks, &origin, request).await?)
        }
        Operation::ListPushConfigs(request) => {
            Reply::json(&push::list(tasks, &origin, request).await?)
        }
        Operation::DeletePushConfig(request) => {
            push::delete(tasks, &origin, request).await?;
            Reply::json(&json!({}))
        }
        Operation::GetExtendedCard => Reply::json(&a2a.card.extended(&a2a.gate, &origin).await?),
    }
}

impl Reply {
    fn json(value: &impl Serialize) -> Result<Self, Refusal> {
        let unwritable = |_| Refusal::new(ErrorKind::Internal, "the answer can't be written");
        serde_json::to_vec(value)
            .map(Self::Json)
            .map_err(unwritable)
    }

    /// Roughly the length of the answer. A stream has none.
    fn size(&self) -> usize {
        match self {
            Self::Sent(task) | Self::Task(task) => task.size(),
            Self::Page(page) => page.tasks.iter().map(size_of_parts).sum(),
            Self::Json(json) => json.len(),
            Self::Stream(_) => 0,
        }
    }

    /// Refuses a stored Task to a caller who has left too many answers unread. A stream waits for room.
    fn within(self, share: &Share) -> Result<Self, Refusal> {
        let room = share.take_for_answer(self.size());
        room.map(|_| self).map_err(Refusal::for_now)
    }

    /// `frame` puts the binding's wrapping around what its argument appends.
    pub(crate) fn respond(
        self,
        share: Share,
        media_type: &'static str,
        frame: impl Fn(&dyn Fn(&mut Vec<u8>)) -> Vec<u8> + Send + 'static,
    ) -> Response {
        let size = self.size();
        let frame = move |write: &dyn Fn(&mut Vec<u8>)| {
            frame(&|out| {
                out.reserve(size);
                write(out);
            })
        };
        let body = match self {
            Self::Sent(task) => frame(&|out| StreamResponse::Task(task.to_wire()).write_json(out)),
            Self::Task(task) => frame(&|out| task.to_wire().write_json(out)),
            Self::Page(page) => frame(&|out| page.write_json(out)),
            Self::Json(json) => frame(&|out| out.extend_from_slice(&json)),
            Self::Stream(events) => {
                return event_stream(
                    events.map(move |(event, _)| frame(&|out| event.write_json(out))),
                    share,
                );
            }
        };
        json_response(media_type, counted(body, &share))
    }
}

fn size_of_parts(task: &wire::Task) -> usize {
    let artifacts = task.artifacts.iter().flat_map(|artifact| &artifact.parts);
    let parts = artifacts.chain(
        task.status
            .message
            .iter()
            .flat_map(|message| &message.parts),
    );
    let sizes = parts.map(|part| match &part.content {
        Content::Data(data) => data.as_bytes().len(),
        Content::Text(text) => text.len(),
        Content::Raw(_) | Content::Url(_) => 0,
    });
    sizes.sum()
}
