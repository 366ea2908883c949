//! What a handler can ask about its call.

use std::error::Error;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use adcp_a2a_card::SkillInfo;
use adcp_a2a_store::{Database, Transaction};
use adcp_types::{AdcpError, Progress, Release, Task};
use axum::http::{Extensions, HeaderMap};
use serde_json::Value;

use super::call::Call;
use crate::contract::{Skill, SkillCall};
use crate::model::{Caller, ResolvedAccount, Transport};

/// A handler's view of its call. It dereferences to the agent, and is cheap to clone.
pub struct Context<A> {
    pub(crate) call: Arc<Call>,
    pub(crate) agent: Arc<A>,
}

impl<A: Send + Sync + 'static> Context<A> {
    #[doc(hidden)]
    pub fn from_call(call: Arc<Call>) -> Self {
        let state = call.agent.clone();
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
        let mut call = SkillCall::detached(Arc::new(Skill::new(&SkillInfo::BLANK)), caller);
        call.account = account.map(Into::into).unwrap_or_default();
        Self {
            call: Arc::new(Call::for_test(call)),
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
        self.call.whole_input()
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
        static NONE: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
        self.call
            .origin
            .head
            .as_ref()
            .map_or(&NONE, |head| &head.headers)
    }

    /// The values that tower layers have set on the request.
    pub fn extensions(&self) -> &Extensions {
        static NONE: LazyLock<Extensions> = LazyLock::new(Extensions::new);
        self.call
            .origin
            .head
            .as_ref()
            .map_or(&NONE, |head| &head.extensions)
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
        self.call
            .report_progress(<P::Task as Task>::INFO.name, &progress);
    }

    /// Reports progress in words, which any task may do.
    pub fn progress_text(&self, text: impl Into<String>) {
        if let Some(job) = &self.call.effects.attempt {
            job.report(serde_json::json!({"current_step": text.into()}));
        } else if let Some(sink) = &self.call.progress {
            sink.add(Some(text.into()), None);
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

    /// The transaction that will store this call's answer, for your own tables.
    ///
    /// It is committed when the handler or job succeeds, together with the replay record or the
    /// task's result. An error, a request for input, a panic or a crash leaves none of it.
    pub fn transaction(&self) -> &Transaction {
        self.call.effects.lend_transaction()
    }

    /// The agent's database, outside [`transaction`](Self::transaction).
    ///
    /// A write here is committed at once, and stays if the call fails. On SQLite it waits for any
    /// transaction that has written, the call's own included.
    pub fn database(&self) -> &Database {
        self.call.effects.database()
    }

    /// Gives a context from [`for_test`](Self::for_test) a database, such as `sqlite::memory:`.
    /// Nothing commits its transaction: read what the handler wrote through that.
    #[must_use]
    pub fn with_database(self, database: Database) -> Self {
        self.call.effects.store.get_or_init(|| database.into());
        self
    }

    /// The error to return when you can't tell whether an effect elsewhere took place, as when
    /// the ad server didn't answer.
    ///
    /// Other errors free the idempotency key, so that a retry runs again. After this one, retries
    /// get `IDEMPOTENCY_IN_FLIGHT` until you settle the [`UnresolvedClaim`](crate::UnresolvedClaim).
    /// `cause` goes to the log alone.
    #[must_use]
    pub fn outcome_unknown(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> AdcpError {
        self.call.effects.doubt();
        AdcpError::internal(cause)
    }

    /// In a [`Job`](crate::Job), the `task_id` of its task. It is the same on every attempt, which
    /// makes it the idempotency key for whatever the job does elsewhere.
    pub fn task_id(&self) -> Option<&str> {
        Some(&self.call.effects.attempt.as_ref()?.task_id)
    }

    /// In a [`Job`](crate::Job), which attempt this is, counted from 1.
    pub fn attempt(&self) -> Option<u32> {
        Some(self.call.effects.attempt.as_ref()?.number)
    }

    /// Fails if the request registers a webhook that this agent can't send.
    ///
    /// The caller would get this error in place of a Submitted answer. A handler whose effects lie
    /// outside its transaction asks first, so that it starts no work that will be refused.
    pub fn check_webhook(&self) -> Result<(), AdcpError> {
        let outbox = self.call.outbox.as_ref();
        outbox.map_or(Ok(()), |outbox| {
            outbox.register_webhook(&self.call).map(drop)
        })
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
