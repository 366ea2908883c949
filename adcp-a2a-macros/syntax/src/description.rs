//! A card's description, from a doc comment.

use syn::{Attribute, Expr, ExprLit, Lit};

/// The doc comment's text without its margin, if there is any.
///
/// Text that a macro supplies, as in `#[doc = include_str!(..)]`, is left out: neither an
/// attribute nor a build script can expand it.
pub(crate) fn from_docs(attributes: &[Attribute]) -> Option<String> {
    let comments: Vec<String> = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| literal(&attribute.meta.require_name_value().ok()?.value))
        .collect();
    let lines: Vec<&str> = comments.iter().flat_map(|text| lines(text)).collect();
    let margin = lines
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min()?;
    let lines: Vec<&str> = lines
        .iter()
        .map(|line| line.get(margin..).unwrap_or_default())
        .collect();
    Some(lines.join("\n").trim().to_owned())
}

fn literal(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Group(group) => literal(&group.expr),
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

/// The lines of one comment, without the stars that decorate a block comment.
fn lines(comment: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = comment.split('\n').map(str::trim_end).collect();
    let is_decorated = |line: &&str| line.is_empty() || line.trim_start().starts_with('*');
    if lines.iter().skip(1).all(is_decorated) {
        for line in lines.iter_mut().skip(1) {
            *line = line.trim_start().strip_prefix('*').unwrap_or_default();
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use syn::Attribute;
    use syn::parse::Parser;

    fn describe(source: &str) -> Option<String> {
        super::from_docs(&Attribute::parse_outer.parse_str(source).unwrap())
    }

    #[test]
    fn lines_and_their_indentation_are_kept() {
        let text = describe("/// Finds \"it\".\n///\n/// - one\n///   more\n");
        assert_eq!(text.unwrap(), "Finds \"it\".\n\n- one\n  more");
    }

    #[test]
    fn a_block_comment_loses_its_stars() {
        assert_eq!(
            describe("/**\n * One.\n * Two.\n */").unwrap(),
            "One.\nTwo."
        );
    }

    #[test]
    fn blank_and_computed_comments_describe_nothing() {
        assert_eq!(describe("///  \n///\n#[doc(hidden)]"), None);
        assert_eq!(describe("#[doc = include_str!(\"a.md\")]"), None);
    }
}
