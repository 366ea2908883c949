//! The end of a Submitted task, whoever brings it about.

use std::sync::{Arc, LazyLock};

use adcp_a2a_card::SkillInfo;
use adcp_a2a_store::{DatabaseError, Store, Task, TaskEnd, TaskKey, Transaction};
use adcp_types::validation::{Document, Kind};
use adcp_types::{AdcpError, TaskInfo, TaskStatus};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::completion_error::CompletionError;
use super::list;
use crate::contract::{Served, Skill, SkillCall, release_named, seal};
use crate::model::{Body, Caller, Echo, Outline, ResolvedAccount, trace};
use crate::outbox::{TaskChange, webhook_event};

/// A stored task, with the call that submitted it.
pub(crate) struct Unfinished {
    pub(crate) key: TaskKey,
    pub(crate) call: Arc<SkillCall>,
    webhook: Option<String>,
    /// Of the call that submitted it.
    trace: Option<String>,
}

/// A terminal status, and what a poll reports with it.
pub(crate) struct Ending {
    status: TaskStatus,
    result: Option<String>,
    error: Option<String>,
    search: String,
}

impl Ending {
    pub(crate) fn canceled() -> Self {
        Self {
            status: TaskStatus::Canceled,
            result: None,
            error: None,
            search: String::new(),
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.error.is_some()
    }

    pub(crate) fn result(&self) -> Option<&str> {
        self.result.as_deref()
    }
}

/// The call that a stored request once was, so that its answer can be checked as it would have been.
pub(super) fn restore_call(
    principal: &str,
    task_type: &str,
    release: &str,
    request: &str,
) -> Result<SkillCall, CompletionError> {
    let unreadable = |what: String| CompletionError::Unreadable(what);
    let skill = skill_of(task_type);
    let skill = skill.ok_or_else(|| unreadable(format!("`{task_type}` is not an AdCP task")))?;
    let mut call = SkillCall::detached(skill, Caller::new(principal));
    call.release = release_named(release).ok_or_else(|| {
        let feature = release.replace('.', "-");
        unreadable(format!(
            "it was made under AdCP {release}, which needs the feature `adcp-{feature}`"
        ))
    })?;
    let Outline { value, context } =
        serde_json::from_str(request).map_err(|cause| unreadable(cause.to_string()))?;
    (call.input, call.context) = (value, context.map(Echo::new));
    Ok(call)
}

/// A skill with a task's schemas, for a process that may have no agent.
fn skill_of(task_type: &str) -> Option<Arc<Skill>> {
    static INFOS: LazyLock<Vec<SkillInfo>> = LazyLock::new(|| {
        let info = |task: &TaskInfo| SkillInfo {
            id: task.name,
            ..SkillInfo::BLANK
        };
        adcp_schemas::TASKS.iter().map(info).collect()
    });
    let info = INFOS.iter().find(|info| info.id == task_type)?;
    Some(Arc::new(Skill::new(info)))
}

impl Unfinished {
    pub(crate) fn restore(task: Task, served: Served) -> Result<Self, CompletionError> {
        let detail = task.detail.unwrap_or_default();
        let principal = &task.key.principal;
        let mut call = restore_call(principal, &task.task_type, &task.release, &detail.request)?;
        call.context = detail.context.as_deref().and_then(Echo::parse);
        // A context is echoed only beside its outline, which the request lacks if the context is not its own.
        if let (Some(_), Value::Object(members)) = (&call.context, &mut call.input) {
            members.entry("context").or_insert_with(|| json!({}));
        }
        let caller: Value = serde_json::from_str(&detail.caller).unwrap_or_default();
        match task.account {
            Some(id) if caller["account_is_resolved"] == true => {
                call.account = ResolvedAccount::new(id).into();
            }
            named => call.named_account = named,
        }
        call.served = served;
        Ok(Self {
            key: task.key,
            call: Arc::new(call),
            webhook: detail.webhook,
            trace: task.traceparent,
        })
    }

    /// Checks a response against the schema of the submitted task.
    pub(crate) fn answered(&self, response: Body) -> Result<Ending, AdcpError> {
        let mut response = response.into_value();
        // The request's own takes its place.
        response
            .as_object_mut()
            .and_then(|members| members.remove("context"));
        let status = match response["status"].as_str().map(str::parse) {
            Some(Ok(TaskStatus::Rejected)) => TaskStatus::Rejected,
            _ => TaskStatus::Completed,
        };
        let search = list::searchable_text(&response, None);
        let outcome = seal(&self.call, Body::Json(response))?;
        let result = Some(String::from_utf8_lossy(&outcome.json).into_owned());
        Ok(Ending {
            status,
            result,
            error: None,
            search,
        })
    }

    /// `status` is `failed` or `rejected`.
    pub(crate) fn refused(&self, status: TaskStatus, error: &AdcpError) -> Ending {
        let error = error.to_json();
        let result = self.error_response(status, &error);
        Ending {
            status,
            result,
            error: Some(error.to_string()),
            search: String::new(),
        }
    }

    /// The fullest error response that the task's own schema has room for, if it has any.
    fn error_response(&self, status: TaskStatus, error: &Value) -> Option<String> {
        let call = &self.call;
        let schema = call.skill.schema(call.release, Kind::Response)?;
        let status = if call.skill.rules.rejects_without_errors {
            TaskStatus::Failed
        } else {
            status
        };
        let response = json!({
            "status": status,
            "errors": [error],
            "adcp_error": error,
            "adcp_version": call.release.as_str(),
        });
        let omissions: [&[&str]; 3] = [
            &[],
            &["adcp_error", "adcp_version"],
            &["adcp_error", "adcp_version", "status"],
        ];
        omissions.into_iter().find_map(|omitted| {
            let mut document = Document::from_value(&response);
            for name in omitted {
                document.remove(name);
            }
            if let Some((outline, text)) = call.echo() {
                document.set_raw("context", outline, text);
            }
            schema.check(&document).ok()?;
            let mut json = Vec::new();
            document.write(&mut json);
            String::from_utf8(json).ok()
        })
    }

    /// Commits `transaction` with the task's end and its webhook, and returns the new status.
    ///
    /// Returns `None`, with everything rolled back, if the task is finished or the lease is lost.
    pub(crate) async fn finish(
        &self,
        store: &Store,
        transaction: &Transaction,
        lease: Option<i64>,
        ending: Ending,
    ) -> Result<Option<TaskStatus>, DatabaseError> {
        let end = TaskEnd {
            status: ending.status.as_str(),
            result: ending.result(),
            error: ending.error.as_deref(),
            search: &ending.search,
        };
        let event = self.webhook.as_deref().and_then(|webhook| {
            let result = end
                .result
                .and_then(|json| serde_json::from_str::<&RawValue>(json).ok());
            let (task_id, task_type) = (self.key.task_id.as_str(), self.call.skill.id);
            webhook_event(
                webhook,
                TaskChange {
                    task_id,
                    task_type,
                    status: ending.status,
                    result,
                },
            )
        });
        if !store
            .finish_task(transaction, &self.key, lease, &end)
            .await?
        {
            Store::roll_back(transaction).await;
            return Ok(None);
        }
        if let Some(event) = event {
            let parent = trace::current();
            let store = store.traced(parent.as_deref().or(self.trace.as_deref()));
            store.enqueue_for(transaction, &event, &self.key).await?;
        }
        Store::commit(transaction).await?;
        Ok(Some(ending.status))
    }
}
