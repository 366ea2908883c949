//! Skills outside AdCP, typed by the user's own types.

use adcp_types::validation::Schema;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Client, ClientError};

/// Past this, a double no longer holds every integer.
const LARGEST_EXACT_INTEGER: f64 = (1_u64 << 53) as f64;

impl Client {
    /// Calls a custom skill, and validates both payloads against the schemas of their types. A call
    /// that may have run is retried only if its request has an `idempotency_key`.
    pub async fn call_custom<Response, Request>(
        &self,
        skill: &str,
        request: &Request,
    ) -> Result<Response, ClientError>
    where
        Request: Serialize + JsonSchema,
        Response: DeserializeOwned + JsonSchema,
    {
        let task = || skill.to_owned();
        let input = serde_json::to_value(request).map_err(|error| {
            ClientError::Usage(format!(
                "the {skill} request can't be written as JSON: {error}"
            ))
        })?;
        schema_of::<Request>(SchemaSettings::draft07().for_serialize())?
            .validate(&input)
            .map_err(|issues| ClientError::InvalidRequest {
                task: task(),
                issues,
            })?;

        let mut response = self.call_json(skill, input).await?.completed()?;
        if let Err(issues) = schema_of::<Response>(SchemaSettings::draft07())?.validate(&response) {
            let response = Box::new(response);
            return Err(ClientError::InvalidResponse {
                task: task(),
                issues,
                response,
            });
        }
        restore_integers(&mut response);
        Response::deserialize(response).map_err(|error| {
            ClientError::Protocol(format!(
                "its {skill} response does not fit the type: {error}"
            ))
        })
    }
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> Result<Schema, ClientError> {
    let schema = settings.into_generator().into_root_schema_for::<T>();
    Schema::compile(schema.into()).map_err(|error| {
        ClientError::Usage(format!(
            "the schema of {} is unusable: {error}",
            T::schema_name()
        ))
    })
}

/// Agents built on protobuf send 10 as `10.0`, which serde's integers refuse.
fn restore_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(members) => members.values_mut().for_each(restore_integers),
        Value::Number(number) if number.is_f64() => {
            let is_integer =
                |float: &f64| float.fract() == 0.0 && float.abs() <= LARGEST_EXACT_INTEGER;
            if let Some(float) = number.as_f64().filter(is_integer) {
                *number = (float as i64).into();
            }
        }
        _ => {}
    }
}
