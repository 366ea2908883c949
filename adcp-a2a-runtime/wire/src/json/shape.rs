//! Measures JSON text before anything is built from it.

use serde_json::Value;

use super::tokens::{Token, tokens};

/// serde_json refuses to go this deep, so nothing below it is ever built.
const DEEPEST: usize = 128;
/// A map allocates nodes of this size, each for up to eleven members.
const MAP_NODE: usize = 640;
/// What the allocator adds to a small allocation, at most.
const OVERHEAD: usize = 32;

/// How large a piece of JSON is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The greatest depth.
    pub nesting: usize,
    pub objects: usize,
    /// The values of any kind.
    pub values: usize,
    /// The memory that it takes as a `serde_json::Value`, erring on the high side.
    pub tree_bytes: usize,
}

#[derive(Clone, Copy, Default)]
struct Container {
    is_object: bool,
    length: u32,
}

impl Container {
    fn bytes(self) -> usize {
        match (self.is_object, self.length as usize) {
            (_, 0) => 0,
            (true, ..=11) => MAP_NODE,
            // A node that overflows is split in two, which leaves both about half full.
            (true, members) => (members / 5 + 2) * MAP_NODE,
            (false, items) => items.next_power_of_two().max(4) * size_of::<Value>() + OVERHEAD,
        }
    }
}

impl Shape {
    /// Measures `json` in one pass, with no allocation. It need not be well formed.
    pub fn of(json: &[u8]) -> Self {
        let mut shape = Self::default();
        let mut open = [Container::default(); DEEPEST];
        let mut depth = 0_usize;
        for token in tokens(json) {
            if !matches!(token, Token::Key(_) | Token::Close) {
                shape.values += 1;
                if let Some(parent) = open.get_mut(depth.wrapping_sub(1)) {
                    parent.length = parent.length.saturating_add(1);
                }
            }
            match token {
                Token::OpenObject | Token::OpenArray => {
                    let is_object = matches!(token, Token::OpenObject);
                    if let Some(container) = open.get_mut(depth) {
                        *container = Container {
                            is_object,
                            length: 0,
                        };
                    }
                    depth += 1;
                    shape.objects += usize::from(is_object);
                    shape.nesting = shape.nesting.max(depth);
                }
                Token::Close if depth > 0 => {
                    depth -= 1;
                    shape.tree_bytes += open.get(depth).map_or(0, |closed| closed.bytes());
                }
                Token::Key(key) => shape.tree_bytes += key.len() + OVERHEAD,
                Token::Text(length @ 1..) => shape.tree_bytes += length + OVERHEAD,
                _ => {}
            }
        }
        // A parser builds as much of a text that is cut short as it has read.
        let unclosed = open.iter().take(depth).map(|container| container.bytes());
        shape.tree_bytes += unclosed.sum::<usize>();
        shape
    }
}
