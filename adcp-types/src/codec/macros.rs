//! The impls that are the same for every generated type of a kind.
//!
//! Each is compiled hundreds of times. They avoid `?`, closures and the derive of `Eq`, which each
//! cost the compiler another function or several.

macro_rules! serde {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize(deserializer)
            }
        }
    };
}

/// `$schema` is the type's `json_schema::Source`.
#[cfg(feature = "json-schema")]
macro_rules! schemars {
    ($name:ident, $schema:expr) => {
        impl schemars::JsonSchema for $name {
            #[inline]
            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::borrow::Cow::Borrowed(stringify!($name))
            }

            #[inline]
            fn schema_id() -> std::borrow::Cow<'static, str> {
                std::borrow::Cow::Borrowed(concat!("adcp_types::", stringify!($name)))
            }

            #[inline]
            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $schema.to_schema(generator)
            }
        }
    };
}

#[cfg(not(feature = "json-schema"))]
macro_rules! schemars {
    ($name:ident, $schema:expr) => {};
}

macro_rules! payload {
    ($name:ident, $schemas:tt) => {
        serde!($name);
        schemars!($name, crate::json_schema::Source::Locations(Self::SCHEMAS));

        impl Described for $name {
            const SCHEMAS: &'static [&'static str] = &$schemas;
        }

        impl Payload for $name {
            #[inline]
            fn from_json(json: &Value) -> Result<Self, Issue> {
                crate::payload::from_json(json)
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                equal(self, other)
            }
        }
    };
}

macro_rules! record {
    ($name:ident, $schemas:tt) => {
        payload!($name, $schemas);

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                debug(stringify!($name), self, f)
            }
        }
    };
}

macro_rules! entries {
    ($name:ident, $entry:ty) => {
        impl $name {
            /// Adds a member to `entries`.
            #[must_use]
            pub fn with_entry(mut self, name: impl Into<String>, value: impl Into<$entry>) -> Self {
                self.entries.insert(name.into(), value.into());
                self
            }
        }
    };
}

macro_rules! union {
    ($name:ident, $schemas:tt) => {
        payload!($name, $schemas);

        impl Blank for $name {
            fn blank() -> Self {
                Self::blank_arm(0)
            }
        }

        impl Encode for $name {
            fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
                self.arm().1.encode(key, out);
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let (variant, content) = self.arm();
                debug(variant, content, f)
            }
        }
    };
}

/// For a type with `as_str`.
macro_rules! text {
    ($name:ident) => {
        displayed!($name);

        impl Encode for $name {
            fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
                out.push(key, Data::String(self.as_str()));
            }
        }
    };
}

macro_rules! displayed {
    ($name:ident) => {
        serde!($name);

        impl std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

macro_rules! closed_enum {
    ($name:ident { $($variant:ident = $text:literal),* }) => {
        displayed!($name);
        schemars!($name, crate::json_schema::Source::Values(Self::NAMES));

        impl Eq for $name {}

        impl $name {
            /// Every value that this release lists.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];
            const NAMES: &'static [&'static str] = &[$($text),*];

            /// The value as the wire spells it.
            #[inline]
            pub const fn as_str(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl std::str::FromStr for $name {
            type Err = ParseError;

            #[inline]
            fn from_str(text: &str) -> Result<Self, ParseError> {
                match position(Self::NAMES, text) {
                    Ok(index) => Ok(Self::ALL[index]),
                    Err(cause) => Err(cause),
                }
            }
        }

        impl Blank for $name {
            fn blank() -> Self {
                Self::ALL[0]
            }
        }

        impl Encode for $name {
            fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
                encode_position(Self::NAMES, *self as usize, key, out);
            }
        }

        impl Decode for $name {
            fn decode(&mut self, json: Json<'_>) -> Decoded {
                match decode_position(Self::NAMES, json) {
                    Ok(index) => *self = Self::ALL[index],
                    Err(issue) => return Err(issue),
                }
                Ok(())
            }
        }
    };
}

/// `$positions` has the place in `$other` of each of the status's values.
#[allow(unused_macros, reason = "whether it is used depends on the features")]
macro_rules! status_into {
    ($status:ident, $other:ident, $positions:tt) => {
        impl From<$status> for $other {
            #[inline]
            fn from(status: $status) -> Self {
                Self::ALL[$positions[status as usize]]
            }
        }
    };
}

/// For a type with `as_str` and `From<&str>`, which any string is a value of.
macro_rules! any_text {
    ($name:ident) => {
        text!($name);
        schemars!($name, crate::json_schema::Source::Text);

        impl Eq for $name {}

        impl std::str::FromStr for $name {
            type Err = std::convert::Infallible;

            #[inline]
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Ok(text.into())
            }
        }

        impl Blank for $name {
            fn blank() -> Self {
                "".into()
            }
        }

        impl Decode for $name {
            fn decode(&mut self, json: Json<'_>) -> Decoded {
                match string(json) {
                    Ok(text) => *self = text.into(),
                    Err(issue) => return Err(issue),
                }
                Ok(())
            }
        }
    };
}

macro_rules! open_enum {
    ($name:ident { $($variant:ident = $text:literal),* }) => {
        any_text!($name);

        impl $name {
            /// Every value that this release lists.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The value as the wire spells it.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Other(text) => text,
                }
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                let listed = Self::ALL.iter().find(|listed| listed.as_str() == text);
                listed.cloned().unwrap_or_else(|| Self::Other(text.to_owned()))
            }
        }

        impl From<String> for $name {
            #[inline]
            fn from(text: String) -> Self {
                text.as_str().into()
            }
        }

        /// By spelling, so that `Other` equals the variant that a later release lists for it.
        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.as_str() == other.as_str()
            }
        }

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
                self.as_str().hash(hasher);
            }
        }
    };
}

macro_rules! identifier {
    ($name:ident) => {
        any_text!($name);
        identifier!(@from $name: &str, String, &String);
        identifier!(@equal $name: str, &str, String);

        impl $name {
            /// The identifier's text.
            #[inline]
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&$name> for $name {
            #[inline]
            fn from(identifier: &$name) -> Self {
                identifier.clone()
            }
        }

        impl From<$name> for String {
            #[inline]
            fn from(identifier: $name) -> Self {
                identifier.0
            }
        }

        impl AsRef<str> for $name {
            #[inline]
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            #[inline]
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.0, f)
            }
        }
    };
    (@from $name:ident: $($text:ty),*) => {$(
        impl From<$text> for $name {
            #[inline]
            fn from(text: $text) -> Self {
                Self(text.into())
            }
        }
    )*};
    (@equal $name:ident: $($text:ty),*) => {$(
        impl PartialEq<$text> for $name {
            #[inline]
            fn eq(&self, text: &$text) -> bool {
                self.0 == *text
            }
        }
    )*};
}
