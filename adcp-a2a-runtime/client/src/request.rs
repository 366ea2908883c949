//! Completes a request, checks it, and decides whether it may be sent twice.

use adcp_types::validation::{Kind, Schema};
use adcp_types::{Idempotency, Release, TaskInfo};
use serde_json::{Value, json};

use crate::ClientError;
use crate::client::Connection;
use crate::negotiate::release_named;

pub(crate) const MAJOR_VERSION: u32 = 3;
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
    let own_release = input["adcp_version"].as_str().and_then(release_named);
    let contract = Contract {
        task: task.to_owned(),
        release: own_release.unwrap_or(terms.release),
    };
    let info = contract.info();
    if info.is_some_and(|info| needs_key(info, &input)) && input.get("idempotency_key").is_none() {
        input["idempotency_key"] = json!(uuid::Uuid::new_v4().to_string());
    }
    if let Some(schema) = contract.schema(Kind::Request) {
        stamp_version(&mut input, &schema, &terms.version);
        schema
            .validate(&input)
            .map_err(|issues| ClientError::InvalidRequest {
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

/// Names the negotiated release, unless the request names one itself.
fn stamp_version(input: &mut Value, schema: &Schema, version: &str) {
    let members = [
        ("adcp_version", json!(version)),
        ("adcp_major_version", json!(MAJOR_VERSION)),
    ];
    if members
        .iter()
        .any(|(member, _)| input.get(member).is_some())
    {
        return;
    }
    for (member, value) in members {
        if schema.declares(member) || !schema.is_closed() {
            input[member] = value;
        }
    }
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
