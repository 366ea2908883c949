//! The server's settings for its database, idempotency and jobs.

use std::time::Duration;

use super::job::Registered;
use super::{Database, Job, KeyCeiling};
use crate::{Agent, Server, StartError};

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

pub(super) const LONGEST_REPLAY_TTL: Duration = DAY.saturating_mul(7);

/// Replays last this much longer than declared, as the caller's clock may differ from ours.
pub(super) const CLOCK_SKEW: Duration = Duration::from_secs(60);

pub(crate) struct Settings {
    pub(super) source: Option<Source>,
    pub(super) is_required: bool,
    pub(super) migrations: Vec<(String, Vec<String>)>,
    pub(super) replay_ttl: Duration,
    pub(super) task_retention: Duration,
    pub(super) key_ceiling: Option<KeyCeiling>,
    pub(super) jobs: Vec<Registered>,
    pub(super) job_lease: Duration,
    pub(super) job_concurrency: usize,
}

pub(super) enum Source {
    Url(String),
    Open(Database),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            source: None,
            is_required: false,
            migrations: Vec::new(),
            replay_ttl: DAY,
            task_retention: 30 * DAY,
            key_ceiling: Some(KeyCeiling::default()),
            jobs: Vec::new(),
            job_lease: Duration::from_secs(10),
            job_concurrency: 32,
        }
    }
}

impl Settings {
    /// Gives the agent the default database, if it names none.
    pub(crate) fn require_database(&mut self) {
        self.is_required = true;
    }

    pub(super) fn check(&self) -> Result<(), StartError> {
        let is_repeated = |(place, job): &(usize, &Registered)| {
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

impl<A: Agent> Server<A> {
    /// Where idempotency keys and tasks are kept: `sqlite:PATH`, or `postgres://…` with the cargo
    /// feature `postgres`. See [`Database::open`].
    ///
    /// The default is `sqlite:adcp.db`, or no database at all for an agent that only reads.
    pub fn database(mut self, url: impl Into<String>) -> Self {
        self.settings.durable.source = Some(Source::Url(url.into()));
        self
    }

    /// Like [`database`](Self::database), with one that the rest of your program uses too.
    pub fn with_database(mut self, database: Database) -> Self {
        self.settings.durable.source = Some(Source::Open(database));
        self
    }

    /// Brings your own tables up to date at start. See [`Database::migrate`].
    pub fn migrations(mut self, name: &str, steps: &[&str]) -> Self {
        let steps = steps.iter().map(|step| (*step).to_owned()).collect();
        let durable = &mut self.settings.durable;
        durable.migrations.push((name.to_owned(), steps));
        durable.require_database();
        self
    }

    /// How long a retry gets the first answer, from 1 hour to 7 days. Default: 24 hours.
    pub fn replay_ttl(mut self, ttl: Duration) -> Self {
        self.settings.durable.replay_ttl = ttl;
        self
    }

    /// How long a finished task can be polled. Default: 30 days. It is never less than the
    /// [`replay_ttl`](Self::replay_ttl), as a replayed `task_id` must still resolve.
    pub fn task_retention(mut self, retention: Duration) -> Self {
        self.settings.durable.task_retention = retention;
        self
    }

    /// How fast a caller may use new idempotency keys.
    pub fn key_ceiling(mut self, ceiling: KeyCeiling) -> Self {
        self.settings.durable.key_ceiling = Some(ceiling);
        self
    }

    /// Takes new idempotency keys at any rate, as a load test needs.
    pub fn no_key_ceiling(mut self) -> Self {
        self.settings.durable.key_ceiling = None;
        self
    }

    /// Lets handlers submit jobs of this type, and runs them in the background.
    pub fn job<J: Job<Agent = A>>(mut self) -> Self {
        self.settings.durable.jobs.push(Registered::of::<J>());
        self.settings.durable.require_database();
        self
    }

    /// How long after a replica dies another takes over its jobs. Default: 10 seconds. A running
    /// job's lease is renewed, so this doesn't limit how long a job may take.
    pub fn job_lease(mut self, lease: Duration) -> Self {
        self.settings.durable.job_lease = lease;
        self
    }

    /// How many jobs this replica runs at once. Default: 32. With 0 it leaves them to others.
    pub fn job_concurrency(mut self, jobs: usize) -> Self {
        self.settings.durable.job_concurrency = jobs;
        self
    }
}
