//! The client, the command line, and the examples that use them.

mod adagents;
mod answers;
mod calls;
mod check;
mod cli;
mod discovery;
mod examples;
mod explorer;
mod flaws;
mod in_process;
mod interop;
mod mcp;
mod mock;
mod new;
mod other_sellers;
mod pages;
mod recovery;
mod retries;
mod slips;
mod streams;
mod submitted;
mod support;
mod tokens;
mod tutorial;
mod validate;
mod vectors;
