//! Walks the structure of JSON text without building anything.

pub(super) enum Token<'a> {
    OpenObject,
    OpenArray,
    Close,
    /// A member's name, with its quotes and escapes.
    Key(&'a [u8]),
    /// A string, by the length of its text between the quotes.
    Text(usize),
    /// A number, `true`, `false` or `null`.
    Scalar,
}

/// The tokens of `json`. Text that isn't JSON gives some tokens too, and is left to the parser.
pub(super) fn tokens(json: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let mut rest = json;
    std::iter::from_fn(move || {
        while let [b',' | b':' | b' ' | b'\t' | b'\n' | b'\r', after @ ..] = rest {
            rest = after;
        }
        let (token, length) = match rest.first()? {
            b'{' => (Token::OpenObject, 1),
            b'[' => (Token::OpenArray, 1),
            b'}' | b']' => (Token::Close, 1),
            b'"' => {
                let (string, after) = rest.split_at(string_length(rest)?);
                match after.trim_ascii_start().first() {
                    Some(b':') => (Token::Key(string), string.len()),
                    _ => (Token::Text(string.len() - 2), string.len()),
                }
            }
            _ => {
                let ends = |byte: &u8| matches!(byte, b',' | b'{' | b'}' | b'[' | b']' | b'"');
                let length = rest.iter().position(ends).unwrap_or(rest.len());
                (Token::Scalar, length)
            }
        };
        rest = &rest[length..];
        Some(token)
    })
}

/// The length of the string that `json` begins with, both quotes included.
fn string_length(json: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += memchr::memchr2(b'"', b'\\', json.get(end..)?)?;
        if json[end] == b'"' {
            return Some(end + 1);
        }
        end += 2;
    }
}
