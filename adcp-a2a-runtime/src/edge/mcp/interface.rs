//! What MCP's route works with.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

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
    /// The result of `tools/list`, made when it is first asked for.
    pub(crate) tools: OnceLock<Bytes>,
}
