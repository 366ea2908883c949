//! A2A 0.3, for buyers from before the profile.

mod card;
mod read;
mod rpc;
mod write;

use std::sync::Arc;

use adcp_a2a_wire::CARD_PATH;
use axum::Router;
use axum::routing::{any, get};

use crate::edge::a2a::A2a;

pub(crate) use card::PATH;

const OLD_CARD_PATH: &str = "/.well-known/agent.json";

pub(crate) fn routes() -> Router<Arc<A2a>> {
    Router::new()
        .route(PATH, any(rpc::serve))
        .route(&format!("{PATH}/"), any(rpc::serve))
        .route(&format!("{PATH}{CARD_PATH}"), get(card::serve))
        .route(&format!("{PATH}{OLD_CARD_PATH}"), get(card::serve))
        .route(OLD_CARD_PATH, get(card::serve))
}
