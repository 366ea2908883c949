//! The user's own types on the wire: their schemas, by schemars, and their JSON, by serde.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use adcp_types::AdcpError;
use adcp_types::validation::{Issue, Schema};
use schemars::generate::{Contract, SchemaSettings};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

/// Which way a value goes. A type's schema may differ between the two, as with `#[serde(default)]`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Read,
    Written,
}

/// The JSON Schema of `T`, in the draft that AdCP's own schemas use.
pub(super) fn schema_json<T: JsonSchema>(direction: Direction) -> Value {
    generator(direction).into_root_schema_for::<T>().to_value()
}

fn generator(direction: Direction) -> SchemaGenerator {
    let mut settings = SchemaSettings::draft07();
    settings.contract = match direction {
        Direction::Read => Contract::Deserialize,
        Direction::Written => Contract::Serialize,
    };
    settings.into_generator()
}

/// The validator of `T`, compiled on first use.
pub(super) fn schema<T: JsonSchema + 'static>(direction: Direction) -> Result<Schema, AdcpError> {
    cached_schema(
        (TypeId::of::<T>(), direction),
        type_name::<T>(),
        schema_json::<T>,
    )
}

fn cached_schema(
    key: (TypeId, Direction),
    name: &str,
    json: fn(Direction) -> Value,
) -> Result<Schema, AdcpError> {
    static SCHEMAS: RwLock<BTreeMap<(TypeId, Direction), Schema>> = RwLock::new(BTreeMap::new());

    if let Some(schema) = SCHEMAS
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&key)
    {
        return Ok(schema.clone());
    }
    let schema = Schema::compile(json(key.1)).map_err(|error| {
        AdcpError::internal(format!("the schema of `{name}` is unusable: {error}"))
    })?;
    let mut schemas = SCHEMAS.write().unwrap_or_else(PoisonError::into_inner);
    Ok(schemas.entry(key).or_insert(schema).clone())
}

/// Decodes a value that has passed `T`'s schema. A schema can't say all that a type demands, such
/// as that a number fits in 32 bits, so this can still refuse it.
pub(super) fn decode<T: DeserializeOwned>(mut value: Value) -> Result<T, Issue> {
    adcp_a2a_wire::restore_integers(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| refusal(&error))
}

/// Encodes a value. Failing is the agent's fault, so the cause goes to the log alone.
pub(super) fn encode<T: Serialize>(value: &T) -> Result<Value, AdcpError> {
    serde_json::to_value(value).map_err(|error| {
        AdcpError::internal(format!(
            "a `{}` cannot be written as JSON: {error}",
            type_name::<T>()
        ))
    })
}

fn refusal(error: &serde_path_to_error::Error<serde_json::Error>) -> Issue {
    // What serde says before this quotes the value, which may be a secret.
    let message = match error.inner().to_string().rsplit_once(", expected ") {
        Some((_, expected)) => format!("must be {expected}"),
        None => "is not a value that this member can hold".to_owned(),
    };
    let segments = error.path().iter().rev();
    segments.fold(
        Issue::new("type", message),
        |issue, segment| match segment {
            Segment::Seq { index } => issue.inside(&index.to_string()),
            Segment::Map { key } | Segment::Enum { variant: key } => issue.inside(key),
            Segment::Unknown => issue,
        },
    )
}
