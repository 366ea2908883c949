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
use syn::Token;
use syn::parse::{ParseStream, Parser};

pub use crate::names::IsFeatureOn;
use crate::names::Root;

/// Expands `RUNTIME, Type { .. }`, where `RUNTIME` is the path of `adcp-a2a-runtime`.
pub fn expand(input: TokenStream, is_feature_on: IsFeatureOn) -> syn::Result<TokenStream> {
    let read = |input: ParseStream<'_>| {
        let (runtime, root) = head(input, is_feature_on)?;
        Ok((runtime, parse::root(input, is_feature_on)?, root))
    };
    let (runtime, mut literal, root) = read.parse2(input)?;
    let value = check::checked(&root, &mut literal).map_err(tree::to_error)?;
    Ok(code::expansion(&runtime, &root.written, value))
}

/// Expands `RUNTIME, Type, "file.json"`. The file is taken from the first of `folders` that has it.
pub fn include(
    input: TokenStream,
    is_feature_on: IsFeatureOn,
    folders: &[PathBuf],
) -> syn::Result<TokenStream> {
    let read = |input: ParseStream<'_>| {
        let (runtime, root) = head(input, is_feature_on)?;
        let usage =
            "expected the file's path in quotes, as in `include_adcp!(Product, \"a.json\")`";
        let path = input.parse().map_err(|_| input.error(usage))?;
        input.parse::<Option<Token![,]>>()?;
        Ok((runtime, root, path))
    };
    let (runtime, root, path) = read.parse2(input)?;
    let value = include::expand(&root, &path, folders)?;
    Ok(code::expansion(&runtime, &root.written, value))
}

fn head(input: ParseStream<'_>, is_feature_on: IsFeatureOn) -> syn::Result<(syn::Path, Root)> {
    let runtime = input.parse()?;
    input.parse::<Token![,]>()?;
    let usage = "expected the name of an AdCP type first, such as `Product`";
    let written = input.parse().map_err(|_| input.error(usage))?;
    input.parse::<Option<Token![,]>>()?;
    Ok((runtime, Root::resolve(written, is_feature_on)?))
}
