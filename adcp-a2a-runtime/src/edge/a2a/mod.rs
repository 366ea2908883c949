//! A2A 1.0 under the AdCP profile, over JSON-RPC and HTTP+JSON.

mod headers;
mod interface;
mod jsonrpc;
mod methods;
mod operation;
mod rest;

use std::sync::Arc;

use adcp_a2a_wire::CARD_PATH;
use axum::Router;
use axum::routing::{any, get};

pub(super) use headers::{asked_version, names_profile};
pub(crate) use interface::A2a;
pub(super) use methods::{Reply, perform};
pub(super) use operation::Operation;

pub(crate) fn routes() -> Router<Arc<A2a>> {
    Router::new()
        .route(CARD_PATH, get(interface::serve_card))
        .route("/a2a/jsonrpc", any(jsonrpc::serve))
        .route("/a2a/jsonrpc/", any(jsonrpc::serve))
        .route("/a2a/rest", any(rest::serve))
        .route("/a2a/rest/", any(rest::serve))
        .route("/a2a/rest/{*route}", any(rest::serve))
}
