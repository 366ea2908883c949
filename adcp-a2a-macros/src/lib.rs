//! The adcp_skill and adcp_agent attributes.
