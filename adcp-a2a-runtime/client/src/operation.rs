//! What pairs a request with its response.

use adcp_types::{Payload, Task};
use serde_json::Value;

use crate::contract::{Checked, first_release};
use crate::error::ClientError;
use crate::older::upgrade_from_3_0;

/// What a call does: a marker from `types::tasks`, [`Untyped`], or either inside
/// [`Salvaging`](crate::Salvaging). It can't be implemented elsewhere.
pub trait Operation: 'static {
    /// What is sent.
    type Request;
    /// What a finished call gives.
    type Response;

    #[doc(hidden)]
    const SALVAGES: bool = false;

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

    fn decode(
        Checked {
            contract, mut json, ..
        }: Checked,
    ) -> Result<T::Response, ClientError> {
        if Some(contract.release) == first_release() {
            upgrade_from_3_0(&contract.task, &mut json);
        }
        T::Response::from_json(&json).map_err(|issue| ClientError::InvalidResponse {
            task: contract.task,
            issues: issue.into(),
            response: Box::new(json),
        })
    }
}
