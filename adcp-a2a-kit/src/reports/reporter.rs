//! Makes the reports that are due. A report is enqueued in the commit that moves its buy's schedule
//! on, and only if nobody has moved it since it was read, so no replica or restart makes it twice.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_runtime::events::Routine;
use adcp_a2a_runtime::types::tasks::get_media_buy_delivery::MediaBuyDelivery;
use adcp_a2a_runtime::{AdcpError, Database, DatabaseError, ToSql};
use chrono::{DateTime, Utc};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde_json::Value;

use super::calendar::Period;
use super::message::Message;
use super::streams::{Reports, Stored, Stream};

/// How many of a tenant's buys one replica works on at once.
const AT_ONCE: usize = 16;
/// How long the seller's function may take.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long other replicas leave a report to the one that has begun it, in milliseconds.
const LEASE: i64 = 60_000;

type Found = Result<Option<MediaBuyDelivery>, AdcpError>;
type Source<A> = Box<dyn Fn(Arc<A>, DueReport) -> BoxFuture<'static, Found> + Send + Sync>;

/// The buy and the period for which a [`Reporter`] asks your function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DueReport {
    /// The database of the buy's tenant.
    pub database: Database,
    /// The principal that registered the webhook.
    pub caller: String,
    /// The buy.
    pub media_buy_id: String,
    /// One reporting period within the flight. For the final report, it is the whole flight.
    pub period: Period,
    /// The buy's flight. If the buy was canceled, it ends at the cancellation.
    pub flight: Period,
    /// Whether this is the final report.
    pub is_final: bool,
}

/// The routine that makes delivery reports, for `Server::routine`.
#[must_use]
pub struct Reporter<A> {
    source: Source<A>,
    clock: Box<dyn Fn() -> DateTime<Utc> + Send + Sync>,
}

