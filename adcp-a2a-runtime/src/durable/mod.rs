//! What outlives a call: idempotency, the handler's transaction, and Submitted work.

mod ceiling;
mod completion;
mod context;
mod finish;
mod idempotency;
mod job;
mod list;
mod poll;
mod reconcile;
mod record;
mod settings;
mod submitted;
mod upkeep;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::Store;
pub use adcp_a2a_store::{
    Database, DatabaseError, Dialect, FromSql, Json, Row, SqlValue, ToSql, Transaction,
};
use adcp_types::AdcpError;
pub use ceiling::KeyCeiling;
pub use completion::{CompletionError, OpenTask};
pub(crate) use completion::{Forced, force_completion};
pub(crate) use context::CallState;
pub use job::Job;
pub use reconcile::UnresolvedClaim;
use serde_json::{Map, Value, json};
pub(crate) use settings::Settings;
pub use submitted::{Submission, Submitted};
use tokio::sync::Semaphore;

use self::settings::{CLOCK_SKEW, Source};
use crate::StartError;
use crate::call::Call;
use crate::pipeline::{self, Answer, Fault, Outcome};
use crate::registry::Skills;
use crate::service::Core;
use crate::skill::SkillFuture;

/// The database of an agent that needs one and names none.
const DEFAULT_DATABASE: &str = "sqlite:adcp.db";

/// What a claim's lease allows for the database, on top of the handler's own time.
const STORAGE_TIME: Duration = Duration::from_secs(30);

/// How many failed writes may wait in memory for the database to come back.
const REPAIRS: usize = 10_000;

/// A started agent's storage.
pub(crate) struct State {
    store: Option<Store>,
    settings: Settings,
    running: idempotency::Running,
    new_keys: ceiling::Counter,
    repairs: Arc<Semaphore>,
}

impl State {
    /// `None` for an agent that only reads.
    pub(crate) fn store(&self) -> Option<&Store> {
        self.store.as_ref()
    }

    fn require_store(&self) -> Result<&Store, AdcpError> {
        self.store()
            .ok_or_else(|| AdcpError::internal("this agent has no database"))
    }

    fn replay_time(&self) -> Duration {
        self.settings.replay_ttl + CLOCK_SKEW
    }
}

pub(crate) async fn start(mut settings: Settings, skills: &Skills) -> Result<State, StartError> {
    settings.check()?;
    // AdCP marks all of `get_products` as mutating, though most agents only list with it.
    let has_state = skills
        .iter()
        .any(|skill| skill.may_defer || (skill.mutating && skill.id != "get_products"));
    let source = settings.source.take().or_else(|| {
        (has_state || settings.is_required).then(|| Source::Url(DEFAULT_DATABASE.to_owned()))
    });
    let failed = |error| StartError::caused("the agent has no working database", error);
    let database = match source {
        None => None,
        Some(Source::Open(database)) => Some(database),
        Some(Source::Url(url)) => Some(Database::open(&url).await.map_err(failed)?),
    };
    if let Some(database) = &database {
        for (name, steps) in &settings.migrations {
            let steps: Vec<&str> = steps.iter().map(String::as_str).collect();
            database.migrate(name, &steps).await.map_err(failed)?;
        }
    }
    Ok(State {
        store: database.map(Store::from),
        settings,
        running: idempotency::Running::default(),
        new_keys: ceiling::Counter::default(),
        repairs: Arc::new(Semaphore::new(REPAIRS)),
    })
}

pub(crate) fn spawn_workers(core: &Arc<Core>) {
    let Some(store) = core.durable.store() else {
        return;
    };
    core.background
        .spawn(upkeep::run(Arc::clone(core), store.clone()));
    if !core.durable.settings.jobs.is_empty() {
        core.background
            .spawn(worker::run(Arc::clone(core), store.clone()));
    }
}

pub(crate) async fn is_ready(core: &Core) -> bool {
    let Some(store) = core.durable.store() else {
        return true;
    };
    let probed = store.probe().await;
    probed
        .inspect_err(|cause| tracing::warn!(%cause, "the database takes no writes"))
        .is_ok()
}

/// Answers a call: from an earlier one with its key, or by running its handler.
pub(crate) async fn execute(core: &Arc<Core>, call: &Arc<Call>) -> Result<Outcome, AdcpError> {
    if let (Some(key), Some(store)) = (call.idempotency_key(), core.durable.store()) {
        return Box::pin(idempotency::execute(core, store, call, key)).await;
    }
    match run_handler(call).await {
        Ok(Answer::Done(body)) if call.durable.transaction().is_none() => {
            pipeline::seal(call, body).map(|outcome| poll::add_result(call, outcome))
        }
        returned => Box::pin(record::conclude_unkeyed(core, call, returned)).await,
    }
}

async fn run_handler(call: &Arc<Call>) -> Result<Answer, Fault> {
    let _open = call.durable.open();
    pipeline::run_handler(call).await
}

/// The handler of `get_task_status` and `list_tasks`.
pub(crate) fn built_in(call: Arc<Call>) -> SkillFuture {
    Box::pin(async move {
        let store = call.core.as_ref().and_then(|core| core.durable.store());
        let response = match call.skill.id {
            "list_tasks" => list::list_tasks(store, &call).await?,
            _ => poll::get_task_status(store, &call).await?,
        };
        Ok(Answer::Done(pipeline::Body::Json(response)))
    })
}

/// Writes `adcp.idempotency`, whatever the handler said of it.
pub(crate) fn declare(core: &Core, capabilities: &mut Map<String, Value>) {
    let Some(Value::Object(adcp)) = capabilities.get_mut("adcp") else {
        return;
    };
    let ttl = core.durable.settings.replay_ttl;
    let mut declared = json!({"supported": core.durable.store.is_some()});
    if core.durable.store.is_some() {
        declared["replay_ttl_seconds"] = ttl.as_secs().into();
        declared["in_flight_max_seconds"] = claim_lease(core).min(ttl).as_secs().into();
        // This one is about the seller's accounts, which only the handler knows.
        const OPAQUE: &str = "account_id_is_opaque";
        if let Some(flag) = adcp.get("idempotency").and_then(|own| own.get(OPAQUE)) {
            declared[OPAQUE] = flag.clone();
        }
    }
    adcp.insert("idempotency".into(), declared);
}

/// After this long, the handler that holds a claim has certainly ended.
fn claim_lease(core: &Core) -> Duration {
    core.limits.handler_time + STORAGE_TIME
}
