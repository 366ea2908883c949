//! The `adcp_skill` and `adcp_agent` attributes, and the macros behind `adcp!` and `include_adcp!`.
//!
//! Use them through `adcp-a2a-runtime`, which documents them: their expansions need it.

mod agent;
mod runtime;
mod site;
mod skill;
#[cfg(test)]
mod snapshots;

use std::path::PathBuf;

use adcp_a2a_literal::Refusal;
use proc_macro::{Span, TokenStream};

use crate::site::Site;

/// Makes a function the handler of a task.
#[proc_macro_attribute]
pub fn adcp_skill(arguments: TokenStream, item: TokenStream) -> TokenStream {
    skill::expand(arguments.into(), item.into(), &site()).into()
}

/// Makes a type an agent that serves the listed skills.
#[proc_macro_attribute]
pub fn adcp_agent(arguments: TokenStream, item: TokenStream) -> TokenStream {
    agent::expand(arguments.into(), item.into(), &site()).into()
}

/// Checks and builds a value of a generated type. The runtime's `adcp!` calls this.
#[proc_macro]
pub fn literal(input: TokenStream) -> TokenStream {
    expression(adcp_a2a_literal::expand(
        input.into(),
        runtime::is_feature_on,
    ))
}

/// Checks and embeds a JSON file. The runtime's `include_adcp!` calls this.
#[proc_macro]
pub fn include_literal(input: TokenStream) -> TokenStream {
    // The call site is in the runtime's wrapper, but the last token is the user's.
    let last = input.clone().into_iter().last();
    let source = last.and_then(|token| token.span().local_file());
    let beside = source.and_then(|file| Some(file.parent()?.to_owned()));
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let folders: Vec<PathBuf> = beside.into_iter().chain(package).collect();
    expression(adcp_a2a_literal::include(
        input.into(),
        runtime::is_feature_on,
        &folders,
    ))
}

fn expression(expansion: Result<proc_macro2::TokenStream, Refusal>) -> TokenStream {
    expansion.unwrap_or_else(Refusal::into_expansion).into()
}

fn site() -> Site {
    let attribute = Span::call_site();
    Site {
        is_feature_on: runtime::is_feature_on,
        runtime_name: runtime::name_in_manifest(),
        source: Box::new(move || std::fs::read_to_string(attribute.local_file()?).ok()),
        position: Box::new(move || (attribute.line(), attribute.column())),
    }
}
