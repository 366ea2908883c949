use super::*;

/// Shadows the skill that the glob brings, at the top of a file.
#[adcp_agent(skills(get_adcp_capabilities))]
pub struct InFile;

capabilities!(#[doc = "in a file"] InFile);
