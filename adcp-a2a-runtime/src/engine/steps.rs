//! The steps of a call, on every transport.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adcp_types::AdcpError;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::call::{Call, ProgressSink};
use super::dispatch::Dispatch;
use super::hook::{AccountResolver, Hook, around, resolve_account};
use super::threads::Handling;
use crate::contract::{Served, SkillCall, Skills, check_request, failure};
use crate::ledger::{Answer, Effects, Fault, Ledger, run_once};
use crate::model::{
    Body, Held, Invocation, Limits, Origin, Outcome, OutcomeKind, Permit, Refusal, guarded,
    log_cause, quoted, trace,
};

/// What the database may take around a handler before the whole call counts as hung.
const STORAGE_TIME: Duration = Duration::from_secs(60);

/// One agent's skills, and the user's code behind and around them.
pub(crate) struct Engine {
    /// Without its type, so that the runtime is compiled once and not in the user's crate.
    pub(crate) agent: Arc<dyn Any + Send + Sync>,
    pub(crate) skills: Arc<Skills>,
    pub(crate) served: Served,
    pub(crate) limits: Arc<Limits>,
    pub(crate) accounts: Option<AccountResolver>,
    pub(crate) hooks: Arc<[Hook]>,
    pub(crate) dispatch: Dispatch,
    pub(crate) ledger: Arc<Ledger>,
}

/// A call of a known skill by a known caller, not yet checked.
pub(crate) struct Routed {
    pub(crate) call: SkillCall,
    pub(crate) progress: Option<Arc<dyn ProgressSink>>,
    pub(crate) cancellation: CancellationToken,
    permit: Option<Permit>,
}

impl Engine {
    pub(crate) fn route(
        &self,
        mut origin: Origin,
        invocation: Invocation,
    ) -> Result<Routed, Refusal> {
        let Some(skill) = self.skills.get(&invocation.skill).cloned() else {
            let skill = quoted(&invocation.skill);
            let message = format!("this agent has no skill {skill}; its card lists those it has");
            return Err(Refusal::invalid_params("skill", message));
        };
        if let Some(room) = &mut origin.room {
            let context = invocation.context.as_ref().filter(|_| skill.task.is_some());
            room.settle(context.map(|echo| echo.raw().get()), &self.limits)?;
        }
        let served = Arc::clone(&self.served);
        let call = SkillCall::new(skill, origin, served, invocation.input, invocation.context);
        Ok(Routed {
            call,
            progress: None,
            cancellation: CancellationToken::new(),
            permit: None,
        })
    }

    /// Takes the call out of its caller's share.
    pub(crate) fn admit(&self, routed: &mut Routed) -> Result<(), Refusal> {
        routed.call.origin.count_request(&self.limits)?;
        routed.permit = routed.call.origin.hold(Held::Call, &self.limits)?;
        Ok(())
    }

