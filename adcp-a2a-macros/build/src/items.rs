//! Splits a module into its items without parsing their bodies.
//!
//! That is quick enough to run after every edit, and indifferent to syntax newer than our parser.

use std::path::Path;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, ItemExternCrate, ItemUse, LitStr, Macro, Token, Visibility, token};

/// The contents of a file or of an inline module.
pub(crate) struct Contents {
    pub(crate) inner_attributes: Vec<Attribute>,
    pub(crate) items: Vec<Item>,
}

pub(crate) struct Item {
    pub(crate) attributes: Vec<Attribute>,
    /// All that follows the attributes.
    pub(crate) tokens: TokenStream,
}

/// The kinds of item that decide what a path means.
pub(crate) enum Kind {
    Module {
        name: Ident,
        body: Option<TokenStream>,
    },
    Use(ItemUse),
    ExternCrate(ItemExternCrate),
    Include(String),
    Other,
}

impl Contents {
    /// Reads a file as rustc does, or gives nothing if rustc will refuse it too.
    pub(crate) fn read(file: &Path) -> Option<Self> {
        let text = std::fs::read_to_string(file).ok()?.replace("\r\n", "\n");
        let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
        let code = match text.strip_prefix("#!") {
            Some(rest) if !rest.trim_start().starts_with('[') => {
                rest.split_once('\n').unwrap_or_default().1
            }
            _ => text,
        };
        syn::parse_str(code).ok()
    }
}

impl Parse for Contents {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let inner_attributes = input.call(Attribute::parse_inner)?;
        let mut items = Vec::new();
        while !input.is_empty() {
            items.push(input.parse()?);
        }
        Ok(Self {
            inner_attributes,
            items,
        })
    }
}

impl Parse for Item {
    /// Stops after a `;` or a block. A constant with a block in its value so falls into pieces,
    /// none of which is of any interest.
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let mut tokens = TokenStream::new();
        let mut has_ended = false;
        while !has_ended && !input.is_empty() {
            let token: TokenTree = input.parse()?;
            has_ended = match &token {
                TokenTree::Punct(punct) => punct.as_char() == ';',
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    !(input.peek(Token![;]) || input.peek(Token![>]) || input.peek(Token![,]))
                }
                _ => false,
            };
            tokens.extend([token]);
        }
        Ok(Self { attributes, tokens })
    }
}

impl Item {
    /// Whether a glob outside the item's module imports it.
    pub(crate) fn is_public(&self) -> bool {
        matches!(self.tokens.clone().into_iter().next(), Some(TokenTree::Ident(word)) if word == "pub")
    }

    pub(crate) fn kind(&self) -> Kind {
        let kind = |input: ParseStream| {
            input.parse::<Visibility>()?;
            if input.peek(Token![use]) {
                input.parse().map(Kind::Use)
            } else if input.peek(Token![extern]) {
                input.parse().map(Kind::ExternCrate)
            } else if input.peek(Token![mod]) {
                module(input)
            } else {
                include(input)
            }
        };
        kind.parse2(self.tokens.clone()).unwrap_or(Kind::Other)
    }
}

fn module(input: ParseStream) -> syn::Result<Kind> {
    input.parse::<Token![mod]>()?;
    let name = input.parse()?;
    if !input.peek(token::Brace) {
        input.parse::<Token![;]>()?;
        return Ok(Kind::Module { name, body: None });
    }
    let body;
    syn::braced!(body in input);
    Ok(Kind::Module {
        name,
        body: Some(body.parse()?),
    })
}

fn include(input: ParseStream) -> syn::Result<Kind> {
    let call: Macro = input.parse()?;
    input.parse::<Option<Token![;]>>()?;
    if !call.path.is_ident("include") {
        return Ok(Kind::Other);
    }
    Ok(Kind::Include(call.parse_body::<LitStr>()?.value()))
}