impl<A: Send + Sync + 'static> Reporter<A> {
    /// `delivery` gives a buy's delivery in a period, or `None` while the numbers aren't in.
    ///
    /// After `None`, an error, a panic or 30 seconds, the buyer is told that the report is delayed,
    /// and it is asked again later. It may be asked twice for one report, so it should only read.
    pub fn new<F>(delivery: impl Fn(Arc<A>, DueReport) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Option<MediaBuyDelivery>, AdcpError>> + Send + 'static,
    {
        Self {
            source: Box::new(move |agent, wanted| Box::pin(delivery(agent, wanted))),
            clock: Box::new(Utc::now),
        }
    }

    /// Takes the time from `clock`, for a test. The tenants of one process need the same clock.
    pub fn clock(mut self, clock: impl Fn() -> DateTime<Utc> + Send + Sync + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// The lease saves work and paces a row that keeps failing. Being made once doesn't rest on it.
    async fn lease(&self, database: &Database, caller: &str, id: &str) -> Result<bool, AdcpError> {
        let sql = "UPDATE adcp_kit_reports SET due_at = $5
                   WHERE tenant = $1 AND principal = $2 AND media_buy_id = $3 AND due_at <= $4";
        let now = (self.clock)().timestamp_millis();
        let values: [&dyn ToSql; _] = [&database.tenant(), &caller, &id, &now, &(now + LEASE)];
        Ok(database.execute(sql, &values).await? > 0)
    }

    async fn make(
        &self,
        agent: &Arc<A>,
        database: &Database,
        caller: &str,
        id: &str,
    ) -> Result<(), AdcpError> {
        let transaction = database.transaction();
        let reports = Reports::new(&transaction, caller);
        let Stored::Open(mut stream, revision) = reports.load(id).await? else {
            return Ok(());
        };
        // A handler has moved the flight since the lease, and has stored the new time.
        if stream.schedule.due_at() > (self.clock)() {
            return Ok(());
        }
        let report = stream.schedule.next();
        let wanted = DueReport {
            database: database.clone(),
            caller: caller.to_owned(),
            media_buy_id: id.to_owned(),
            period: report.period,
            flight: stream.schedule.flight.clone(),
            is_final: report.is_final,
        };
        let found = self.ask(agent, wanted).await;
        let now = (self.clock)();
        let made = found.and_then(|it| it.map(|it| on_time(&mut stream, id, &it, now)).transpose());
        let tenant = database.tenant();
        let log =
            |error: &_| tracing::error!(tenant, media_buy_id = id, ?error, "a report is late");
        let (body, has_ended) = match made.inspect_err(log) {
            Ok(Some(body)) => (Some(body), report.is_final),
            _ => (late(&mut stream, id, now)?, false),
        };

        if !matches!(reports.lock(id).await?, Stored::Open(_, latest) if latest == revision) {
            return Ok(());
        }
        if let Some(body) = &body {
            reports.send(id, &stream, body).await?;
        }
        reports.put(id, (!has_ended).then_some(&*stream)).await?;
        Ok(transaction.commit().await?)
    }

    async fn ask(&self, agent: &Arc<A>, wanted: DueReport) -> Found {
        let asking = AssertUnwindSafe(async { (self.source)(Arc::clone(agent), wanted).await });
        match tokio::time::timeout(PATIENCE, asking.catch_unwind()).await {
            Ok(Ok(found)) => found,
            Ok(Err(_)) => Err(AdcpError::internal("the delivery function panicked")),
            Err(_) => Err(AdcpError::internal("the delivery function ran out of time")),
        }
    }
}

/// Writes the next report. The stream moves on only if that is valid.
fn on_time(
    stream: &mut Stream,
    media_buy_id: &str,
    delivery: &MediaBuyDelivery,
    now: DateTime<Utc>,
) -> Result<Value, AdcpError> {
    let (report, mut schedule) = (stream.schedule.next(), stream.schedule.clone());
    schedule.advance();
    let message = Message {
        media_buy_id,
        kind: if report.is_final {
            "final"
        } else {
            "scheduled"
        },
        period: &report.period,
        delivery: Some(delivery),
        next_expected_at: (!report.is_final).then(|| schedule.due_at().max(now)),
        now,
    };
    let body = message.write(&stream.registration, stream.sent + 1)?;
    (stream.schedule, stream.sent) = (schedule, stream.sent + 1);
    Ok(body)
}

/// Puts the next report off, and writes the `delayed` one, if that is owed.
fn late(
    stream: &mut Stream,
    media_buy_id: &str,
    now: DateTime<Utc>,
) -> Result<Option<Value>, AdcpError> {
    let Some(report) = stream.schedule.put_off(now) else {
        return Ok(None);
    };
    let message = Message {
        media_buy_id,
        kind: "delayed",
        period: &report.period,
        delivery: None,
        next_expected_at: Some(stream.schedule.due_at()),
        now,
    };
    stream.sent += 1;
    message.write(&stream.registration, stream.sent).map(Some)
}

impl<A: Send + Sync + 'static> Routine<A> for Reporter<A> {
    async fn run(&self, agent: &Arc<A>, database: &Database) -> Result<(), AdcpError> {
        let tenant = database.tenant();
        let sql = format!(
            "SELECT principal, media_buy_id FROM adcp_kit_reports
             WHERE due_at <= $1 AND tenant || '' = $2 ORDER BY due_at LIMIT {AT_ONCE}"
        );
        loop {
            let now = (self.clock)().timestamp_millis();
            let rows = database.query(&sql, &[&now, &tenant]).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let mut attempts = Vec::new();
            for row in rows {
                let (caller, id): (String, String) = (row.get(0)?, row.get(1)?);
                attempts.push(async move {
                    let database = &database.for_caller(&caller);
                    if self.lease(database, &caller, &id).await?
                        && let Err(error) = self.make(agent, database, &caller, &id).await
                    {
                        tracing::error!(
                            tenant,
                            media_buy_id = id,
                            ?error,
                            "could not make a report"
                        );
                    }
                    Ok::<_, AdcpError>(())
                });
            }
            join_all(attempts)
                .await
                .into_iter()
                .collect::<Result<(), _>>()?;
        }
    }

    async fn due_tenants(&self, database: &Database) -> Result<Vec<String>, DatabaseError> {
        // The concatenation keeps SQLite from reading every row through the primary key.
        let sql = "SELECT DISTINCT tenant || '' FROM adcp_kit_reports WHERE due_at <= $1";
        let now = (self.clock)().timestamp_millis();
        let rows = database.query(sql, &[&now]).await?;
        rows.iter().map(|row| row.get(0)).collect()
    }
}

impl<A> fmt::Debug for Reporter<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reporter").finish_non_exhaustive()
    }
}
