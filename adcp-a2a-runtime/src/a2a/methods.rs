//! The eleven methods, whatever their binding.

use std::sync::Arc;

use adcp_a2a_wire::{ErrorKind, ListTasksResponse, StreamResponse, Task, WriteJson};
use axum::response::Response;
use futures_util::{FutureExt, StreamExt};
use serde::Serialize;
use serde_json::json;

use super::card;
use super::operation::Operation;
use crate::auth::{self, Purpose};
use crate::call::{Origin, Transport};
use crate::error::Refusal;
use crate::http::{RawRequest, event_stream, json_response};
use crate::service::Core;
use crate::tasks::{self, Events, push};

pub(super) enum Reply {
    Sent(StreamResponse),
    Task(Task),
    Page(ListTasksResponse),
    Json(Vec<u8>),
    Stream(Events),
}

pub(super) async fn perform(
    core: &Arc<Core>,
    request: RawRequest,
    transport: Transport,
    operation: Operation,
) -> Result<Reply, Refusal> {
    let purpose = operation
        .message()
        .map_or_else(Purpose::default, |message| Purpose {
            invocation: Some((&message.invocation.skill, &message.invocation.input)),
            is_public: message.is_public(core),
        });
    let origin = auth::identify(core, request, transport, purpose).await?;
    match operation {
        Operation::Send {
            message,
            return_immediately,
        } => {
            let task = tasks::send(core, origin, message, return_immediately).await?;
            Ok(Reply::Sent(StreamResponse::Task(task.to_wire())))
        }
        // Boxed, so that the future of the commonest method stays small.
        other => perform_other(core, origin, other).boxed().await,
    }
}

async fn perform_other(
    core: &Arc<Core>,
    origin: Origin,
    operation: Operation,
) -> Result<Reply, Refusal> {
    match operation {
        Operation::Send { .. } => unreachable!("`perform` sends messages itself"),
        Operation::Stream(message) => tasks::stream(core, origin, message)
            .await
            .map(Reply::Stream),
        Operation::GetTask(id) => Ok(Reply::Task(tasks::get(core, &origin, &id).await?.to_wire())),
        Operation::ListTasks(request) => tasks::list(core, &origin, request).await.map(Reply::Page),
        Operation::CancelTask(id) => Ok(Reply::Task(
            tasks::cancel(core, &origin, &id).await?.to_wire(),
        )),
        Operation::Subscribe(id) => tasks::subscribe(core, &origin, &id)
            .await
            .map(Reply::Stream),
        Operation::CreatePushConfig(config) => {
            Reply::json(&push::create(core, &origin, config).await?)
        }
        Operation::GetPushConfig(request) => Reply::json(&push::get(core, &origin, request).await?),
        Operation::ListPushConfigs(request) => {
            Reply::json(&push::list(core, &origin, request).await?)
        }
        Operation::DeletePushConfig(request) => {
            push::delete(core, &origin, request).await?;
            Reply::json(&json!({}))
        }
        Operation::GetExtendedCard => Reply::json(&card::extended(core, &origin).await?),
    }
}

impl Reply {
    fn json(value: &impl Serialize) -> Result<Self, Refusal> {
        let unwritable = |_| Refusal::new(ErrorKind::Internal, "the answer can't be written");
        serde_json::to_vec(value)
            .map(Self::Json)
            .map_err(unwritable)
    }

    /// `frame` puts the binding's wrapping around what its argument appends.
    pub(super) fn respond(
        self,
        media_type: &'static str,
        frame: impl Fn(&dyn Fn(&mut Vec<u8>)) -> Vec<u8> + Send + 'static,
    ) -> Response {
        let body = match self {
            Self::Sent(event) => frame(&|out| event.write_json(out)),
            Self::Task(task) => frame(&|out| task.write_json(out)),
            Self::Page(page) => frame(&|out| page.write_json(out)),
            Self::Json(json) => frame(&|out| out.extend_from_slice(&json)),
            Self::Stream(events) => {
                return event_stream(
                    events.map(move |(event, _)| frame(&|out| event.write_json(out))),
                );
            }
        };
        json_response(media_type, body)
    }
}
