//! A reader for the RFC 8941 dictionaries in `Signature-Input`, `Signature` and `Content-Digest`.
//!
//! A general parser won't do: AdCP refuses the repeated keys that RFC 8941 merges, and its webhooks
//! put base64url between the colons, where RFC 8941 allows only base64.

/// Far above any real signature header, and small enough for the searches for repeats.
const MAX_FIELD_BYTES: usize = 8192;

#[derive(Debug, PartialEq)]
pub(super) enum Item<'a> {
    Integer(i64),
    String(String),
    /// The text between colons, not yet decoded.
    Binary(&'a str),
    List(Vec<Member<'a>>),
    /// A token, a decimal or a boolean.
    Other,
}

#[derive(Debug, PartialEq)]
pub(super) struct Member<'a> {
    pub(super) item: Item<'a>,
    pub(super) parameters: Vec<(&'a str, Item<'a>)>,
    /// The item and its parameters, as they were written.
    pub(super) text: &'a str,
}

/// Reads a dictionary, in order. Returns `None` if it is malformed or repeats a key.
pub(super) fn parse_dictionary(field: &str) -> Option<Vec<(&str, Member<'_>)>> {
    if field.len() > MAX_FIELD_BYTES || !field.is_ascii() {
        return None;
    }
    let mut reader = Reader { rest: field };
    let mut members = Vec::new();
    loop {
        reader.skip_blanks();
        let key = reader.key()?;
        reader.eat('=').then_some(())?;
        push_new(&mut members, key, reader.member(Reader::list_or_item)?)?;
        reader.skip_blanks();
        if reader.rest.is_empty() {
            return Some(members);
        }
        reader.eat(',').then_some(())?;
    }
}

/// The value that a dictionary or a parameter list has for `key`.
pub(super) fn find<'e, T>(entries: &'e [(&str, T)], key: &str) -> Option<&'e T> {
    entries
        .iter()
        .find(|(name, _)| *name == key)
        .map(|(_, value)| value)
}

fn push_new<'a, T>(entries: &mut Vec<(&'a str, T)>, key: &'a str, value: T) -> Option<()> {
    find(entries, key)
        .is_none()
        .then(|| entries.push((key, value)))
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, expected: char) -> bool {
        self.rest
            .strip_prefix(expected)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) -> bool {
        !self.take_while(|c| c == ' ' || c == '\t').is_empty()
    }

    fn key(&mut self) -> Option<&'a str> {
        let key = self.take_while(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-' | '.' | '*'));
        key.starts_with(|c| matches!(c, 'a'..='z' | '*'))
            .then_some(key)
    }

    fn member(&mut self, read: fn(&mut Self) -> Option<Item<'a>>) -> Option<Member<'a>> {
        let start = self.rest;
        let item = read(self)?;
        let mut parameters = Vec::new();
        while self.eat(';') {
            self.skip_blanks();
            let key = self.key()?;
            let value = if self.eat('=') {
                self.item()?
            } else {
                Item::Other
            };
            push_new(&mut parameters, key, value)?;
        }
        let text = &start[..start.len() - self.rest.len()];
        Some(Member {
            item,
            parameters,
            text,
        })
    }

    fn list_or_item(&mut self) -> Option<Item<'a>> {
        if !self.eat('(') {
            return self.item();
        }
        let mut members = Vec::new();
        loop {
            let is_separated = self.skip_blanks() || members.is_empty();
            if self.eat(')') {
                return Some(Item::List(members));
            }
            is_separated.then_some(())?;
            members.push(self.member(Self::item)?);
        }
    }

    fn item(&mut self) -> Option<Item<'a>> {
        if self.eat('"') {
            self.string()
        } else if self.eat(':') {
            let text = self.take_while(|c| c.is_ascii_alphanumeric() || "+/=-_".contains(c));
            self.eat(':').then_some(Item::Binary(text))
        } else if self.eat('?') {
            (self.eat('0') || self.eat('1')).then_some(Item::Other)
        } else if self
            .rest
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '*')
        {
            self.take_while(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~:/".contains(c));
            Some(Item::Other)
        } else {
            self.number()
        }
    }

    fn number(&mut self) -> Option<Item<'a>> {
        let sign = if self.eat('-') { -1 } else { 1 };
        let digits = self.take_while(|c| c.is_ascii_digit());
        // Fifteen digits at most, so that sums of these numbers can't overflow.
        let whole: i64 = digits.parse().ok().filter(|_| digits.len() <= 15)?;
        if self.eat('.') {
            let fraction = self.take_while(|c| c.is_ascii_digit());
            return (1..=3).contains(&fraction.len()).then_some(Item::Other);
        }
        Some(Item::Integer(sign * whole))
    }

    fn string(&mut self) -> Option<Item<'a>> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| matches!(c, ' '..='~') && c != '"' && c != '\\'));
            if self.eat('"') {
                return Some(Item::String(text));
            }
            self.eat('\\').then_some(())?;
            text.push(['"', '\\'].into_iter().find(|&escaped| self.eat(escaped))?);
        }
    }
}
