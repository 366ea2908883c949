//! What the expansions name. It changes with them, and is no part of the API.

#![allow(missing_docs, missing_debug_implementations)]

use std::marker::PhantomData;

pub use std::boxed::Box;
pub use std::collections::BTreeMap;
pub use std::convert::identity as named;
pub use std::option::Option::{self, None, Some};
pub use std::primitive::{bool, f64, i64, u64};
pub use std::string::String;
pub use std::vec::Vec;

pub use adcp_a2a_macros::{include_literal, literal};
pub use adcp_types::__literal::{blank, fresh_key};
pub use adcp_types::*;
use serde::de::DeserializeOwned;
pub use serde_json::Value;

pub type Map = serde_json::Map<String, Value>;

#[inline]
pub fn string(text: &str) -> String {
    text.to_owned()
}

/// An identifier, or a value that an open enum doesn't list.
#[inline]
pub fn text<T: From<String>>(text: &str) -> T {
    string(text).into()
}

#[inline]
pub fn vec<T, const N: usize>(items: [T; N]) -> Vec<T> {
    items.into()
}

#[inline]
pub fn json(value: impl Into<Value>) -> Value {
    value.into()
}

/// The macro has parsed the text already, so the blank is never used.
pub fn timestamp(text: &str) -> Timestamp {
    text.parse().unwrap_or_else(|_| blank())
}

/// The macro has parsed the text already, so the blank is never used.
pub fn date(text: &str) -> Date {
    text.parse().unwrap_or_else(|_| blank())
}

/// Makes anything but an `Option` after `member?:` an ordinary mismatch of types.
#[inline]
pub fn optional<T>(value: Option<T>) -> Option<T> {
    value
}

#[inline]
pub fn box_some<T>(value: Option<T>) -> Option<Box<T>> {
    value.map(Box::new)
}

#[inline]
pub fn nullable<T>(value: Option<T>) -> Nullable<T> {
    value.map_or(Nullable::Null, Nullable::Value)
}

/// Decodes a file, after adding each `(pointer, key, value)` that the macro filled in.
pub fn included<T: DeserializeOwned>(text: &str, filled: Vec<(&str, &str, Value)>) -> T {
    let json = with_members(text, filled).and_then(serde_json::from_value);
    json.expect("the file was checked when it was compiled in")
}

fn with_members(text: &str, members: Vec<(&str, &str, Value)>) -> serde_json::Result<Value> {
    let mut json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    for (pointer, key, value) in members {
        if let Some(object) = json.pointer_mut(pointer) {
            object[key] = value;
        }
    }
    Ok(json)
}

/// An expression of type `S`, given for a member of type `T`.
///
/// rustc tries the inherent methods first. They make an expression whose type is still open,
/// such as `5` or `text.parse()?`, a `T`. Only another type reaches those of [`Convert`].
pub struct Given<T, S>(S, PhantomData<T>);

#[inline]
pub fn given<T, S>(value: S) -> Given<T, S> {
    Given(value, PhantomData)
}

#[inline]
pub fn list<T, S>(items: S) -> Given<T, S> {
    given(items)
}

impl<T> Given<T, T> {
    #[inline]
    pub fn convert(self) -> T {
        self.0
    }

    #[inline]
    pub fn or_null(self) -> Option<T> {
        Some(self.0)
    }
}

impl<T> Given<T, Vec<T>> {
    #[inline]
    pub fn collect(self) -> Vec<T> {
        self.0
    }
}

pub trait Convert<T>: Sized {
    /// With the bounds on this, rustc underlines the whole expression.
    type Source;

    fn value(self) -> Self::Source;

    #[inline]
    fn convert<How>(self) -> T
    where
        Self::Source: IntoMember<T, How>,
    {
        self.value().into_member()
    }

    #[inline]
    fn or_null<How>(self) -> Option<T>
    where
        Self::Source: IntoNullable<T, How>,
    {
        self.value().into_nullable()
    }

    #[inline]
    fn collect<How>(self) -> Vec<T>
    where
        Self::Source: IntoIterator<Item: IntoMember<T, How>>,
    {
        let items = self.value().into_iter();
        items.map(IntoMember::into_member).collect()
    }
}

impl<T, S> Convert<T> for Given<T, S> {
    type Source = S;

    #[inline]
    fn value(self) -> S {
        self.0
    }
}

/// `How` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "mismatched types: expected `{T}`, found `{Self}`",
    label = "this doesn't convert into `{T}`",
    note = "an `Option` goes after `member?:`, and a reference may need `.clone()`"
)]
pub trait IntoMember<T, How> {
    fn into_member(self) -> T;
}

pub enum Converted {}

pub enum Unwrapped {}

#[diagnostic::do_not_recommend]
impl<T, S: Into<T>> IntoMember<T, Converted> for S {
    #[inline]
    fn into_member(self) -> T {
        self.into()
    }
}

/// An optional struct is boxed in its owner, and is often passed on from a request.
#[diagnostic::do_not_recommend]
impl<T> IntoMember<T, Unwrapped> for Box<T> {
    #[inline]
    fn into_member(self) -> T {
        *self
    }
}

#[diagnostic::on_unimplemented(
    message = "mismatched types: expected `{T}` or `Option<{T}>`, found `{Self}`",
    label = "this doesn't convert into `{T}`"
)]
pub trait IntoNullable<T, How> {
    fn into_nullable(self) -> Option<T>;
}

#[diagnostic::do_not_recommend]
impl<T, How, S: IntoMember<T, How>> IntoNullable<T, (How,)> for S {
    #[inline]
    fn into_nullable(self) -> Option<T> {
        Some(self.into_member())
    }
}

#[diagnostic::do_not_recommend]
impl<T> IntoNullable<T, Unwrapped> for Option<T> {
    #[inline]
    fn into_nullable(self) -> Option<T> {
        self
    }
}
