//! A2A 0.3, for buyers from before the profile, and the habits that they also have over MCP.

mod card;
mod read;
mod rpc;
mod write;

use std::sync::Arc;

use adcp_a2a_wire::{CARD_PATH, ErrorKind};
use axum::Router;
use axum::http::header::ALLOW;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use axum::routing::{any, get};
use serde_json::json;

use crate::error::Refusal;
use crate::http::jsonrpc::Id;
use crate::service::Core;
use crate::{Agent, Server};

const PATH: &str = "/compat";
const OLD_CARD_PATH: &str = "/.well-known/agent.json";

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) is_on: bool,
}

impl<A: Agent> Server<A> {
    /// Also serves A2A 0.3 at `/compat`, which is what AdCP's official clients speak. Its card is
    /// beneath that path and at `/.well-known/agent.json`. Callers, idempotency keys and tasks are
    /// those of every other transport, and the profile's own interface stays as strict as it is.
    pub fn a2a_0_3(mut self) -> Self {
        self.settings.compat.is_on = true;
        self
    }
}

pub(crate) fn routes(core: &Arc<Core>) -> Router<Arc<Core>> {
    if !core.compat.is_on {
        return Router::new();
    }
    Router::new()
        .route(PATH, any(rpc::serve))
        .route(&format!("{PATH}/"), any(rpc::serve))
        .route(&format!("{PATH}{CARD_PATH}"), get(card::serve))
        .route(&format!("{PATH}{OLD_CARD_PATH}"), get(card::serve))
        .route(OLD_CARD_PATH, get(card::serve))
}

/// The skill that `name` means, which may be an older name for polling.
pub(crate) fn current_name(core: &Core, name: String) -> String {
    let current = match name.as_str() {
        "tasks/get" | "tasks_get" => "get_task_status",
        "tasks/list" | "tasks_list" => "list_tasks",
        _ => return name,
    };
    if core.skills.get(&name).is_some() {
        name
    } else {
        current.to_owned()
    }
}

/// A JSON-RPC error whose `data` is an object, where that of A2A 1.0 is a list.
pub(crate) fn refuse(id: &Id, refusal: &Refusal) -> Response {
    let mut error = json!({"code": refusal.native.kind.code(), "message": refusal.native.message});
    if let Some(adcp_error) = &refusal.adcp {
        error["data"] = json!({"adcp_error": adcp_error.to_json()});
    } else if let Some(field) = &refusal.native.field {
        error["data"] = json!({"field": field});
    }
    id.refuse(refusal, &error)
}

pub(crate) fn only_post() -> Response {
    let refusal = Refusal::new(
        ErrorKind::InvalidRequest,
        "JSON-RPC requests are sent by POST",
    );
    let mut response = refuse(
        &Id::default(),
        &refusal.with_status(StatusCode::METHOD_NOT_ALLOWED),
    );
    response
        .headers_mut()
        .insert(ALLOW, HeaderValue::from_static("POST"));
    response
}
