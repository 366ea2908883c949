//! The comma-separated arguments of an attribute.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{LitStr, Path, Token};

use crate::Report;
use crate::suggest::nearest;

/// An argument that an attribute takes: its key, and an example that shows its form.
pub(crate) type Usage = (&'static str, &'static str);

/// The known arguments that were given, each with the tokens after its key.
pub(crate) struct Arguments<'a> {
    given: Vec<(Ident, TokenStream)>,
    known: &'static [Usage],
    report: &'a mut Report,
    mistakes_before: usize,
}

impl<'a> Arguments<'a> {
    /// Splits the arguments, and reports those that are unknown or repeated.
    pub(crate) fn split(
        tokens: TokenStream,
        known: &'static [Usage],
        report: &'a mut Report,
    ) -> Self {
        let mut arguments = Self {
            given: Vec::new(),
            known,
            mistakes_before: report.len(),
            report,
        };
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        for argument in tokens.split(is_comma).filter(|tokens| !tokens.is_empty()) {
            arguments.add(argument.iter().cloned().collect());
        }
        arguments
    }

    /// Whether every argument so far was understood. If not, what seems missing may be misspelt.
    pub(crate) fn are_understood(&self) -> bool {
        self.report.len() == self.mistakes_before
    }

    /// The key, if it was given.
    pub(crate) fn key(&self, key: &str) -> Option<Ident> {
        self.find(key).map(|(key, _)| key.clone())
    }

    /// Reads `key`.
    pub(crate) fn flag(&mut self, key: &str) -> Option<Ident> {
        self.value(key, |_| Ok(()))?;
        self.key(key)
    }

    /// Reads `key = "text"`.
    pub(crate) fn text(&mut self, key: &str) -> Option<LitStr> {
        let text = self.value(key, |input| {
            input.parse::<Token![=]>()?;
            input.parse()
        })?;
        self.check_not_blank(key, text)
    }

    /// Reads `key("text", ..)`.
    pub(crate) fn texts(&mut self, key: &str) -> Vec<String> {
        let texts = self.list::<LitStr>(key).unwrap_or_default().into_iter();
        texts
            .filter_map(|text| Some(self.check_not_blank(key, text)?.value()))
            .collect()
    }

    /// Reads `key = "https://.."`.
    pub(crate) fn url(&mut self, key: &str) -> Option<LitStr> {
        let url = self.text(key)?;
        let text = url.value();
        let rest = text
            .strip_prefix("https://")
            .or(text.strip_prefix("http://"));
        let has_host = rest.is_some_and(|rest| rest.starts_with(|c| !"/:?#".contains(c)));
        if has_host && !text.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Some(url);
        }
        let example = self.example(key);
        self.report.error(
            url,
            format!("`{key}` must be an absolute HTTP URL: write `{example}`"),
        );
        None
    }

    /// Reads `key = some::path`.
    pub(crate) fn path(&mut self, key: &str) -> Option<Path> {
        self.value(key, |input| {
            input.parse::<Token![=]>()?;
            // serde has taught people to quote it.
            if input.peek(LitStr) {
                input.parse::<LitStr>()?.parse_with(Path::parse_mod_style)
            } else {
                Path::parse_mod_style(input)
            }
        })
    }

    /// Reads `key(item, ..)`.
    pub(crate) fn list<T: Parse>(&mut self, key: &str) -> Option<Vec<T>> {
        self.value(key, |input| {
            let items;
            syn::parenthesized!(items in input);
            Ok(Punctuated::<T, Token![,]>::parse_terminated(&items)?
                .into_iter()
                .collect())
        })
    }

    /// Reads `key(argument, ..)`, whose arguments are those of `known`.
    pub(crate) fn nested(&mut self, key: &str, known: &'static [Usage]) -> Option<Arguments<'_>> {
        let tokens = self.value(key, |input| {
            let arguments;
            syn::parenthesized!(arguments in input);
            arguments.parse()
        })?;
        Some(Arguments::split(tokens, known, self.report))
    }

    /// Reports that the argument isn't in the form of its example.
    pub(crate) fn refuse(&mut self, key: &str) {
        if let Some((name, rest)) = self.find(key).cloned() {
            let example = self.example(key);
            let message = if example == key {
                format!("`{key}` takes no value: write it alone, or leave it out")
            } else {
                format!("`{key}` has the wrong form: write it like `{example}`")
            };
            self.report.error(quote::quote!(#name #rest), message);
        }
    }

    fn value<T>(
        &mut self,
        key: &str,
        parser: impl FnOnce(ParseStream) -> syn::Result<T>,
    ) -> Option<T> {
        let value = parser.parse2(self.find(key)?.1.clone()).ok();
        if value.is_none() {
            self.refuse(key);
        }
        value
    }

    fn add(&mut self, argument: TokenStream) {
        let keyed = |input: ParseStream| Ok((Ident::parse_any(input)?, input.parse()?));
        let Ok((key, rest)) = keyed.parse2(argument.clone()) else {
            let example = self.known.first().map_or("", |(_, example)| example);
            let message = format!("every argument starts with its name, as in `{example}`");
            return self.report.error(argument, message);
        };
        let name = key.to_string();
        if self.find(&name).is_some() {
            self.report
                .error(&key, format!("`{name}` is given twice: keep one"));
        } else if self.known.iter().any(|(known, _)| *known == name) {
            self.given.push((key, rest));
        } else {
            let keys = self.known.iter().map(|(key, _)| *key);
            let advice = match nearest(&name, keys.clone()) {
                Some((near, true)) => format!("did you mean `{near}`?"),
                _ => format!(
                    "the arguments are `{}`",
                    keys.collect::<Vec<_>>().join("`, `")
                ),
            };
            self.report
                .error(&key, format!("unknown argument `{name}`: {advice}"));
        }
    }

    fn check_not_blank(&mut self, key: &str, text: LitStr) -> Option<LitStr> {
        if !text.value().trim().is_empty() {
            return Some(text);
        }
        let example = self.example(key);
        self.report
            .error(text, format!("`{key}` cannot be blank: write `{example}`"));
        None
    }

    fn find(&self, key: &str) -> Option<&(Ident, TokenStream)> {
        self.given.iter().find(|(given, _)| given == key)
    }

    fn example(&self, key: &str) -> &'static str {
        let usage = self.known.iter().find(|(known, _)| *known == key);
        usage.map_or("", |(_, example)| example)
    }
}
