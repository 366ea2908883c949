//! What `#[adcp_skill]` and `#[adcp_agent]` build on.

mod agent;
pub(crate) mod assembled;
mod custom;
mod ext;
mod handler;
mod literal;
mod own_type;
mod reply;
mod signature;

#[doc = include_str!("adcp_agent.md")]
pub use adcp_a2a_macros::adcp_agent;
#[doc = include_str!("adcp_skill.md")]
pub use adcp_a2a_macros::adcp_skill;
pub use agent::Agent;
pub use ext::VendorExt;
pub use reply::{InputRequired, Reply};

/// What the macros' expansions name. It changes with them, and is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use std::boxed::Box;
    pub use std::option::Option::{self, None, Some};
    pub use std::sync::Arc;

    pub use adcp_a2a_card::{AgentInfo, Provider, SkillInfo};
    pub use adcp_types::{self as types, tasks};

    pub use super::agent::Agent;
    pub use super::custom::{custom_decoder, custom_encoder, custom_info};
    pub use super::handler::{Handler, NotASkill, context, run_blocking};
    pub use super::literal::support as literal;
    pub use super::signature::{Decoder, Encoder, decoder, encoder};
    pub use crate::engine::{Call, SkillFuture};
}
