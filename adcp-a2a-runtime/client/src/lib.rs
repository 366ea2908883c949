//! The typed AdCP client of adcp-a2a.
