//! What a handler can ask about its call.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use adcp_types::{Progress, Release, Task};
use axum::http::{Extensions, HeaderMap};
use serde_json::Value;

use crate::call::{Call, Transport};
use crate::registry::Skill;
use crate::{Caller, ResolvedAccount, pipeline};

/// A handler's view of its call. It dereferences to the agent, and is cheap to clone.
pub struct Context<A> {
    pub(crate) call: Arc<Call>,
    pub(crate) agent: Arc<A>,
}

impl<A: Send + Sync + 'static> Context<A> {
    #[doc(hidden)]
    pub fn from_call(call: Arc<Call>) -> Self {
        let state = call.core.as_ref().map(|core| Arc::clone(&core.agent.state));
        let agent = state.and_then(|state| state.downcast().ok());
        let agent = agent.expect("a server calls only its own agent's skills");
        Self { call, agent }
    }
}

impl<A> Context<A> {
    /// A context for calling a handler directly in a unit test. Its caller is `local`.
    pub fn for_test(agent: impl Into<Arc<A>>) -> Self {
        Self::for_test_as(agent, Caller::local(), None)
    }

    /// Like [`for_test`](Self::for_test), with a chosen caller and account.
    pub fn for_test_as(
        agent: impl Into<Arc<A>>,
        caller: Caller,
        account: Option<ResolvedAccount>,
    ) -> Self {
        let mut call = Call::detached(Skill::for_test(), caller);
        call.account = account.map(Into::into).unwrap_or_default();
        Self {
            call: Arc::new(call),
            agent: agent.into(),
        }
    }

    /// The agent, for when one of its methods has the name of one of the context's.
    pub fn agent(&self) -> &Arc<A> {
        &self.agent
    }

    /// The name of the skill that was called, such as `get_products`.
    pub fn skill(&self) -> &'static str {
        self.call.skill.id
    }

    /// Whether the call may change something.
    pub fn is_mutating(&self) -> bool {
        !self.call.is_read()
    }

    /// The request as JSON, for code that serves every skill, such as a hook.
    pub fn input(&self) -> &Value {
        &self.call.input
    }

    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.call.origin.caller
    }

    /// The result of [`Server::accounts`](crate::Server::accounts). There is none without a
    /// resolver, when the request names no account, or when the caller is anonymous.
    pub fn account(&self) -> Option<&ResolvedAccount> {
        self.call.account.get()
    }

    /// The request's HTTP headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.call.origin.head.headers
    }

    /// The values that tower layers have set on the request.
    pub fn extensions(&self) -> &Extensions {
        &self.call.origin.head.extensions
    }

    /// The way by which the call arrived.
    pub fn transport(&self) -> Transport {
        self.call.origin.transport
    }

    /// The AdCP release negotiated with the caller.
    pub fn release(&self) -> Release {
        self.call.release
    }

    /// Tells the caller how the work is going. It never waits: a reader that falls far behind
    /// misses the oldest reports. One that breaks its schema is logged and dropped.
    pub fn progress<P: Progress>(&self, progress: P) {
        pipeline::report_progress(&self.call, <P::Task as Task>::INFO.name, &progress);
    }

    /// Reports progress in words, which any task may do.
    pub fn progress_text(&self, text: impl Into<String>) {
        if let Some(job) = self.call.durable.job() {
            job.report(serde_json::json!({"current_step": text.into()}));
        } else if let Some(reports) = &self.call.reports {
            reports.add(Some(text.into()), None);
        }
    }

    /// Whether the caller has cancelled the call. A call with an idempotency key is never
    /// cancelled: it runs to its end, so that a retry learns the outcome.
    pub fn is_cancelled(&self) -> bool {
        self.call.cancellation.is_cancelled()
    }

    /// Completes when [`is_cancelled`](Self::is_cancelled) becomes true.
    pub async fn cancelled(&self) {
        self.call.cancellation.cancelled().await;
    }
}

impl<A> Deref for Context<A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.agent
    }
}

impl<A> Clone for Context<A> {
    fn clone(&self) -> Self {
        Self {
            call: Arc::clone(&self.call),
            agent: Arc::clone(&self.agent),
        }
    }
}

impl<A> fmt::Debug for Context<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.call).finish()
    }
}
