//! Shows other replicas that this process is alive, so that they leave its claims alone.
//!
//! A wrong answer costs time and never correctness, as only a claim's holder can commit.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::driver::Driver;
use super::fault::Fault;
use super::limits::Purpose;
use super::pools::Session;
use crate::sql::{SqlValue, Statement};
use crate::{fencing_token, milliseconds};

const BEAT_INTERVAL: Duration = Duration::from_secs(1);

/// A process counts as dead once its last beat is this old.
const SILENCE_LIMIT: Duration = Duration::from_secs(4);

/// The server's clock, which all replicas share.
const NOW: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";

/// The number by which this process is known, and what shows that it is in use.
#[derive(Default)]
pub(super) struct Presence(Mutex<Option<(i64, Sign)>>);

enum Sign {
    /// A session lock on the number, which the server frees the moment that this process ends.
    Lock(Box<Session>),
    /// A row that is renewed, where a lock would stay behind in somebody else's session.
    Heartbeat(JoinHandle<()>),
}

impl Presence {
    pub(super) async fn number(&self, driver: &Driver) -> Result<i64, Fault> {
        let mut held = self.0.lock().await;
        match &*held {
            Some((number, Sign::Lock(session))) if session.is_open() => return Ok(*number),
            Some((number, Sign::Heartbeat(task))) if !task.is_finished() => return Ok(*number),
            _ => *held = None,
        }
        let number = fencing_token();
        let sign = if let Some(mut session) = driver.private_session().await? {
            let lock = format!("SELECT pg_advisory_lock({number})");
            session.control(&lock).await?;
            Sign::Lock(Box::new(session))
        } else {
            let forget = format!("DELETE FROM adcp_replicas WHERE seen_at < {NOW} - $1");
            run(
                driver,
                Purpose::Presence,
                &forget,
                milliseconds(SILENCE_LIMIT),
            )
            .await?;
            beat(driver, number).await?;
            Sign::Heartbeat(tokio::spawn(keep_beating(driver.clone(), number)))
        };
        *held = Some((number, sign));
        Ok(number)
    }
}

impl Drop for Sign {
    fn drop(&mut self) {
        if let Self::Heartbeat(task) = self {
            task.abort();
        }
    }
}

/// Whether the process with this number gives either sign.
pub(super) async fn is_alive(driver: &Driver, number: i64) -> Result<bool, Fault> {
    let limit = milliseconds(SILENCE_LIMIT);
    let sql = format!(
        "SELECT 1 WHERE NOT pg_try_advisory_xact_lock_shared($1)
         OR EXISTS (SELECT 1 FROM adcp_replicas WHERE id = $1 AND seen_at > {NOW} - {limit})"
    );
    Ok(run(driver, Purpose::Read, &sql, number).await? == 1)
}

async fn keep_beating(driver: Driver, number: i64) {
    loop {
        tokio::time::sleep(BEAT_INTERVAL).await;
        // Calls and the readiness probe report a database that is out of reach.
        drop(beat(&driver, number).await);
    }
}

async fn beat(driver: &Driver, number: i64) -> Result<u64, Fault> {
    let sql = format!(
        "INSERT INTO adcp_replicas (id, seen_at) VALUES ($1, {NOW})
         ON CONFLICT (id) DO UPDATE SET seen_at = EXCLUDED.seen_at"
    );
    run(driver, Purpose::Presence, &sql, number).await
}

/// Gives the number of rows that the statement changed or found.
async fn run(driver: &Driver, purpose: Purpose, sql: &str, number: i64) -> Result<u64, Fault> {
    let parameters = vec![SqlValue::Integer(number)];
    let statement = Statement {
        sql,
        parameters,
        is_brief: true,
    };
    Ok(driver.run_alone(purpose, &statement).await?.changed)
}
