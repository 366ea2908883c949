//! What MCP's route works with.

use std::sync::Arc;

use super::list::Listing;
use crate::edge::auth::Gate;
use crate::edge::card::Card;
use crate::engine::Engine;
use crate::model::Stage;

pub(crate) struct Mcp {
    pub(crate) gate: Arc<Gate>,
    pub(crate) card: Arc<Card>,
    pub(crate) engine: Arc<Engine>,
    pub(crate) calls: Stage,
    /// The web pages that may call, beside the agent's own.
    pub(crate) origins: Vec<String>,
    pub(crate) listing: Listing,
}
