//! Skills outside AdCP, typed by the user's own types.

use adcp_a2a_wire::restore_integers;
use adcp_types::validation::Schema;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Serialize, de::DeserializeOwned};

use crate::client::Client;
use crate::error::ClientError;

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
