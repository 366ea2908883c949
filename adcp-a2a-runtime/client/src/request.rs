//! Completes a request, checks it, and decides whether it may be sent twice.

use adcp_types::validation::{Issues, Kind, Schema};
use adcp_types::{Idempotency, Release, TaskInfo};
use serde_json::{Value, json};

use crate::contract::{Contract, release_named};
use crate::error::ClientError;
use crate::older;
use crate::terms::{MAJOR_VERSION, Stamp, Terms};

pub(crate) const PIN: &str = "adcp_version";
pub(crate) const MAJOR_PIN: &str = "adcp_major_version";
pub(crate) const KEY: &str = "idempotency_key";

/// A request that is ready to send, as often as need be.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) contract: Contract,
    /// The agent's name for the task.
    pub(crate) skill: String,
    pub(crate) input: Value,
    /// Sending it twice does what sending it once does.
    pub(crate) repeatable: bool,
    /// The pointers of the members that the agent's release doesn't know.
    pub(crate) left_out: Vec<String>,
}

pub(crate) fn prepare(
    terms: &Terms,
    contract: Contract,
    mut input: Value,
) -> Result<Prepared, ClientError> {
    let task = contract.task.clone();
    if !input.is_object() {
        return Err(ClientError::Usage(format!(
            "the {task} request must be a JSON object"
        )));
    }
    let contract = match input[PIN].as_str().and_then(release_named) {
        Some(release) => Contract {
            release,
            is_guessed: false,
            ..contract
        },
        None => contract,
    };
    let info = contract.info();
    if info.is_some_and(|info| needs_key(info, &input)) && input.get(KEY).is_none() {
        input[KEY] = json!(uuid::Uuid::new_v4().to_string());
    }
    let invalid = |issues| ClientError::InvalidRequest {
        task: task.clone(),
        issues,
    };
    let is_read = info.is_some_and(|info| is_read(info, &input));
    let mut left_out = Vec::new();
    if terms.newest < Release::LATEST && contract.release <= terms.newest {
        left_out = older::remove_later_members(terms.newest, &task, &mut input, is_read)
            .map_err(|issue| invalid(issue.into()))?;
    }
    if let Some(schema) = contract.schema(Kind::Request) {
        stamp_version(&mut input, &schema, &terms.stamp);
        validate(&mut input, &schema).map_err(invalid)?;
    }

    let idempotency = info.map(|info| info.idempotency);
    let is_protected = terms.replay_ttl.is_some()
        && input[KEY].is_string()
        && idempotency != Some(Idempotency::None);
    if idempotency == Some(Idempotency::Required)
        && !is_protected
        && !terms.allow_unprotected_writes
    {
        return Err(ClientError::NoIdempotency(task));
    }
    Ok(Prepared {
        contract,
        skill: task,
        input,
        repeatable: is_protected || is_read,
        left_out,
    })
}

fn takes(schema: &Schema, member: &str) -> bool {
    schema.declares(member) || !schema.is_closed()
}

/// Names the negotiated release, unless the request names one itself.
fn stamp_version(input: &mut Value, schema: &Schema, stamp: &Stamp) {
    if input.get(PIN).is_some() || input.get(MAJOR_PIN).is_some() {
        return;
    }
    match stamp {
        Stamp::None => return,
        Stamp::Major if !schema.declares(MAJOR_PIN) => return,
        // The closed schemas of 3.0 are older than the pin. An agent that lists its releases knows
        // it all the same, and would serve its latest without it.
        Stamp::Listed(version) => input[PIN] = json!(version),
        Stamp::Release(version) if takes(schema, PIN) => input[PIN] = json!(version),
        Stamp::Major | Stamp::Release(_) => {}
    }
    if takes(schema, MAJOR_PIN) {
        input[MAJOR_PIN] = json!(MAJOR_VERSION);
    }
}

/// Validates a request, less a pin that is newer than the schema.
fn validate(input: &mut Value, schema: &Schema) -> Result<(), Issues> {
    let members = input.as_object_mut().filter(|_| !takes(schema, PIN));
    let pin = members.and_then(|members| members.remove(PIN));
    let verdict = schema.validate(input);
    if let Some(pin) = pin {
        input[PIN] = pin;
    }
    verdict
}

/// Whether a request should have an idempotency key.
pub fn needs_key(info: &TaskInfo, input: &Value) -> bool {
    match info.idempotency {
        Idempotency::Required => true,
        Idempotency::Optional => !is_read(info, input),
        Idempotency::None => false,
    }
}

/// Whether a request changes nothing. The manifest marks all of `get_products` as mutating, though
/// only finalising a proposal is.
pub fn is_read(info: &TaskInfo, input: &Value) -> bool {
    let mut refinements = input["refine"].as_array().into_iter().flatten();
    !info.mutating
        || (info.name == "get_products" && !refinements.any(|it| it["action"] == "finalize"))
}
