//! `comply_test_controller`, through which AdCP's compliance runner sets up and steers a test.
//!
//! A [`TestController`] holds your hooks into your own data. The runtime does the rest, and serves
//! the skill only in [sandbox mode](crate::Server::sandbox).

mod answer;
#[cfg(feature = "compliance")]
mod controller;
mod directives;
#[cfg(feature = "compliance")]
mod fixtures;
#[cfg(feature = "compliance")]
mod status;

use std::sync::Arc;

use adcp_types::{AdcpError, ErrorCode};
pub(crate) use answer::explain;
#[cfg(feature = "compliance")]
pub use controller::TestController;
pub(crate) use directives::forced_answer;
#[cfg(feature = "compliance")]
pub use fixtures::Seed;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};
#[cfg(feature = "compliance")]
pub use status::{StatusChange, Transition};

use crate::call::Call;
use crate::error::quoted;
use crate::pipeline::{Answer, Body};
use crate::registry::{Handler, Skill};
use crate::service::Core;
use crate::skill::{SkillFuture, SkillInfo};

const INFO: SkillInfo = SkillInfo {
    id: "comply_test_controller",
    name: "Compliance test controller",
    description: "Seeds the caller's test data and forces its states, for AdCP's compliance runner.",
    tags: &["compliance"],
    ..SkillInfo::BLANK
};

/// Runs a scenario, and gives the members of its answer.
type Scenario =
    Box<dyn Fn(Arc<Call>) -> BoxFuture<'static, Result<Value, AdcpError>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Settings {
    /// The user's, by name. There are none unless the user has asked for the controller.
    scenarios: Option<Vec<(&'static str, Scenario)>>,
    directives: directives::Pending,
}

/// The controller as a built-in skill, if the user has asked for it.
pub(crate) fn skill(settings: &Settings) -> Option<Skill> {
    settings
        .scenarios
        .as_ref()
        .map(|_| Skill::new(&INFO, Handler::BuiltIn(handle)))
}

/// Adds to the answer of `get_adcp_capabilities`.
pub(crate) fn declare(core: &Core, capabilities: &mut Map<String, Value>) {
    if core
        .skills
        .get(INFO.id)
        .is_some_and(|skill| is_controller(skill))
    {
        capabilities.insert(
            "compliance_testing".into(),
            json!({"scenarios": scenario_names(core)}),
        );
    } else if !core.sandbox {
        capabilities.remove("compliance_testing");
    }
}

/// A skill of the user's with the same id is theirs to answer for.
pub(crate) fn is_controller(skill: &Skill) -> bool {
    matches!(skill.handler, Handler::BuiltIn(_)) && skill.id == INFO.id
}

fn scenario_names(core: &Core) -> Vec<&'static str> {
    let users = core
        .comply
        .scenarios
        .iter()
        .flatten()
        .map(|(name, _)| *name);
    let mut names: Vec<_> = users.chain(directives::scenario_names(core)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn handle(call: Arc<Call>) -> SkillFuture {
    Box::pin(async move {
        let core = call
            .core
            .as_ref()
            .ok_or_else(|| AdcpError::internal("the controller needs a server"))?;
        let name = call.input["scenario"].as_str().unwrap_or_default();
        let users = core
            .comply
            .scenarios
            .iter()
            .flatten()
            .rfind(|(known, _)| *known == name);
        let mut answer = match users {
            Some((_, scenario)) => scenario(Arc::clone(&call)).await?,
            None if name == "list_scenarios" => json!({"scenarios": scenario_names(core)}),
            None if directives::scenario_names(core).any(|known| known == name) => {
                directives::run(core, &call, name).await?
            }
            None => {
                let message = format!(
                    "there is no scenario {}; list_scenarios names them",
                    quoted(name)
                );
                return Err(
                    AdcpError::new(ErrorCode::UnsupportedFeature, message).with_field("scenario")
                );
            }
        };
        if let Value::Object(members) = &mut answer {
            members.entry("success").or_insert(true.into());
        }
        Ok(Answer::Done(Body::Json(answer)))
    })
}

/// A member of `params`, which is `null` when absent.
fn param<'a>(call: &'a Call, name: &str) -> &'a Value {
    &call.input["params"][name]
}

fn text_param(call: &Call, name: &str) -> Result<String, AdcpError> {
    let text = param(call, name).as_str().map(str::to_owned);
    text.ok_or_else(|| invalid_param(name, "is required"))
}

fn invalid_param(name: &str, why: impl std::fmt::Display) -> AdcpError {
    AdcpError::new(ErrorCode::InvalidRequest, format!("params.{name} {why}"))
        .with_field(format!("params.{name}"))
}
