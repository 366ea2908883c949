//! `#[adcp_skill(custom)]`: a task outside AdCP, described by the user's own types.

use adcp_a2a_card::CustomInfo;
use adcp_a2a_wire::envelope::{IDEMPOTENCY_KEY, REQUEST, VERSION_PINS};
use adcp_types::AdcpError;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::own_type;
use super::own_type::Direction;
use super::signature::{Decoder, Encoder, SkillError};
use crate::engine::Call;
use crate::ledger::Answer;
use crate::model::Body;

/// The request type of a custom skill.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a custom skill's request",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "put `#[derive(serde::Deserialize, schemars::JsonSchema)]` on the type"
)]
pub trait CustomRequest: Sized {
    /// The type's schema, widened by the envelope.
    fn schema<const MUTATING: bool>() -> Value;

    /// Decodes input that has passed that schema.
    fn decode(call: &Call) -> Result<Self, AdcpError>;
}

#[diagnostic::do_not_recommend]
impl<R: DeserializeOwned + JsonSchema + 'static> CustomRequest for R {
    fn schema<const MUTATING: bool>() -> Value {
        with_envelope(own_type::schema_json::<R>(Direction::Read), MUTATING)
    }

    fn decode(call: &Call) -> Result<Self, AdcpError> {
        let own = own_type::schema::<R>(Direction::Read)?;
        // The type may deny unknown members, or collect them in a map of its own.
        let members = call.input.as_object().into_iter().flatten();
        let members = members.filter(|(name, _)| !is_envelope(name) || own.declares(name));
        let input = members
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        own_type::decode(input).map_err(|issue| AdcpError::invalid(&issue.into()))
    }
}

/// The `Ok` type of a custom skill.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a custom skill's response",
    label = "needs `Serialize` and `JsonSchema`",
    note = "return a struct of your own with `#[derive(serde::Serialize, schemars::JsonSchema)]`; \
            a custom skill cannot answer Submitted or ask for input"
)]
pub trait CustomResponse {
    /// The type's schema.
    fn schema() -> Value;

    /// The response's JSON.
    fn encode(&self) -> Result<Value, AdcpError>;
}

#[diagnostic::do_not_recommend]
impl<R: Serialize + JsonSchema> CustomResponse for R {
    fn schema() -> Value {
        own_type::schema_json::<R>(Direction::Written)
    }

    fn encode(&self) -> Result<Value, AdcpError> {
        own_type::encode(self)
    }
}

/// The return type of a custom skill.
#[diagnostic::on_unimplemented(
    message = "a skill returns a `Result`, not `{Self}`",
    label = "write `Result<{Self}, AdcpError>`"
)]
pub trait CustomResult {
    /// The response's schema.
    fn schema() -> Value;

    /// Erases the type.
    fn encode(self) -> Result<Answer, AdcpError>;
}

impl<R: CustomResponse, E: SkillError> CustomResult for Result<R, E> {
    fn schema() -> Value {
        R::schema()
    }

    fn encode(self) -> Result<Answer, AdcpError> {
        // The handler has run, so a failure here must not pass for its own refusal, after which a
        // retry would run it again. `null` fails as an invalid response, whose outcome is unknown.
        let response = self.map_err(E::into_error)?.encode().unwrap_or_else(|error| {
            tracing::error!(cause = ?error.cause(), "a custom skill's response cannot be encoded");
            Value::Null
        });
        Ok(Answer::Done(Body::Json(response)))
    }
}

/// Checks that `R` can be a custom skill's request.
pub const fn custom_decoder<R: CustomRequest, const MUTATING: bool>() -> Decoder<R> {
    Decoder {
        decode: R::decode,
        schema: Some(R::schema::<MUTATING>),
    }
}

/// Checks that `R` can be a custom skill's return type.
pub const fn custom_encoder<R: CustomResult>() -> Encoder<R> {
    Encoder {
        encode: R::encode,
        schema: Some(R::schema),
        may_defer: false,
    }
}

/// What the table holds of a custom skill.
pub const fn custom_info<Request, Response>(
    mutating: bool,
    request: &Decoder<Request>,
    response: &Encoder<Response>,
) -> Option<CustomInfo> {
    match (request.schema, response.schema) {
        (Some(request_schema), Some(response_schema)) => Some(CustomInfo {
            mutating,
            request_schema,
            response_schema,
        }),
        _ => None,
    }
}

fn is_envelope(member: &str) -> bool {
    REQUEST
        .iter()
        .chain(&VERSION_PINS)
        .any(|(name, _)| *name == member)
}

fn with_envelope(schema: Value, mutating: bool) -> Value {
    let Value::Object(mut root) = schema else {
        return schema;
    };
    // A type that holds itself refers to the root, and must not inherit the envelope.
    let mut own = root.clone();
    own.retain(|keyword, _| keyword != "definitions" && keyword != "$schema");
    let mut is_recursive = false;
    root.values_mut()
        .chain(own.values_mut())
        .for_each(|part| is_recursive |= redirect_root(part));
    admit_envelope(&mut root);

    let mut schema = Value::Object(root);
    if is_recursive {
        schema["definitions"]["_request"] = own.into();
    }
    if mutating {
        schema["properties"][IDEMPOTENCY_KEY] = json!({
            "type": "string",
            "pattern": "^[A-Za-z0-9_.:-]{16,255}$",
        });
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        required.retain(|member| member != IDEMPOTENCY_KEY);
        required.push(IDEMPOTENCY_KEY.into());
        schema["required"] = required.into();
    }
    schema
}

/// Declares the envelope's members on an object, and on each arm of it if it is an enum.
fn admit_envelope(object: &mut Map<String, Value>) {
    for combinator in ["oneOf", "anyOf", "allOf"] {
        let arms = object.get_mut(combinator).and_then(Value::as_array_mut);
        arms.into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
            .for_each(admit_envelope);
    }
    if let Value::Object(properties) = object.entry("properties").or_insert_with(|| json!({})) {
        for (name, kind) in REQUEST.iter().chain(&VERSION_PINS) {
            properties
                .entry(*name)
                .or_insert_with(|| json!({"type": kind}));
        }
    }
}

/// Points every reference to the root at its copy, and tells whether there was one.
fn redirect_root(schema: &mut Value) -> bool {
    let mut found = false;
    match schema {
        Value::Object(members) => {
            if let Some(reference) = members.get_mut("$ref").filter(|target| *target == "#") {
                *reference = "#/definitions/_request".into();
                found = true;
            }
            members
                .values_mut()
                .for_each(|part| found |= redirect_root(part));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|part| found |= redirect_root(part)),
        _ => {}
    }
    found
}
