//! The builder's methods for the database, idempotency and jobs.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::Database;

use super::builder::Server;
use crate::engine::{Job, job_kind};
use crate::ledger::{Chore, KeyCeiling, Routine, Source};
use crate::skill::Agent;

impl<A: Agent> Server<A> {
    /// Where idempotency keys and tasks are kept: `sqlite:PATH`, or `postgres://…` with the cargo
    /// feature `postgres`. See [`Database::open`].
    ///
    /// The default is `sqlite:adcp.db`, or no database at all for an agent that only reads.
    pub fn database(mut self, url: impl Into<String>) -> Self {
        self.settings.ledger.source = Some(Source::Url(url.into()));
        self
    }

    /// Like [`database`](Self::database), with one that the rest of your program uses too.
    pub fn with_database(mut self, database: Database) -> Self {
        self.settings.ledger.source = Some(Source::Open(database));
        self
    }

    /// Brings your own tables up to date at start. See [`Database::migrate`].
    pub fn migrations(mut self, name: &str, steps: &[&str]) -> Self {
        let steps = steps.iter().map(|step| (*step).to_owned()).collect();
        let ledger = &mut self.settings.ledger;
        ledger.migrations.push((name.to_owned(), steps));
        ledger.is_required = true;
        self
    }

    /// How long a retry gets the first answer, from 1 hour to 7 days. Default: 24 hours.
    pub fn replay_ttl(mut self, ttl: Duration) -> Self {
        self.settings.ledger.replay_ttl = ttl;
        self
    }

    /// How long a finished task can be polled. Default: 30 days. It is never less than the
    /// [`replay_ttl`](Self::replay_ttl), as a replayed `task_id` must still resolve.
    pub fn task_retention(mut self, retention: Duration) -> Self {
        self.settings.ledger.task_retention = retention;
        self
    }

    /// How fast a caller may use new idempotency keys.
    pub fn key_ceiling(mut self, ceiling: KeyCeiling) -> Self {
        self.settings.ledger.key_ceiling = Some(ceiling);
        self
    }

    /// Takes new idempotency keys at any rate, as a load test needs.
    pub fn no_key_ceiling(mut self) -> Self {
        self.settings.ledger.key_ceiling = None;
        self
    }

    /// Lets handlers submit jobs of this type, and runs them in the background.
    pub fn job<J: Job<Agent = A>>(mut self) -> Self {
        let agent = Arc::clone(&self.agent.state);
        self.settings.ledger.jobs.push(job_kind::<J>(agent));
        self.settings.ledger.is_required = true;
        self
    }

    /// Runs `routine` in the background, on every replica, for as long as the agent is served.
    pub fn routine(mut self, routine: impl Routine<A>) -> Self {
        let chore = Chore::new::<A, _>(Arc::clone(&self.agent.state), routine);
        self.settings.ledger.routines.push(chore);
        self.settings.ledger.is_required = true;
        self
    }

    /// How long after a replica dies another takes over its jobs. Default: 10 seconds. A running
    /// job's lease is renewed, so this doesn't limit how long a job may take.
    pub fn job_lease(mut self, lease: Duration) -> Self {
        self.settings.ledger.job_lease = lease;
        self
    }

    /// How many jobs this replica runs at once. Default: 32. With 0 it leaves them to others.
    pub fn job_concurrency(mut self, jobs: usize) -> Self {
        self.settings.ledger.job_concurrency = jobs;
        self
    }
}
