//! The client, the command line, and the examples that use them.

mod calls;
mod check;
mod cli;
mod discovery;
mod examples;
mod in_process;
mod interop;
mod mock;
mod new;
mod retries;
mod streams;
mod submitted;
mod support;
mod validate;
mod vectors;
