//! Checks and expands the literals of `adcp!` and `include_adcp!`.
//!
//! Internal to adcp-a2a: use the macros through `adcp-a2a-runtime`, which documents them.
//!
//! `parse` reads tokens, and `file` reads JSON, into a `tree`. `fill` adds what may be left out.
//! `build` walks the tree beside the `table` of generated types, and has `code` write the Rust.
//! `check` then runs the validator on the tree, and words its issues.

mod arms;
mod build;
mod check;
mod code;
mod file;
mod fill;
mod include;
mod names;
mod parse;
mod table;
mod tree;
mod words;

use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Token;
use syn::parse::{ParseStream, Parser};

pub use crate::names::IsFeatureOn;
use crate::names::Root;

/// Why a literal doesn't compile.
#[derive(Debug)]
pub struct Refusal {
    /// One error for each mistake.
    pub errors: syn::Error,
    /// Statements that name the literal's types and expressions. Without them, their imports
    /// would be called unused, and an editor would know nothing about them.
    mentions: TokenStream,
}

impl Refusal {
    /// An expression that reports the errors, and causes no others.
    pub fn into_expansion(self) -> TokenStream {
        let (mentions, errors) = (self.mentions, self.errors.into_compile_error());
        quote!({ #mentions #errors })
    }
}

/// Expands `RUNTIME, Type { .. }`, where `RUNTIME` is the path of `adcp-a2a-runtime`.
pub fn expand(input: TokenStream, is_feature_on: IsFeatureOn) -> Result<TokenStream, Refusal> {
    expand_with(input, is_feature_on, |root, input, mentions| {
        let mut literal = parse::root(input, is_feature_on)?;
        check::checked(root, &mut literal).map_err(|faults| {
            code::mention_parts(&literal, mentions);
            tree::to_error(faults)
        })
    })
}

/// Expands `RUNTIME, Type, "file.json"`. The file is taken from the first of `folders` that has it.
pub fn include(
    input: TokenStream,
    is_feature_on: IsFeatureOn,
    folders: &[PathBuf],
) -> Result<TokenStream, Refusal> {
    expand_with(input, is_feature_on, |root, input, _| {
        let usage =
            "expected the file's path in quotes, as in `include_adcp!(Product, \"a.json\")`";
        let path = input.parse().map_err(|_| input.error(usage))?;
        input.parse::<Option<Token![,]>>()?;
        include::expand(root, &path, folders)
    })
}

/// Reads the runtime's path and the type, and has `value` make the code from the rest.
fn expand_with(
    input: TokenStream,
    is_feature_on: IsFeatureOn,
    value: impl FnOnce(&Root, ParseStream<'_>, &mut TokenStream) -> syn::Result<TokenStream>,
) -> Result<TokenStream, Refusal> {
    let (mut written, mut mentions) = (None, TokenStream::new());
    let read = |input: ParseStream<'_>| {
        let runtime = input.parse()?;
        input.parse::<Token![,]>()?;
        let usage = "expected the name of an AdCP type first, such as `Product`";
        let path = input.parse().map_err(|_| input.error(usage))?;
        input.parse::<Option<Token![,]>>()?;
        let root = written.insert(Root::resolve(path, is_feature_on)?);
        let value = value(root, input, &mut mentions)?;
        Ok(code::expansion(&runtime, &root.written, value))
    };
    read.parse2(input).map_err(|errors| {
        mentions.extend(written.map(|root| code::mention_type(&root.written)));
        Refusal { errors, mentions }
    })
}
