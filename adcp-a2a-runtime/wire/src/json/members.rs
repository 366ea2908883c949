//! Refuses JSON that two parsers would read differently.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::tokens::{Token, tokens};

/// serde_json takes the string under this key for more JSON, and parses it with a fresh depth limit.
/// That changes the data, and lets nesting overflow the stack.
const RESERVED_KEY: &str = "$serde_json::private::RawValue";
/// serde_json refuses to go deeper, so what lies below needn't be looked at.
const DEEPEST: usize = 256;
/// A name is the sender's text, and may be of any length.
const SHOWN_CHARACTERS: usize = 200;

/// A member whose value depends on who reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AmbiguousMember {
    /// Some parsers take the first of two equal names, and others the last.
    Repeated { pointer: String, line: usize },
    /// The key that serde_json reserves.
    Reserved,
}

impl fmt::Display for AmbiguousMember {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repeated { pointer, line } => {
                let pointer = pointer.escape_debug();
                write!(f, "the member {pointer} is given twice, at line {line}")
            }
            Self::Reserved => write!(f, "the key {RESERVED_KEY} is reserved"),
        }
    }
}

impl std::error::Error for AmbiguousMember {}

/// An object or array that is being read.
struct Open {
    /// Where an object's keys begin in the list of all open objects' keys.
    first_key: usize,
    items: usize,
}

/// Checks that no object of `json` repeats a name or has the reserved one, however they are escaped.
pub fn check_members(json: &[u8]) -> Result<(), AmbiguousMember> {
    let (mut open, mut keys) = (Vec::<Open>::with_capacity(8), Vec::with_capacity(32));
    let mut too_deep = 0_usize;
    for token in tokens(json) {
        let opens = matches!(token, Token::OpenObject | Token::OpenArray);
        match token {
            Token::Key(key) if is_reserved(key) => return Err(AmbiguousMember::Reserved),
            Token::Close if too_deep > 0 => too_deep -= 1,
            _ if too_deep > 0 || (opens && open.len() == DEEPEST) => too_deep += usize::from(opens),
            Token::Key(key) => keys.push(Key {
                name: name(key),
                offset: key.as_ptr().addr() - json.as_ptr().addr(),
            }),
            Token::Close => {
                let Some(closed) = open.pop() else { break };
                let (outer, own) = keys.split_at_mut(closed.first_key);
                if let Some(key) = repeated(own) {
                    let before = json[..key.offset].iter();
                    return Err(AmbiguousMember::Repeated {
                        pointer: pointer(&open, outer, key),
                        line: before.filter(|byte| **byte == b'\n').count() + 1,
                    });
                }
                keys.truncate(closed.first_key);
            }
            _ => {
                if let Some(parent) = open.last_mut() {
                    parent.items += 1;
                }
                if opens {
                    let first_key = keys.len();
                    open.push(Open {
                        first_key,
                        items: 0,
                    });
                }
            }
        }
    }
    Ok(())
}

/// Whether any object has the key that serde_json reserves, however it is escaped.
pub fn has_reserved_key(json: &[u8]) -> bool {
    tokens(json).any(|token| matches!(token, Token::Key(key) if is_reserved(key)))
}

fn is_reserved(key: &[u8]) -> bool {
    matches!(key[1], b'$' | b'\\') && *name(key) == *RESERVED_KEY.as_bytes()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    name: Cow<'a, [u8]>,
    offset: usize,
}

fn name(key: &[u8]) -> Cow<'_, [u8]> {
    let unescaped = key
        .contains(&b'\\')
        .then(|| serde_json::from_slice::<String>(key).ok());
    match unescaped.flatten() {
        Some(name) => Cow::Owned(name.into_bytes()),
        None => Cow::Borrowed(&key[1..key.len() - 1]),
    }
}

/// The later of two keys with one name.
fn repeated<'k, 'a>(keys: &'k mut [Key<'a>]) -> Option<&'k Key<'a>> {
    keys.sort_unstable();
    let pair = keys.windows(2).find(|pair| pair[0].name == pair[1].name)?;
    Some(&pair[1])
}

/// The JSON pointer of `key`, whose object lies in the containers of `open`. The end is what is kept of a long one.
fn pointer(open: &[Open], outer_keys: &[Key<'_>], key: &Key<'_>) -> String {
    let segment = |key: &Key<'_>| {
        let name = String::from_utf8_lossy(&key.name);
        let shown: String = name.chars().take(SHOWN_CHARACTERS).collect();
        shown.replace('~', "~0").replace('/', "~1")
    };
    let ends = open.iter().skip(1).map(|inner| inner.first_key);
    let mut pointer = String::new();
    for (container, end) in open.iter().zip(ends.chain([outer_keys.len()])) {
        let _ = match outer_keys[container.first_key..end].last() {
            Some(key) => write!(pointer, "/{}", segment(key)),
            None => write!(pointer, "/{}", container.items.saturating_sub(1)),
        };
    }
    let _ = write!(pointer, "/{}", segment(key));
    let excess = pointer.len().saturating_sub(4 * SHOWN_CHARACTERS);
    pointer.split_off(pointer.ceil_char_boundary(excess))
}
