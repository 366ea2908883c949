//! Traces and metrics, through the real libraries. Both are global to a process, so this is its own.

mod agent;
mod prometheus;
mod traces;
