//! Turns generated types into documents and back.
//!
//! serde's derives would instantiate thousands of generic functions, again in every user's crate.
//! Here a type only lists its fields as trait objects, and one non-generic routine does the work.

#[macro_use]
mod macros;
mod containers;
mod layout;
mod scalars;
mod support;

use adcp_types_validate::{Document, Issue, Json, Key};

use crate::Payload;

pub(crate) type Decoded = Result<(), Issue>;

/// Public only to seal [`Payload`]; users can't name it.
#[allow(unreachable_pub)]
pub trait Encode {
    /// Adds the value under `key`, or nothing if it is absent.
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>);
}

pub(crate) trait Decode {
    /// Fills a blank value in place, which compiles to far less code than returning a new one.
    fn decode(&mut self, json: Json<'_>) -> Decoded;
}

/// A value to decode into, which allocates nothing and is never seen by users.
pub(crate) trait Blank {
    fn blank() -> Self;
}

pub(crate) trait Codec: Payload + Decode {}

impl<T: Payload + Decode> Codec for T {}

/// A union's variants.
pub(crate) trait Arms {
    fn blank_arm(index: usize) -> Self;
    /// The variant's name and content.
    fn arm(&self) -> (&'static str, &dyn Encode);
}

/// What generated code uses.
#[allow(unused_imports, reason = "what it uses depends on the features")]
pub(crate) mod prelude {
    pub(crate) use std::collections::BTreeMap;

    pub(crate) use adcp_types_validate::{Choice, Data, Document, Issue, Json, Key, Kind};
    pub(crate) use serde_json::Value;

    pub(crate) use super::layout::Layout;
    pub(crate) use super::layout::Presence::{Optional, OptionalOrNull, Required};
    pub(crate) use super::scalars::{Constant, string};
    pub(crate) use super::support::*;
    pub(crate) use super::{Arms, Blank, Codec, Decode, Decoded, Encode};
    pub(crate) use crate::task::sealed;
    pub(crate) use crate::validate::Described;
    pub(crate) use crate::{
        CanAskForInput, CanSubmit, Date, Nullable, ParseError, Payload, Progress, Release,
        ReportsProgress, Request, Task, TaskInfo, Timestamp,
    };

    pub(crate) type Map = serde_json::Map<String, Value>;
}
