//! The `adcp_skill` and `adcp_agent` attributes.
//!
//! Use them through `adcp-a2a-runtime`, which documents them: their expansions need it.

mod agent;
mod runtime;
mod site;
mod skill;
#[cfg(test)]
mod snapshots;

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

fn site() -> Site {
    let attribute = Span::call_site();
    Site {
        is_feature_on: runtime::is_feature_on,
        runtime_name: runtime::name_in_manifest(),
        source: Box::new(move || std::fs::read_to_string(attribute.local_file()?).ok()),
        position: Box::new(move || (attribute.line(), attribute.column())),
    }
}