    /// Answers a call, in a span of its own. Whoever starts the future must see it to its end.
    pub(crate) fn run(self: &Arc<Self>, routed: Routed) -> BoxFuture<'static, Outcome> {
        let call = &routed.call;
        let (task, transport) = (call.skill.id, call.origin.transport.as_str());
        let span = tracing::info_span!(
            "adcp_call",
            tenant = self.ledger.tenant.named(),
            task,
            caller = call.principal(),
            transport,
            outcome = tracing::field::Empty,
            otel.kind = tracing::field::Empty,
        );
        if let Some(parent) = trace::sent_by(&call.origin) {
            trace::adopt(span.record("otel.kind", "server"), Some(&parent));
        }
        let engine = Arc::clone(self);
        let work = async move {
            let started = Instant::now();
            let outcome = engine.steps(routed).await;
            let status = observe(&outcome, started.elapsed());
            let labels = [
                ("task", task),
                ("transport", transport),
                ("outcome", status),
            ];
            let tenant = &engine.ledger.tenant;
            metrics::counter!("adcp_calls_total", tenant.labels(&labels)).increment(1);
            let durations =
                metrics::histogram!("adcp_call_duration_seconds", tenant.labels(&labels[..1]));
            durations.record(started.elapsed());
            outcome
        };
        work.instrument(span).boxed()
    }

    /// Everything that happens to a call, in order.
    async fn steps(self: &Arc<Self>, mut routed: Routed) -> Outcome {
        let (ledger, limit) = (&self.ledger, self.limits.handler_time);
        if let Err(error) = check_request(&mut routed.call) {
            return count_answer(&routed.call, failure(&routed.call, error));
        }
        if self.accounts.is_none() {
            routed.call.take_account_as_named();
        }
        let store = ledger.store.as_ref();
        let store = store.map(|store| store.for_caller(routed.call.principal()));
        let call = Arc::new(Call {
            asked: Arc::new(routed.call),
            effects: Arc::new(Effects::new(store, None)),
            agent: Some(Arc::clone(&self.agent)),
            outbox: Some(ledger.outbox.clone()),
            progress: routed.progress,
            cancellation: routed.cancellation,
        });
        let rest = async {
            ledger.outbox.check_webhook(&call).await?;
            resolve_account(self.accounts.as_ref(), limit, &call).await?;
            let engine = Arc::clone(self);
            let replay_or_handle = |call: Arc<Call>| async move {
                // This seals the handler's answer, and commits it with what the handler wrote.
                run_once(&engine.ledger, &call, &call.effects, engine.handle(&call)).await
            };
            around(&self.hooks, &call, replay_or_handle).await
        };
        // The resolver and the handler have limits of their own; this one is for the hooks.
        let result = guarded("the call", limit * 3 + STORAGE_TIME, rest)
            .await
            .flatten();
        hold_while_it_runs(routed.permit, &call.effects);
        count_answer(&call, result.unwrap_or_else(|error| failure(&call, error)))
    }

    async fn handle(&self, call: &Arc<Call>) -> Result<Answer, Fault> {
        // A handler that isn't async may run as its future is made, so that is guarded too.
        let work = async { (self.dispatch)(Arc::clone(call)).await };
        let handling = Handling::new(&self.ledger.tenant, call);
        match guarded(
            "the handler",
            self.limits.handler_time,
            handling.scope(work),
        )
        .await
        {
            Ok(returned) => with_entries_set_aside(call, returned).map_err(Fault::Refused),
            Err(error) if handling.awaits_thread() => Err(Fault::Refused(error)),
            Err(error) => Err(Fault::Unknown(error)),
        }
    }
}

fn with_entries_set_aside(
    call: &SkillCall,
    returned: Result<Answer, AdcpError>,
) -> Result<Answer, AdcpError> {
    match (&call.set_aside, returned) {
        (Some(entries), Ok(Answer::Done(body))) => Ok(Answer::Done(Body::Json(
            entries.complete(body.into_value()),
        ))),
        (Some(entries), Err(error)) => Err(entries.renumber(error)),
        (_, returned) => returned,
    }
}

/// A handler that keeps its thread after its call has ended still counts in its caller's share.
fn hold_while_it_runs(permit: Option<Permit>, effects: &Effects) {
    if !effects.thread.is_empty() {
        let thread = effects.thread.clone();
        tokio::spawn(async move {
            thread.close();
            thread.wait().await;
            drop(permit);
        });
    }
}

/// Counts an answer against its caller's memory. A read or a replay for which there is no room can
/// be asked for again, and is refused; any other answer must not be lost.
fn count_answer(call: &SkillCall, mut outcome: Outcome) -> Outcome {
    let Some(room) = &call.origin.room else {
        return outcome;
    };
    let can_be_repeated = outcome.is_replay || (outcome.is_final() && call.is_read());
    match room.for_answer(outcome.json.len(), can_be_repeated) {
        Ok(hold) => outcome.memory = hold,
        Err(no_room) => outcome = failure(call, no_room),
    }
    outcome
}

/// Logs how a call ended, and returns the word for it.
fn observe(outcome: &Outcome, took: Duration) -> &'static str {
    let status = if outcome.is_replay {
        "replayed"
    } else {
        outcome.status()
    };
    tracing::Span::current().record("outcome", status);
    if let OutcomeKind::Failed(error) = &outcome.kind {
        log_cause(error);
        tracing::debug!(code = error.code().as_str(), ?took, "answered");
    } else {
        tracing::debug!(?took, "answered");
    }
    status
}
