//! Text handling that works in `const` code, where `format!` and `==` on strings do not.

const CAPACITY: usize = 1024;

/// An error message, put together at compile time.
#[derive(Debug)]
pub(crate) struct Message {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl Message {
    pub(crate) const fn of(parts: &[&str]) -> Self {
        let empty = Self {
            bytes: [0; CAPACITY],
            length: 0,
        };
        empty.and(parts)
    }

    /// Appends the parts. One that doesn't fit is left out whole, so the text stays UTF-8.
    pub(crate) const fn and(mut self, mut parts: &[&str]) -> Self {
        while let [part, rest @ ..] = parts {
            let (_, free) = self.bytes.split_at_mut(self.length);
            if let Some((room, _)) = free.split_at_mut_checked(part.len()) {
                room.copy_from_slice(part.as_bytes());
                self.length += part.len();
            }
            parts = rest;
        }
        self
    }

    pub(crate) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}

pub(crate) const fn same(a: &str, b: &str) -> bool {
    a.len() == b.len() && starts_with(a.as_bytes(), b.as_bytes())
}

pub(crate) const fn starts_with(text: &[u8], start: &[u8]) -> bool {
    let mut index = 0;
    while index < start.len() && index < text.len() && text[index] == start[index] {
        index += 1;
    }
    index == start.len()
}
