//! The way of every call, on every transport:
//!
//! caller's share → skill → credential scan → release → schema → account → hooks → idempotency →
//! handler → envelope and schema. It knows nothing of HTTP, and a transport nothing of tasks.

mod answer;
mod capabilities;
mod credentials;
mod envelope;
mod guard;
mod hook;
mod invocation;
#[cfg(test)]
mod tests;
mod version;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use adcp_types::validation::{Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Release};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use answer::Outcome;
pub(crate) use answer::{Answer, Body, Fault, OutcomeKind};
pub(crate) use envelope::{
    failure_of, replay, report_progress, seal, seal_input_required, seal_submitted,
};
pub(crate) use guard::{guarded, log_cause, run_handler};
pub use hook::Next;
pub(crate) use hook::{AccountResolver, Hook};
pub(crate) use invocation::{Echo, Invocation};

use crate::auth::quota::{Held, Permit};
use crate::call::{Call, Origin, is_read, key_of};
use crate::error::{Refusal, quoted};
use crate::registry::Skill;
use crate::service::Core;
use crate::tasks::Reports;
use crate::{comply, releases, security};

/// Every task tolerates these, though a few closed schemas forget to declare them.
const ENVELOPE_MEMBERS: [&str; 5] = [
    "idempotency_key",
    "context",
    "context_id",
    "governance_context",
    "push_notification_config",
];
/// What the database may take around a handler before the whole call counts as hung.
const STORAGE_TIME: Duration = Duration::from_secs(60);

/// An invocation of a known skill by a known caller.
pub(crate) struct Routed {
    pub(crate) skill: Arc<Skill>,
    pub(crate) origin: Origin,
    input: Value,
    context: Option<Echo>,
    permit: Option<Permit>,
}

pub(crate) fn route(
    core: &Core,
    origin: Origin,
    invocation: Invocation,
) -> Result<Routed, Refusal> {
    let Invocation {
        skill,
        input,
        context,
    } = invocation;
    let Some(skill) = core.skills.get(&skill).cloned() else {
        let message = format!(
            "this agent has no skill {}; its card lists those it has",
            quoted(&skill)
        );
        return Err(Refusal::invalid_params("skill", message));
    };
    // Echoing such a context would send the secret back.
    let context = context.filter(|echo| !credentials::mentions_credential(&echo.value));
    Ok(Routed {
        skill,
        origin,
        input,
        context,
        permit: None,
    })
}

/// Runs a call for a transport that has no Tasks. The call outlives a caller that goes away.
#[cfg(feature = "mcp")]
pub(crate) async fn invoke(
    core: &Arc<Core>,
    origin: Origin,
    invocation: Invocation,
) -> Result<Outcome, Refusal> {
    let mut routed = route(core, origin, invocation)?;
    routed.admit(core)?;
    let mut work = routed.run(core, None, CancellationToken::new());
    match (&mut work).now_or_never() {
        Some(outcome) => Ok(outcome),
        None => core
            .calls
            .spawn(work)
            .await
            .map_err(|_| Refusal::unavailable("the agent is stopping")),
    }
}

impl Routed {
    /// Takes the call out of its caller's share.
    pub(crate) fn admit(&mut self, core: &Core) -> Result<(), Refusal> {
        self.origin.count_request(&core.limits)?;
        self.permit = self.origin.hold(Held::Call, &core.limits)?;
        Ok(())
    }

    pub(crate) fn is_keyed(&self) -> bool {
        key_of(&self.skill, &self.input).is_some() && !self.origin.caller.is_anonymous()
    }

    pub(crate) fn is_read(&self) -> bool {
        is_read(&self.skill, &self.input, self.is_keyed())
    }

    /// Ends the call with an error, without running it.
    pub(crate) fn fail(&self, core: &Core, error: AdcpError) -> Outcome {
        let served = releases::served(&core.releases);
        let release = version::negotiate(&self.input, served);
        let release = release.unwrap_or_else(|_| version::default_release(served));
        failure_of(release, self.context.as_ref(), error)
    }

