//! The generator behind adcp-types.
