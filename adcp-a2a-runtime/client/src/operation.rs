//! What pairs a request with its response.

use adcp_types::{Payload, Task};
use serde_json::{Value, json};

use crate::ClientError;
use crate::answer::Checked;

/// What a call does: a marker from `types::tasks`, or [`Untyped`]. It can't be implemented elsewhere.
pub trait Operation: 'static {
    /// What is sent.
    type Request;
    /// What a finished call gives.
    type Response;

    #[doc(hidden)]
    fn encode(request: Self::Request) -> Value;

    // `Checked` can't be named outside this crate, which seals the trait.
    #[doc(hidden)]
    fn decode(response: Checked) -> Result<Self::Response, ClientError>;
}

/// Any task or custom skill, named at run time, with JSON in place of its types.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Untyped;

impl Operation for Untyped {
    type Request = Value;
    type Response = Value;

    fn encode(request: Value) -> Value {
        request
    }

    fn decode(response: Checked) -> Result<Value, ClientError> {
        Ok(response.json)
    }
}

impl<T: Task> Operation for T {
    type Request = T::Request;
    type Response = T::Response;

    fn encode(request: T::Request) -> Value {
        request.to_json()
    }

    fn decode(Checked { contract, mut json }: Checked) -> Result<T::Response, ClientError> {
        if contract.release.as_str() == "3.0" {
            upgrade_from_3_0(&contract.task, &mut json);
        }
        T::Response::from_json(&json).map_err(|issue| ClientError::InvalidResponse {
            task: contract.task,
            issues: issue.into(),
            response: Box::new(json),
        })
    }
}

/// Respells a response of 3.0 for the types of the latest release. In 3.0 `status` was each task's
/// own member, and the envelope took the name later.
fn upgrade_from_3_0(task: &str, response: &mut Value) {
    let Some(members) = response.as_object_mut() else {
        return;
    };
    let renamed = match task {
        "acquire_rights" => Some("rights_status"),
        "check_governance" => Some("verdict"),
        "create_media_buy" | "update_media_buy" => Some("media_buy_status"),
        "report_plan_outcome" => Some("outcome_state"),
        _ => None,
    };
    if let Some(name) = renamed
        && let Some(status) = members.remove("status")
    {
        members.entry(name).or_insert(status);
    }
    members.entry("status").or_insert(json!("completed"));
    if task == "create_media_buy" {
        // Optional in 3.0. A buy that was just made is at its first revision.
        members.entry("confirmed_at").or_insert(Value::Null);
        members.entry("revision").or_insert(json!(1));
    }
}
