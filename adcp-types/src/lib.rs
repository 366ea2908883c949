//! Rust types for every AdCP task, generated at build time from AdCP's JSON schemas.
//!
//! A type holds whatever its schema accepts, and writes back what it read. What a type can't say
//! (bounds, patterns, conditionals) is checked by [`validation`].
//!
//! ```
//! use adcp_types::{GetTaskStatusRequest, Payload};
//!
//! let request = GetTaskStatusRequest::new("task-7").with_include_result(true);
//! assert_eq!(request.to_json().to_string(), r#"{"include_result":true,"task_id":"task-7"}"#);
//! ```
//!
//! # Features
//!
//! The tasks that every agent may serve, such as `get_adcp_capabilities`, are always compiled.
//!
//! | feature | adds |
//! | --- | --- |
//! | `account`, `brand`, `collection`, `compliance`, `content-standards`, `creative`, `governance`, `media-buy`, `property`, `signals`, `sponsored-intelligence` | that protocol's tasks |
//! | `full` | all of those protocols |
//! | `adcp-3-0`, `adcp-3-1` | that release's schemas, for validation |
//! | `documents` | the module `documents`: `adagents.json`, `brand.json` and the webhooks' bodies |
//! | `json-schema` | schemars' `JsonSchema` for every generated type |
//! | `strict` | a warning at each `new` whose result is never valid alone |

#[macro_use]
mod codec;
#[doc(hidden)]
#[path = "literal.rs"]
pub mod __literal;
mod capabilities;
mod error;
#[cfg(feature = "json-schema")]
mod json_schema;
mod nullable;
mod parse_error;
mod payload;
mod task;
mod time;
mod validate;

#[allow(
    clippy::all,
    deprecated,
    non_camel_case_types,
    unreachable_patterns,
    unused_imports,
    rustdoc::bare_urls,
    rustdoc::broken_intra_doc_links,
    rustdoc::invalid_html_tags
)]
mod generated {
    use crate::codec::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/mod.rs"));
}

pub use adcp_schemas::{Idempotency, Release, TaskInfo};
pub use error::AdcpError;
pub use generated::*;
pub use nullable::Nullable;
pub use parse_error::ParseError;
pub use payload::{Payload, round_trip};
pub use task::{CanAskForInput, CanSubmit, Progress, ReportsProgress, Request, Task};
pub use time::{Date, Timestamp};

/// The types of AdCP 3.2, by the name of their release.
///
/// They are those of the crate's root, which stays AdCP 3.2. A later release gets a module beside this one.
pub mod v3_2 {
    pub use crate::generated::*;
    pub use crate::{Date, Nullable, Timestamp};
}

/// Checks JSON against a release's schemas, with issues that name the member at fault.
///
/// ```
/// use adcp_types::Release;
/// use adcp_types::validation::{Kind, Schema};
///
/// let schema = Schema::of(Release::LATEST, "get_products", Kind::Request).unwrap();
/// let issues = schema.validate(&serde_json::json!({"buying_mode": 7})).unwrap_err();
/// assert_eq!(issues[0].pointer(), "/buying_mode");
/// ```
pub mod validation {
    #[doc(hidden)]
    pub use adcp_types_validate::{Document, Insert, SchemaError, Written, place_of};
    pub use adcp_types_validate::{Issue, Issues, Kind, Schema};

    pub use crate::validate::Validate;
}
