//! The JSON Schema validator behind adcp-types.
