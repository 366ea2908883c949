//! The user's code around every skill: the account resolver and the hooks.

use std::sync::Arc;
use std::time::Duration;

use adcp_types::{AccountReference, AdcpError, Payload};
use futures_util::future::BoxFuture;

use super::call::Call;
use crate::model::{Outcome, ResolvedAccount, guarded};

type Answering = BoxFuture<'static, Result<Outcome, AdcpError>>;

pub(crate) type Hook = Box<dyn Fn(Arc<Call>, Next) -> Answering + Send + Sync>;

pub(crate) type AccountResolver = Box<
    dyn Fn(Arc<Call>, AccountReference) -> BoxFuture<'static, Result<ResolvedAccount, AdcpError>>
        + Send
        + Sync,
>;

/// The rest of a call, as [`Server::around`](crate::Server::around) hands it to a hook.
pub struct Next {
    hooks: Arc<[Hook]>,
    hooks_done: usize,
    call: Arc<Call>,
    innermost: Box<dyn FnOnce(Arc<Call>) -> Answering + Send + Sync>,
}

/// Runs `innermost` inside the hooks.
pub(super) fn around<F>(
    hooks: &Arc<[Hook]>,
    call: &Arc<Call>,
    innermost: impl FnOnce(Arc<Call>) -> F + Send + Sync + 'static,
) -> Answering
where
    F: Future<Output = Result<Outcome, AdcpError>> + Send + 'static,
{
    let next = Next {
        hooks: Arc::clone(hooks),
        hooks_done: 0,
        call: Arc::clone(call),
        innermost: Box::new(|call| Box::pin(innermost(call))),
    };
    next.boxed()
}

impl Next {
    /// Runs the later hooks, and then the handler or the replay of its stored answer.
    pub fn run(self) -> impl Future<Output = Result<Outcome, AdcpError>> + Send + 'static {
        // Boxed, so that the rest of the call is compiled here and not in the user's crate.
        self.boxed()
    }

    fn boxed(mut self) -> Answering {
        let hooks = Arc::clone(&self.hooks);
        let Some(hook) = hooks.get(self.hooks_done) else {
            return (self.innermost)(self.call);
        };
        self.hooks_done += 1;
        hook(Arc::clone(&self.call), self)
    }
}

impl std::fmt::Debug for Next {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Next").field(&self.call).finish()
    }
}

/// Anonymous callers own no account, so nothing is resolved or created for them.
pub(super) async fn resolve_account(
    resolver: Option<&AccountResolver>,
    limit: Duration,
    call: &Arc<Call>,
) -> Result<(), AdcpError> {
    let (Some(resolver), Some(named)) = (resolver, call.input.get("account")) else {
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
    let account = guarded("the account resolver", limit, resolving).await??;
    call.account.get_or_init(|| account);
    Ok(())
}
