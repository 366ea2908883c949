//! Rust types for every AdCP task, generated from its JSON schemas.
