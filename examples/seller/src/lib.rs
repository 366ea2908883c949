//! A small, real AdCP sales agent.
