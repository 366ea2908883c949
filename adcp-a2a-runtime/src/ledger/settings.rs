//! The settings of the database, idempotency and jobs.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{Database, Store};
use adcp_types::Release;

use super::ceiling::KeyCeiling;
use super::job::JobKind;
use super::routine::Chore;
use crate::contract::{Served, Skills};
use crate::model::StartError;

/// The database of an agent that needs one and names none.
const DEFAULT_DATABASE: &str = "sqlite:adcp.db";

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

pub(super) const LONGEST_REPLAY_TTL: Duration = DAY.saturating_mul(7);

/// Replays last this much longer than declared, as the caller's clock may differ from ours.
pub(super) const CLOCK_SKEW: Duration = Duration::from_secs(60);

pub(crate) struct LedgerSettings {
    pub(crate) source: Option<Source>,
    /// Whether the agent gets the default database even if its skills only read.
    pub(crate) is_required: bool,
    pub(crate) migrations: Vec<(String, Vec<String>)>,
    pub(crate) replay_ttl: Duration,
    pub(crate) task_retention: Duration,
    pub(crate) key_ceiling: Option<KeyCeiling>,
    /// The releases that callers may pin.
    pub(crate) served: Served,
    pub(crate) jobs: Vec<JobKind>,
    pub(crate) routines: Vec<Arc<Chore>>,
    pub(crate) job_lease: Duration,
    pub(crate) job_concurrency: usize,
}

pub(crate) enum Source {
    Url(String),
    Open(Database),
}

impl Default for LedgerSettings {
    fn default() -> Self {
        Self {
            source: None,
            is_required: false,
            migrations: Vec::new(),
            replay_ttl: DAY,
            task_retention: 30 * DAY,
            key_ceiling: Some(KeyCeiling::default()),
            served: [Release::LATEST].into(),
            jobs: Vec::new(),
            routines: Vec::new(),
            job_lease: Duration::from_secs(10),
            job_concurrency: 32,
        }
    }
}

impl LedgerSettings {
    /// Opens the agent's database, if it has one, and brings the user's tables up to date.
    pub(crate) async fn open(&mut self, skills: &Skills) -> Result<Option<Store>, StartError> {
        self.check()?;
        let has_state = skills
            .iter()
            .any(|skill| skill.may_defer || skill.always_mutates());
        let failed = |error| StartError::caused("the agent has no working database", error);
        let database = match self.source.take() {
            Some(Source::Open(database)) => database,
            Some(Source::Url(url)) => Database::open(&url).await.map_err(failed)?,
            None if has_state || self.is_required => {
                Database::open(DEFAULT_DATABASE).await.map_err(failed)?
            }
            None => return Ok(None),
        };
        for (name, steps) in std::mem::take(&mut self.migrations) {
            let steps: Vec<&str> = steps.iter().map(String::as_str).collect();
            database.migrate(&name, &steps).await.map_err(failed)?;
        }
        Ok(Some(database.into()))
    }

    fn check(&self) -> Result<(), StartError> {
        let is_repeated = |(place, job): &(usize, &JobKind)| {
            self.jobs[..*place]
                .iter()
                .any(|other| other.name == job.name)
        };
        let problem = if !(HOUR..=LONGEST_REPLAY_TTL).contains(&self.replay_ttl) {
            "replay_ttl must be from 1 hour to 7 days, as AdCP demands".to_owned()
        } else if !(Duration::from_millis(100)..=DAY).contains(&self.job_lease) {
            "job_lease must be from 100 ms to 1 day".to_owned()
        } else if self.key_ceiling.as_ref().is_some_and(KeyCeiling::has_zero) {
            "every figure of key_ceiling must be positive; no_key_ceiling turns it off".to_owned()
        } else if let Some((_, job)) = self.jobs.iter().enumerate().find(is_repeated) {
            format!("two jobs have the NAME {:?}", job.name)
        } else {
            return Ok(());
        };
        Err(StartError::new(problem))
    }
}
