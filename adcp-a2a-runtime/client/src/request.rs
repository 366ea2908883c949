//! Completes a request, checks it, and decides whether it may be sent twice.

use adcp_types::validation::{Issues, Kind, Schema};
use adcp_types::{Idempotency, Release, TaskInfo};
use serde_json::{Value, json};

use crate::ClientError;
use crate::client::Connection;
use crate::negotiate::{Terms, release_named};

pub(crate) const MAJOR_VERSION: u32 = 3;
const PIN: &str = "adcp_version";
const MAJOR_PIN: &str = "adcp_major_version";
pub(crate) const POLL: &str = "get_task_status";

/// A task, or a custom skill, under one release.
#[derive(Clone, Debug)]
pub(crate) struct Contract {
    pub(crate) task: String,
    pub(crate) release: Release,
}

impl Contract {
    /// Nothing for a custom skill.
    pub(crate) fn info(&self) -> Option<&'static TaskInfo> {
        Release::LATEST.task(&self.task)
    }

    /// The schema in this release, or, for a task that it lacks, in the next one that has the task.
    pub(crate) fn schema(&self, kind: Kind) -> Option<Schema> {
        let mut releases = Release::ALL
            .iter()
            .filter(|release| **release >= self.release);
        let release = releases.find(|release| release.task(&self.task).is_some())?;
        Schema::of(*release, &self.task, kind)
    }
}

/// A request that is ready to send, as often as need be.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) contract: Contract,
    pub(crate) input: Value,
    /// Sending it twice does what sending it once does.
    pub(crate) repeatable: bool,
}

pub(crate) fn prepare(
    connection: &Connection,
    task: &str,
    mut input: Value,
) -> Result<Prepared, ClientError> {
    if !input.is_object() {
        return Err(ClientError::Usage(format!(
            "the {task} request must be a JSON object"
        )));
    }
    let terms = &connection.terms;
    let own_release = input[PIN].as_str().and_then(release_named);
    let contract = Contract {
        task: task.to_owned(),
        release: own_release.unwrap_or(terms.release),
    };
    let info = contract.info();
    if info.is_some_and(|info| needs_key(info, &input)) && input.get("idempotency_key").is_none() {
        input["idempotency_key"] = json!(uuid::Uuid::new_v4().to_string());
    }
    if let Some(schema) = contract.schema(Kind::Request) {
        stamp_version(&mut input, &schema, terms);
        validate(&mut input, &schema).map_err(|issues| ClientError::InvalidRequest {
            task: task.to_owned(),
            issues,
        })?;
    }

    let idempotency = info.map(|info| info.idempotency);
    let is_protected = terms.replay_ttl.is_some()
        && input["idempotency_key"].is_string()
        && idempotency != Some(Idempotency::None);
    if idempotency == Some(Idempotency::Required)
        && !is_protected
        && !connection.allow_unprotected_writes
    {
        return Err(ClientError::NoIdempotency(task.to_owned()));
    }
    let repeatable = is_protected || info.is_some_and(|info| is_read(info, &input));
    Ok(Prepared {
        contract,
        input,
        repeatable,
    })
}

fn takes(schema: &Schema, member: &str) -> bool {
    schema.declares(member) || !schema.is_closed()
}

/// Names the negotiated release, unless the request names one itself.
fn stamp_version(input: &mut Value, schema: &Schema, terms: &Terms) {
    if input.get(PIN).is_some() || input.get(MAJOR_PIN).is_some() {
        return;
    }
    // The closed schemas of 3.0 are older than the pin. An agent that lists its releases knows it
    // all the same, and would serve its latest without it.
    if takes(schema, PIN) || terms.capabilities["adcp"]["supported_versions"].is_array() {
        input[PIN] = json!(terms.version);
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

/// The manifest marks all of `get_products` as mutating, though only finalising a proposal is.
fn is_read(info: &TaskInfo, input: &Value) -> bool {
    let mut refinements = input["refine"].as_array().into_iter().flatten();
    !info.mutating
        || (info.name == "get_products" && !refinements.any(|it| it["action"] == "finalize"))
}
