//! The adcp-a2a command line.
