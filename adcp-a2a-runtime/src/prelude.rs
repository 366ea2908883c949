//! What an agent's code needs: the macros, the server, and the request and response of every
//! enabled task.

pub use adcp_types::prelude::*;
pub use adcp_types::tasks;

pub use crate::{
    AdcpError, Agent, Caller, Context, Database, ErrorCode, InputRequired, Job, Reply,
    ResolvedAccount, Server, StartError, Submitted, VendorExt, adcp, adcp_agent, adcp_skill,
    include_adcp,
};
