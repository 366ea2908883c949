//! What A2A's routes work with, in either version.

use std::sync::Arc;

use axum::extract::State;
use axum::http::request::Parts;
use axum::response::Response;

use crate::a2a_tasks::Tasks;
use crate::edge::auth::Gate;
use crate::edge::card::{Card, cacheable};

pub(crate) struct A2a {
    pub(crate) gate: Arc<Gate>,
    pub(crate) card: Arc<Card>,
    pub(crate) tasks: Arc<Tasks>,
}

pub(super) async fn serve_card(State(a2a): State<Arc<A2a>>, head: Parts) -> Response {
    let address = &a2a.gate.address;
    let card = a2a.card.to_json(&address.base_url(&head));
    cacheable(address, &head.headers, &card)
}
