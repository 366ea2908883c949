//! `#[cfg]` and `#[cfg_attr]`, evaluated for the crate being built and not for the build script.

use std::collections::BTreeMap;
use std::env;

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, LitStr, Meta, Token, token};

/// The values of each configuration option that is set, by its name in capitals, as cargo has it.
pub(crate) struct Configuration(pub(crate) BTreeMap<String, String>);

impl Configuration {
    pub(crate) fn from_environment() -> Self {
        let options = env::vars_os().filter_map(|(name, values)| {
            let name = name.to_str()?.strip_prefix("CARGO_CFG_")?.to_owned();
            Some((name, values.into_string().ok()?))
        });
        Self(options.collect())
    }

    pub(crate) fn has(&self, name: &str, value: Option<&str>) -> bool {
        self.0
            .get(&name.to_uppercase())
            .is_some_and(|values| match value {
                Some(value) => values.split(',').any(|set| set == value),
                None => values.is_empty(),
            })
    }

    /// Whether all the predicates hold. One that is malformed doesn't, and rustc will say why.
    pub(crate) fn holds(&self, predicates: &[TokenStream]) -> bool {
        let parser = |input: ParseStream| self.predicates(input);
        predicates
            .iter()
            .all(|tokens| parser.parse2(tokens.clone()).is_ok_and(|all| all == [true]))
    }

    /// The attributes as a macro gets them, or nothing if their item is not compiled.
    pub(crate) fn apply(&self, attributes: Vec<Attribute>) -> Option<Vec<Attribute>> {
        let mut applied = Vec::new();
        for attribute in attributes {
            if attribute.path().is_ident("cfg") {
                self.holds(&[attribute.parse_args().ok()?]).then_some(())?;
            } else if attribute.path().is_ident("cfg_attr") {
                let metas = attribute
                    .parse_args_with(|input: ParseStream| self.cfg_attr(input))
                    .ok()?;
                let expanded = metas.into_iter().map(|meta| Attribute {
                    meta,
                    ..attribute.clone()
                });
                applied.extend(self.apply(expanded.collect())?);
            } else {
                applied.push(attribute);
            }
        }
        Some(applied)
    }

    fn cfg_attr(&self, input: ParseStream) -> syn::Result<Vec<Meta>> {
        let holds = self.predicate(input)?;
        input.parse::<Token![,]>()?;
        let metas = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
        Ok(metas.into_iter().filter(|_| holds).collect())
    }

    fn predicates(&self, input: ParseStream) -> syn::Result<Vec<bool>> {
        let mut results = Vec::new();
        while !input.is_empty() {
            results.push(self.predicate(input)?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(results)
    }

    fn predicate(&self, input: ParseStream) -> syn::Result<bool> {
        let name = Ident::parse_any(input)?.unraw().to_string();
        if input.parse::<Option<Token![=]>>()?.is_some() {
            return Ok(self.has(&name, Some(&input.parse::<LitStr>()?.value())));
        }
        if !input.peek(token::Paren) {
            return Ok(name == "true" || self.has(&name, None));
        }
        let operands;
        syn::parenthesized!(operands in input);
        let operands = self.predicates(&operands)?;
        match name.as_str() {
            "all" => Ok(!operands.contains(&false)),
            "any" => Ok(operands.contains(&true)),
            "not" => Ok(operands == [false]),
            _ => Err(input.error("unknown predicate")),
        }
    }
}
