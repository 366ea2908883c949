//! The user's code around every skill: the account resolver and the hooks.

use std::sync::Arc;

use adcp_types::{AccountReference, AdcpError, Payload};
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{Outcome, OutcomeKind, guarded};
use crate::call::Call;
use crate::service::Core;
use crate::{ResolvedAccount, durable};

pub(crate) type Hook =
    Box<dyn Fn(Arc<Call>, Next) -> BoxFuture<'static, Result<Outcome, AdcpError>> + Send + Sync>;

pub(crate) type AccountResolver = Box<
    dyn Fn(Arc<Call>, AccountReference) -> BoxFuture<'static, Result<ResolvedAccount, AdcpError>>
        + Send
        + Sync,
>;

/// The rest of a call, as [`Server::around`](crate::Server::around) hands it to a hook.
pub struct Next {
    core: Arc<Core>,
    call: Arc<Call>,
    hooks_done: usize,
}

impl Next {
    pub(super) fn new(core: Arc<Core>, call: Arc<Call>) -> Self {
        Self {
            core,
            call,
            hooks_done: 0,
        }
    }

    /// Runs the later hooks, and then the handler or the replay of its stored answer.
    pub fn run(self) -> impl Future<Output = Result<Outcome, AdcpError>> + Send + 'static {
        // Boxed, so that the pipeline is compiled here and not in the user's crate.
        self.boxed()
    }

    fn boxed(mut self) -> BoxFuture<'static, Result<Outcome, AdcpError>> {
        let core = Arc::clone(&self.core);
        if let Some(hook) = core.hooks.get(self.hooks_done) {
            self.hooks_done += 1;
            return hook(Arc::clone(&self.call), self);
        }
        Box::pin(async move {
            let outcome = durable::execute(&core, &self.call).await?;
            match outcome.kind {
                OutcomeKind::Failed(error) => Err(error),
                _ => Ok(outcome),
            }
        })
    }
}

impl std::fmt::Debug for Next {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Next").field(&self.call).finish()
    }
}

/// Anonymous callers own no account, so nothing is resolved or created for them.
pub(super) async fn resolve_account(core: &Core, call: &Arc<Call>) -> Result<(), AdcpError> {
    let (Some(resolver), Some(named)) = (&core.accounts, call.input.get("account")) else {
        return Ok(());
    };
    if call.origin.caller.is_anonymous() {
        return Ok(());
    }
    // A custom skill or the test controller may mean something else by `account`.
    let Ok(reference) = AccountReference::from_json(named) else {
        return Ok(());
    };
    let resolving = async { resolver(Arc::clone(call), reference).await };
    let account = guarded("the account resolver", core.limits.handler_time, resolving).await??;
    call.account.get_or_init(|| account);
    Ok(())
}

/// The scope of an account that no resolver vouches for. It is only ever used under a principal.
pub(super) fn named_account(input: &Value) -> Option<String> {
    let account = input.get("account")?;
    if let Some(id) = account.get("account_id") {
        return id.as_str().map(str::to_owned);
    }
    let brand = account.get("brand")?;
    let key = serde_json::json!([
        brand["domain"],
        brand["brand_id"],
        account["operator"],
        account["operator_unit"]["id"],
        account["currency"],
        account["timezone"],
        account["sandbox"] == true,
    ]);
    Some(key.to_string())
}
