//! From a schema's JSON to a [`Node`].

mod keywords;
mod source;

use std::fmt;

pub(crate) use source::{Reference, Source};

/// Why a schema can't be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError(String);

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the schema can't be used: {}", self.0)
    }
}

impl std::error::Error for SchemaError {}
