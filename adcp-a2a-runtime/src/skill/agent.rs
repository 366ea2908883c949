use std::sync::Arc;

use adcp_a2a_card::AgentInfo;

use crate::engine::{Call, SkillFuture};

/// A type that serves AdCP skills: the state that its handlers share, and the table of them.
///
/// [`#[adcp_agent]`](crate::adcp_agent) implements it. Use it as a bound, but don't implement it by
/// hand: its items may change in any release.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an AdCP agent",
    label = "not an agent",
    note = "put `#[adcp_agent(skills(get_adcp_capabilities, ..))]` on the type"
)]
pub trait Agent: Send + Sync + 'static {
    /// What the card says, and the table of skills.
    #[doc(hidden)]
    const INFO: &'static AgentInfo;

    /// Starts the handler of one of the table's skills.
    #[doc(hidden)]
    fn dispatch(skill: &str, call: Arc<Call>) -> Option<SkillFuture>;
}
