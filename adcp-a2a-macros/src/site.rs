//! What an expansion depends on besides its tokens.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Path;

/// Where an attribute is used.
pub(crate) struct Site {
    pub(crate) is_feature_on: fn(&str) -> bool,
    pub(crate) runtime_name: String,
    /// The text of the attribute's file, which a doctest or an editor may not have.
    pub(crate) source: Box<dyn Fn() -> Option<String>>,
    /// The attribute's line and column, counted from 1.
    pub(crate) position: Box<dyn Fn() -> (usize, usize)>,
}

impl Site {
    /// Brings the runtime's hidden module into scope as `__adcp`.
    pub(crate) fn import_runtime(&self, given: Option<&Path>) -> TokenStream {
        let name = format_ident!("{}", self.runtime_name);
        let runtime = given.map_or_else(|| quote!(::#name), |path| quote!(#path));
        quote!(use #runtime::__private as __adcp;)
    }

    /// Whether the attribute is known to be inside no braces: in no function, `impl` or macro.
    ///
    /// Tokens don't tell. The answer changes how a mistake is reported, never what compiles.
    pub(crate) fn is_top_level(&self) -> bool {
        let Some(source) = (self.source)() else {
            return false;
        };
        let (line, column) = (self.position)();
        let mut lines = source.split_inclusive('\n');
        let mut before: String = lines.by_ref().take(line.saturating_sub(1)).collect();
        let mut rest = lines.flat_map(str::chars);
        before.extend(rest.by_ref().take(column.saturating_sub(1)));
        // Text is a token stream only if it closes all that it opens.
        rest.next() == Some('#') && before.parse::<TokenStream>().is_ok()
    }
}

#[cfg(test)]
impl Site {
    pub(crate) fn in_source(source: &'static str, line: usize, column: usize) -> Self {
        Self {
            is_feature_on: |feature| feature == "media-buy",
            runtime_name: "adcp_a2a_runtime".to_owned(),
            source: Box::new(move || Some(source.to_owned())),
            position: Box::new(move || (line, column)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Site;

    #[test]
    fn only_unclosed_braces_nest() {
        assert!(Site::in_source("fn a() { \"{\"; }\r\n// {\r\n#[x]", 3, 1).is_top_level());
        assert!(!Site::in_source("fn main() {\n#[x]\n}", 2, 1).is_top_level());
        assert!(!Site::in_source("mod é { #[x] }", 1, 9).is_top_level());
    }

    #[test]
    fn a_file_that_has_changed_proves_nothing() {
        assert!(!Site::in_source("fn a() {}\n", 7, 1).is_top_level());
    }
}