    /// The rest of the pipeline. Whoever starts the future must see it to its end.
    pub(crate) fn run(
        mut self,
        core: &Arc<Core>,
        reports: Option<Arc<Reports>>,
        cancellation: CancellationToken,
    ) -> BoxFuture<'static, Outcome> {
        let (task, transport) = (self.skill.id, self.origin.transport.as_str());
        let span = tracing::info_span!(
            "adcp_call",
            task,
            caller = self.origin.caller.principal(),
            transport,
            outcome = tracing::field::Empty,
        );
        let core = Arc::clone(core);
        let work = async move {
            let started = Instant::now();
            let _permit = self.permit.take();
            let is_controller = comply::is_controller(&self.skill);
            let outcome = match self.check(&core) {
                Ok(release) => {
                    execute(&core, self.into_call(&core, release, reports, cancellation)).await
                }
                Err(error) => self.fail(&core, error),
            };
            observe(task, transport, &outcome, started.elapsed());
            if is_controller {
                return comply::explain(outcome);
            }
            outcome
        };
        work.instrument(span).boxed()
    }

    fn check(&mut self, core: &Core) -> Result<Release, AdcpError> {
        let negotiated = version::negotiate(&self.input, releases::served(&core.releases));
        let pinned = negotiated
            .as_ref()
            .ok()
            .and_then(|release| self.skill.schema(*release, Kind::Request));
        if let Some(schema) = pinned.or_else(|| self.skill.schema(Release::LATEST, Kind::Request)) {
            credentials::check(schema, &self.input)?;
        }
        let release = negotiated?;
        let Some(schema) = pinned else {
            let message = format!(
                "{} does not exist in AdCP {release}; pin a later release",
                self.skill.id
            );
            return Err(AdcpError::new(ErrorCode::UnsupportedFeature, message));
        };
        if self.origin.transport.is_lenient() {
            drop_undeclared_envelope(schema, &mut self.input);
        }
        if release == Release::LATEST {
            schema
                .validate(&self.input)
                .map_err(|issues| AdcpError::invalid(&issues))?;
        } else {
            // This validates against the pinned release first.
            releases::upgrade(release, &self.skill, &mut self.input)?;
        }
        Ok(release)
    }

    fn into_call(
        self,
        core: &Arc<Core>,
        release: Release,
        reports: Option<Arc<Reports>>,
        cancellation: CancellationToken,
    ) -> Arc<Call> {
        Arc::new(Call {
            core: Some(Arc::clone(core)),
            named_account: core
                .accounts
                .is_none()
                .then(|| hook::named_account(&self.input))
                .flatten(),
            skill: self.skill,
            origin: self.origin,
            release,
            input: self.input,
            context: self.context,
            account: OnceLock::new(),
            reports,
            cancellation,
            durable: Default::default(),
        })
    }
}

async fn execute(core: &Arc<Core>, call: Arc<Call>) -> Outcome {
    let steps = async {
        if call.input.get("push_notification_config").is_some() {
            Box::pin(security::check_registration(core, &call)).await?;
        }
        hook::resolve_account(core, &call).await?;
        Next::new(Arc::clone(core), Arc::clone(&call)).run().await
    };
    // The resolver and the handler have limits of their own; this one is for the hooks.
    let limit = core.limits.handler_time * 3 + STORAGE_TIME;
    let result = guarded("the call", limit, steps)
        .await
        .and_then(|result| result);
    result.unwrap_or_else(|error| failure_of(call.release, call.context.as_ref(), error))
}

fn drop_undeclared_envelope(schema: &Schema, input: &mut Value) {
    if let Some(members) = input.as_object_mut().filter(|_| schema.is_closed()) {
        members
            .retain(|name, _| !ENVELOPE_MEMBERS.contains(&name.as_str()) || schema.declares(name));
    }
}

fn observe(task: &'static str, transport: &'static str, outcome: &Outcome, took: Duration) {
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
    metrics::counter!("adcp_calls_total", "task" => task, "transport" => transport, "outcome" => status).increment(1);
    metrics::histogram!("adcp_call_duration_seconds", "task" => task).record(took);
}
