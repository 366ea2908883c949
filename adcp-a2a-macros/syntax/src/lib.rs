//! The attribute grammar that the adcp-a2a macros and build helper share.
