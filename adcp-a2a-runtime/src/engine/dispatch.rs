//! From a call to its handler.

use std::sync::Arc;

use adcp_types::AdcpError;
use futures_util::future::BoxFuture;

use super::call::Call;
use crate::ledger::{Answer, get_task_status, list_tasks};
use crate::model::{Body, Poll};

/// A running handler.
pub type SkillFuture = BoxFuture<'static, Result<Answer, AdcpError>>;

/// Starts the handler of a call. The server may wrap one in another.
pub(crate) type Dispatch = Box<dyn Fn(Arc<Call>) -> SkillFuture + Send + Sync>;

/// The user's handlers, and the runtime's own for polling where the user has none.
pub(crate) fn dispatcher(users: fn(&str, Arc<Call>) -> Option<SkillFuture>) -> Dispatch {
    Box::new(move |call| {
        users(call.skill.id, Arc::clone(&call)).unwrap_or_else(|| Box::pin(built_in(call)))
    })
}

async fn built_in(call: Arc<Call>) -> Result<Answer, AdcpError> {
    let store = call.effects.store.get();
    let response = match call.skill.rules.poll {
        Some(Poll::One) => get_task_status(store, &call).await?,
        Some(Poll::List) => list_tasks(store, &call).await?,
        None => {
            return Err(AdcpError::internal(format!(
                "no handler serves {}",
                call.skill.id
            )));
        }
    };
    Ok(Answer::Done(Body::Json(response)))
}
