//! The A2A 1.0 types that adcp-a2a's server and client share, and the checks of the AdCP profile.
//!
//! This crate is internal: depend on `adcp-a2a-runtime`. Reading follows ProtoJSON and is lenient
//! (snake_case keys, enum numbers, quoted integers, `null` for unset, unknown keys); writing is
//! canonical. A missing required member reads as empty, as in protobuf, and [`profile`] reports it.

#![allow(missing_docs, reason = "fields mirror A2A's a2a.proto one to one")]

mod backoff;
mod card;
mod data;
pub mod envelope;
mod error;
pub mod extract;
mod json;
pub mod jsonrpc;
mod lenient;
mod message;
mod method;
mod params;
pub mod profile;
pub mod rest;
pub mod sse;
mod task;
mod write;

pub use backoff::Backoff;
pub use card::{
    AgentCapabilities, AgentCard, AgentExtension, AgentInterface, AgentProvider, AgentSkill,
};
pub use data::Data;
pub use error::{A2aError, ErrorKind};
pub use json::{
    AmbiguousMember, Shape, check_members, has_reserved_key, parse_json, restore_integers,
};
pub use message::{Content, Message, Part, Role};
pub use method::Method;
pub use params::{
    AuthenticationInfo, ListPushConfigsRequest, ListPushConfigsResponse, ListTasksRequest,
    ListTasksResponse, PushConfig, PushConfigRequest, SendConfiguration, SendMessageRequest,
    TaskRequest,
};
pub use task::{
    Artifact, ArtifactUpdate, StatusUpdate, StreamResponse, Task, TaskState, TaskStatus,
};
pub use write::WriteJson;

/// Identifies the AdCP A2A Profile Extension v3.
pub const PROFILE_URI: &str = "https://adcontextprotocol.org/extensions/adcp/v3";
/// The A2A version that the profile is defined on.
pub const A2A_VERSION: &str = "1.0";
pub const VERSION_HEADER: &str = "a2a-version";
pub const EXTENSIONS_HEADER: &str = "a2a-extensions";
pub const CARD_PATH: &str = "/.well-known/agent-card.json";
/// The media type of the HTTP+JSON binding and of pushes.
pub const A2A_JSON: &str = "application/a2a+json";
pub const JSONRPC_BINDING: &str = "JSONRPC";
pub const HTTP_JSON_BINDING: &str = "HTTP+JSON";

/// Marks a request that a test hands straight to an agent's router. It is one of the request's
/// extensions, which no caller on a network can set.
#[derive(Clone, Copy, Debug)]
pub struct InProcess;

/// An open JSON object, such as `metadata`.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// Whether `version` is `major_minor`, with or without a patch number, which A2A ignores.
pub fn is_version(version: &str, major_minor: &str) -> bool {
    match version.strip_prefix(major_minor) {
        Some("") => true,
        Some(rest) => rest
            .strip_prefix('.')
            .is_some_and(|patch| !patch.is_empty() && patch.bytes().all(|b| b.is_ascii_digit())),
        None => false,
    }
}

/// Whether one value of the `A2A-Extensions` header names the profile.
pub fn lists_profile(extensions: &str) -> bool {
    extensions.split(',').any(|uri| uri.trim() == PROFILE_URI)
}
