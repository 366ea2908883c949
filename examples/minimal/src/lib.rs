//! The smallest AdCP sales agent.
