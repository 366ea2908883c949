//! Writes an AdCP agent's Agent Card during cargo build.
