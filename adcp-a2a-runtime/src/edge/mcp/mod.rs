//! The Model Context Protocol: tools alone, over stateless HTTP.
//!
//! rmcp is not used. It hands over a call's arguments and takes its result as `serde_json` values,
//! which sort the members of `context` and round its long integers, unless serde_json is given
//! features that would change every user's build.

mod input_schema;
mod interface;
mod list;
mod origin;
mod revision;
mod rpc;
mod shape;
mod summary;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::routing::any;

pub(crate) use interface::Mcp;
pub(crate) use list::Listing;

pub(crate) fn routes() -> Router<Arc<Mcp>> {
    Router::new()
        .route("/mcp", any(rpc::serve))
        .route("/mcp/", any(rpc::serve))
}
