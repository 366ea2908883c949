//! The one spelling of a URL that signer and verifier agree on.

use std::ops::Range;

use url::{Host, Url};

/// A URL in AdCP's canonical form: lower-case scheme and host, punycode, normal percent-escapes, no
/// userinfo, default port, dot segments or fragment, and the query as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CanonicalUrl {
    text: String,
    authority: Range<usize>,
}

impl CanonicalUrl {
    /// Returns `None` for anything but a well-formed `http` or `https` URL.
    pub fn parse(input: &str) -> Option<Self> {
        let input = input.split_once('#').map_or(input, |(before, _)| before);
        // The `url` crate would escape parts of the query, so it never sees it.
        let (location, query) = input.split_at(input.find('?').unwrap_or(input.len()));
        let (scheme, rest) = location.split_once("://")?;
        // Browsers forgive these, and so does the `url` crate; other parsers read them differently.
        let is_ambiguous = rest.starts_with('/')
            || location.contains('\\')
            || input.contains(|c: char| c.is_control() || c == ' ');
        let scheme = scheme.to_ascii_lowercase();
        if is_ambiguous || !matches!(scheme.as_str(), "http" | "https") {
            return None;
        }
        let url = Url::parse(location).ok()?;

        let mut text = format!("{scheme}://");
        let start = text.len();
        match url.host()? {
            Host::Domain(name) => {
                let name = name.strip_suffix('.').unwrap_or(name);
                if name.split('.').any(str::is_empty) {
                    return None;
                }
                text.push_str(name);
            }
            address => text.push_str(&address.to_string()),
        }
        if let Some(port) = url.port() {
            text.push_str(&format!(":{port}"));
        }
        let authority = start..text.len();
        push_path(&mut text, url.path())?;
        text.push_str(query);
        Some(Self { text, authority })
    }

    /// The whole URL: a signature's `@target-uri`.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `host[:port]`: a signature's `@authority`.
    pub fn authority(&self) -> &str {
        &self.text[self.authority.clone()]
    }

    /// `scheme://host[:port]`.
    pub fn origin(&self) -> &str {
        &self.text[..self.authority.end]
    }
}

/// Appends a path with unreserved characters unescaped and other escapes in upper case.
fn push_path(text: &mut String, path: &str) -> Option<()> {
    let mut pieces = path.split('%');
    text.push_str(pieces.next()?);
    for piece in pieces {
        let (hex, rest) = piece.split_at_checked(2)?;
        if !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        match u8::from_str_radix(hex, 16).ok()? {
            byte if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                text.push(byte.into())
            }
            byte => text.push_str(&format!("%{byte:02X}")),
        }
        text.push_str(rest);
    }
    Some(())
}
