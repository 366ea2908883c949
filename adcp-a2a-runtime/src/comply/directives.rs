//! The scenarios that need none of the user's data: a forced answer to the caller's next call of
//! a task, and the completion of the Submitted work that it leaves.

use std::collections::HashMap;
use std::sync::Mutex;

use adcp_a2a_store::{Store, TaskKey};
use adcp_types::{AdcpError, ErrorCode, TaskStatus};
use serde_json::{Map, Value, json};

use super::allowances::Allowances;
use super::answer::invalid_transition;
use super::params::{param, text_param};
use crate::contract::{Served, Skills};
use crate::engine::Call;
use crate::ledger::{Answer, CompletionError, Submission, Unfinished};
use crate::model::{Body, lock};

const COMPLETION: &str = "force_task_completion";
/// Each scenario, and the task whose answer it forces.
const ARMS: [(&str, &str); 3] = [
    ("force_create_media_buy_arm", "create_media_buy"),
    ("force_get_products_arm", "get_products"),
    ("force_get_signals_arm", "get_signals"),
];

pub(super) struct Directives {
    /// The scenarios that this agent can serve.
    pub(super) names: Vec<&'static str>,
    store: Option<Store>,
    /// The parameters of each directive that waits for its call, by principal and task.
    pending: Mutex<HashMap<(String, &'static str), Value>>,
}

impl Directives {
    pub(super) fn new(skills: &Skills, store: Option<Store>) -> Self {
        let served = ARMS.iter().filter(|(_, task)| skills.get(task).is_some());
        let names = served.map(|(scenario, _)| *scenario).chain([COMPLETION]);
        // Submitted work needs a database.
        let names = names.filter(|_| store.is_some()).collect();
        Self {
            names,
            store,
            pending: Mutex::default(),
        }
    }

    pub(super) async fn run(
        &self,
        call: &Call,
        scenario: &str,
        allowances: Allowances,
    ) -> Result<Value, AdcpError> {
        let Some((_, task)) = ARMS.iter().find(|(name, _)| *name == scenario) else {
            let previous = complete(
                self.store.as_ref().ok_or_else(no_such_task)?,
                call,
                allowances,
            )
            .await?;
            return Ok(json!({"previous_state": previous, "current_state": TaskStatus::Completed}));
        };
        let params = &call.input["params"];
        lock(&self.pending).insert((call.principal().to_owned(), task), params.clone());
        Ok(json!({"forced": pick(params, &["arm", "task_id", "reason", "suggestions"])}))
    }

    /// The answer that the caller has forced for this call, in place of its handler's.
    pub(super) fn forced_answer(&self, call: &Call) -> Option<Answer> {
        // A request that is always answered at once leaves the directive for a later call.
        if call
            .skill
            .rules
            .obstacle_to_submitting(&call.input)
            .is_some()
        {
            return None;
        }
        let params = lock(&self.pending).remove(&(call.principal().to_owned(), call.skill.id))?;
        let text = |name: &str| params[name].as_str().map(str::to_owned);
        Some(match params["arm"].as_str()?.parse() {
            // The run chose the id, and may be repeated.
            Ok(TaskStatus::Submitted) => Answer::Submitted(Submission {
                task_id: text("task_id")?,
                message: text("message"),
                replaces: true,
                ..Submission::new(None)
            }),
            Ok(status @ TaskStatus::Rejected) => {
                let mut rejection = pick(&params, &["reason", "suggestions"]);
                rejection.insert("status".into(), status.as_str().into());
                Answer::Done(Body::Json(rejection.into()))
            }
            _ => Answer::InputRequired(Body::Json(json!({"reason": "APPROVAL_REQUIRED"}))),
        })
    }
}

/// Completes one of the caller's tasks, and returns the status that it had.
async fn complete(store: &Store, call: &Call, allowances: Allowances) -> Result<String, AdcpError> {
    let key = TaskKey {
        task_id: text_param(call, "task_id")?,
        principal: call.principal().to_owned(),
    };
    let result = param(call, "result");
    loop {
        let mut task = store
            .task(&key, true, true)
            .await?
            .ok_or_else(no_such_task)?;
        if let (Some(detail), Some(context)) = (&mut task.detail, allowances.context_of(result)) {
            detail.context = Some(context.to_string());
        }
        let (status, stored) = (task.status.clone(), task.result.clone());
        let is_finished = task.completed_at.is_some();
        let task = Unfinished::restore(task, Served::default())?;
        let ending = match task.answered(Body::Json(result.clone())) {
            Ok(ending) if !is_finished => ending,
            Ok(ending) if ending.result() == stored.as_deref() => return Ok(status),
            Err(error) if !is_finished => {
                let message = CompletionError::invalid(&error).to_string();
                return Err(AdcpError::new(ErrorCode::InvalidRequest, message));
            }
            _ => return Err(invalid_transition(&status, "completed with another result")),
        };
        // If its job gets there first, the next round reports how it ended.
        let transaction = store.database().transaction();
        if task
            .finish(store, &transaction, None, ending)
            .await?
            .is_some()
        {
            return Ok(status);
        }
    }
}

fn no_such_task() -> AdcpError {
    AdcpError::new(ErrorCode::ReferenceNotFound, "there is no such task")
}

fn pick(params: &Value, names: &[&str]) -> Map<String, Value> {
    names
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), params.get(name)?.clone())))
        .collect()
}
