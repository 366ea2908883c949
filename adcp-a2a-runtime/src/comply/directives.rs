//! The scenarios that need none of the user's data: a forced answer to the caller's next call of
//! a task, and the completion of the Submitted work that it leaves.

use std::collections::HashMap;
use std::sync::Mutex;

use adcp_types::{AdcpError, ErrorCode};
use serde_json::{Map, Value, json};

use super::answer::invalid_transition;
use super::{param, text_param};
use crate::call::Call;
use crate::durable::{self, Forced, Submission};
use crate::pipeline::{Answer, Body};
use crate::service::Core;
use crate::sync::lock;

const COMPLETION: &str = "force_task_completion";
/// Each scenario, and the task whose answer it forces.
const ARMS: [(&str, &str); 3] = [
    ("force_create_media_buy_arm", "create_media_buy"),
    ("force_get_products_arm", "get_products"),
    ("force_get_signals_arm", "get_signals"),
];

/// The parameters of each directive that waits for its call, by principal and task.
#[derive(Default)]
pub(super) struct Pending(Mutex<HashMap<(String, &'static str), Value>>);

/// Submitted work needs a database.
pub(super) fn scenario_names(core: &Core) -> impl Iterator<Item = &'static str> {
    let served = ARMS
        .iter()
        .filter(|(_, task)| core.skills.get(task).is_some());
    let names = served.map(|(scenario, _)| *scenario).chain([COMPLETION]);
    names.filter(|_| core.durable.store().is_some())
}

pub(super) async fn run(core: &Core, call: &Call, scenario: &str) -> Result<Value, AdcpError> {
    let Some((_, task)) = ARMS.iter().find(|(name, _)| *name == scenario) else {
        return complete(core, call).await;
    };
    let params = &call.input["params"];
    lock(&core.comply.directives.0).insert((call.principal().to_owned(), task), params.clone());
    Ok(json!({"forced": pick(params, &["arm", "task_id", "reason", "suggestions"])}))
}

async fn complete(core: &Core, call: &Call) -> Result<Value, AdcpError> {
    let (task_id, result) = (text_param(call, "task_id")?, param(call, "result").clone());
    let previous = match durable::force_completion(core, call.principal(), &task_id, result).await?
    {
        Forced::Completed { previous } => previous,
        Forced::AlreadyFinished {
            status,
            same_result: true,
        } => status,
        Forced::AlreadyFinished { status, .. } => {
            return Err(invalid_transition(&status, "completed with another result"));
        }
        Forced::NotFound => {
            return Err(AdcpError::new(
                ErrorCode::ReferenceNotFound,
                "there is no such task",
            ));
        }
    };
    Ok(json!({"previous_state": previous, "current_state": "completed"}))
}

/// The answer that the caller has forced for this call, in place of its handler's.
pub(crate) fn forced_answer(core: &Core, call: &Call) -> Option<Answer> {
    // A wholesale feed is always answered at once, so it leaves the directive for a later call.
    let is_wholesale = || {
        ["buying_mode", "discovery_mode"]
            .iter()
            .any(|mode| call.input[mode] == "wholesale")
    };
    if !core.sandbox || is_wholesale() {
        return None;
    }
    let params =
        lock(&core.comply.directives.0).remove(&(call.principal().to_owned(), call.skill.id))?;
    let text = |name: &str| params[name].as_str().map(str::to_owned);
    Some(match params["arm"].as_str()? {
        "submitted" => Answer::Submitted(Submission::forced(text("task_id")?, text("message"))),
        "rejected" => {
            let mut rejection = pick(&params, &["reason", "suggestions"]);
            rejection.insert("status".into(), "rejected".into());
            Answer::Done(Body::Json(rejection.into()))
        }
        _ => Answer::InputRequired(Body::Json(json!({"reason": "APPROVAL_REQUIRED"}))),
    })
}

fn pick(params: &Value, names: &[&str]) -> Map<String, Value> {
    names
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), params.get(name)?.clone())))
        .collect()
}
