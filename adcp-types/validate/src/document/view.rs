use std::fmt;

use serde_json::Value;

use super::{Data, Entry, Key};

static NULL: Entry<'static> = Entry {
    key: "",
    hash: 0,
    span: 1,
    data: Data::Null,
};

/// A value inside a [`Document`](super::Document).
#[derive(Clone, Copy)]
pub struct Json<'d> {
    entry: &'d Entry<'d>,
    contents: &'d [Entry<'d>],
}

impl<'d> Json<'d> {
    /// `entries` holds exactly one value.
    #[inline]
    pub(super) fn new(entries: &'d [Entry<'d>]) -> Self {
        let (entry, contents) = entries.split_first().unwrap_or((&NULL, &[]));
        Self { entry, contents }
    }

    /// The value, without what it contains.
    #[inline]
    pub fn data(self) -> Data<'d> {
        self.entry.data
    }

    /// The value's name in the object that holds it.
    #[inline]
    pub fn key(self) -> Key<'d> {
        Key {
            name: self.entry.key,
            hash: self.entry.hash,
        }
    }

    /// An array's items or an object's members.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Json<'d>> + Clone {
        Children(self.contents)
    }

    /// An object's member.
    #[inline]
    pub fn member(self, key: Key<'_>) -> Option<Json<'d>> {
        match self.entry.data {
            Data::Object { keys } if keys & key.bit() != 0 => {
                self.children().find(|member| member.key() == key)
            }
            _ => None,
        }
    }

    /// The text of a string.
    #[inline]
    pub fn as_str(self) -> Option<&'d str> {
        match self.entry.data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    /// Whether this is an object.
    #[inline]
    pub fn is_object(self) -> bool {
        matches!(self.entry.data, Data::Object { .. })
    }

    /// Whether this is `null`.
    pub fn is_null(self) -> bool {
        matches!(self.entry.data, Data::Null)
    }

    #[inline]
    pub(crate) fn is_unknown(self) -> bool {
        matches!(self.entry.data, Data::Unknown { .. })
    }

    /// Whether no part of the value is unknown.
    pub(crate) fn is_known(self) -> bool {
        let is_unknown = |entry: &Entry| matches!(entry.data, Data::Unknown { .. });
        !self.is_unknown() && !self.contents.iter().any(is_unknown)
    }

    /// Copies the value.
    pub fn to_value(self) -> Value {
        match self.data() {
            Data::Null | Data::Unknown { .. } => Value::Null,
            Data::Bool(value) => value.into(),
            Data::Number(number) => number.to_json(),
            Data::String(text) => text.into(),
            Data::Written(written) => written.to_value(),
            Data::Array => self.children().map(Self::to_value).collect(),
            Data::Object { .. } => self
                .children()
                .map(|member| (member.key().name, member.to_value()))
                .collect(),
        }
    }

    /// Runs `inspect` on this member's name as a value of its own.
    pub(crate) fn with_name<T>(self, inspect: impl FnOnce(Json<'_>) -> T) -> T {
        let data = Data::String(self.entry.key);
        inspect(Json::new(&[Entry { data, ..NULL }]))
    }
}

#[derive(Clone)]
struct Children<'d>(&'d [Entry<'d>]);

impl<'d> Iterator for Children<'d> {
    type Item = Json<'d>;

    #[inline]
    fn next(&mut self) -> Option<Json<'d>> {
        let (entry, rest) = self.0.split_first()?;
        let (contents, rest) = rest.split_at_checked(entry.span as usize - 1)?;
        self.0 = rest;
        Some(Json { entry, contents })
    }
}

/// Hides the value of every member whose name marks it as a credential, at any depth.
impl fmt::Debug for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.data() {
            Data::Null => f.write_str("null"),
            Data::Unknown { .. } => f.write_str("_"),
            Data::Bool(value) => value.fmt(f),
            Data::Number(number) => write!(f, "{number}"),
            Data::String(text) => text.fmt(f),
            Data::Written(written) => written.fmt(f),
            Data::Array => f.debug_list().entries(self.children()).finish(),
            Data::Object { .. } => {
                let mut map = f.debug_map();
                for member in self.children() {
                    let name = member.key().name;
                    map.key(&format_args!("{}", name.escape_debug()));
                    if is_credential(name) {
                        map.value(&format_args!("<redacted>"));
                    } else {
                        map.value(&member);
                    }
                }
                map.finish()
            }
        }
    }
}

fn is_credential(name: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "accesskey",
        "apikey",
        "bearer",
        "credential",
        "credentials",
        "governancecontext",
        "jwk",
        "jwt",
        "password",
        "privatekey",
        "secret",
        "secretkey",
        "token",
    ];
    let letters = name.replace(['_', '-'], "").to_ascii_lowercase();
    matches!(letters.as_str(), "authorization" | "bank" | "cookie")
        || ENDINGS.iter().any(|ending| letters.ends_with(ending))
}
