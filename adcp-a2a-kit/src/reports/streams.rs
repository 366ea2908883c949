//! The stored state of each buy's reports, and the changes that handlers make to it.

use adcp_a2a_runtime::types::tasks::get_media_buy_delivery::MediaBuyDelivery;
use adcp_a2a_runtime::{AdcpError, Context, ErrorCode, ToSql, Transaction};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::calendar::Period;
use super::message::Message;
use super::registration::Registration;
use super::schedule::Schedule;
use crate::refusals::refusal;

/// One caller's reports, within a transaction. `now` is always the present time.
///
/// Each method fails if the database does. Call them under the lock with which you change the buy.
#[derive(Clone, Copy, Debug)]
pub struct Reports<'a> {
    transaction: &'a Transaction,
    caller: &'a str,
}

/// Why a period is reported again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correction {
    /// Its numbers have changed.
    Adjusted,
    /// A wider measurement window supersedes the one that was reported.
    WindowUpdate,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stream {
    pub(super) registration: Registration,
    pub(super) schedule: Schedule,
    /// The last `sequence_number`.
    pub(super) sent: u64,
}

pub(super) enum Stored {
    Nothing,
    /// The revision grows with each write.
    Open(Box<Stream>, i64),
    Ended,
}

impl<'a> Reports<'a> {
    /// The reports of a handler's or a job's caller, in its transaction.
    pub fn of<A>(cx: &'a Context<A>) -> Self {
        Self::new(cx.transaction(), cx.caller().principal())
    }

    /// The reports of the principal `caller`, for the tenant of `transaction`.
    pub fn new(transaction: &'a Transaction, caller: &'a str) -> Self {
        Self {
            transaction,
            caller,
        }
    }

    /// Begins a buy's reports with the period that is under way, or changes their registration.
    /// A change holds from the next report on, and the numbering continues.
    ///
    /// # Errors
    ///
    /// `INVALID_STATE` after the final report.
    pub async fn register(
        self,
        media_buy_id: &str,
        registration: Registration,
        flight: Period,
        now: DateTime<Utc>,
    ) -> Result<(), AdcpError> {
        let (calendar, delay) = (registration.calendar, registration.delay_minutes);
        let (mut schedule, sent) = match self.lock(media_buy_id).await? {
            Stored::Nothing => (Schedule::new(flight.clone(), calendar, delay, now), 0),
            Stored::Open(stream, _) => (stream.schedule, stream.sent),
            Stored::Ended => {
                let message = "the buy's final report has been made";
                return Err(refusal(
                    ErrorCode::InvalidState,
                    "reporting_webhook",
                    message,
                ));
            }
        };
        schedule.change(calendar, delay, now);
        schedule.flight = flight;
        let stream = Stream {
            registration,
            schedule,
            sent,
        };
        self.put(media_buy_id, Some(&stream)).await
    }

    /// Follows a change of the buy's dates. It does nothing for a buy without reports.
    pub async fn reschedule(self, media_buy_id: &str, flight: Period) -> Result<(), AdcpError> {
        self.change_flight(media_buy_id, |_| flight).await
    }

    /// Ends the flight early, as when the buy is canceled, so that the final report follows.
    pub async fn end(self, media_buy_id: &str, now: DateTime<Utc>) -> Result<(), AdcpError> {
        let cut = |flight: &Period| flight.start.min(now)..flight.end.min(now);
        self.change_flight(media_buy_id, cut).await
    }

    /// Reports a period again, with the next number. Tells whether it did: a buy may have no
    /// webhook, and AdCP lets nothing follow the final report.
    pub async fn correct(
        self,
        why: Correction,
        period: Period,
        delivery: &MediaBuyDelivery,
        now: DateTime<Utc>,
    ) -> Result<bool, AdcpError> {
        let media_buy_id = delivery.media_buy_id.as_str();
        let Stored::Open(mut stream, _) = self.lock(media_buy_id).await? else {
            return Ok(false);
        };
        let message = Message {
            media_buy_id,
            kind: match why {
                Correction::Adjusted => "adjusted",
                Correction::WindowUpdate => "window_update",
            },
            period: &period,
            delivery: Some(delivery),
            next_expected_at: Some(stream.schedule.due_at()),
            now,
        };
        stream.sent += 1;
        let body = message.write(&stream.registration, stream.sent)?;
        self.send(media_buy_id, &stream, &body).await?;
        self.put(media_buy_id, Some(&stream)).await.map(|()| true)
    }

    async fn change_flight(
        self,
        media_buy_id: &str,
        change: impl FnOnce(&Period) -> Period,
    ) -> Result<(), AdcpError> {
        // Most changes of a buy leave its reports alone, and those take no lock.
        let Stored::Open(seen, _) = self.load(media_buy_id).await? else {
            return Ok(());
        };
        let flight = change(&seen.schedule.flight);
        if flight != seen.schedule.flight
            && let Stored::Open(mut stream, _) = self.lock(media_buy_id).await?
        {
            stream.schedule.flight = flight;
            self.put(media_buy_id, Some(&stream)).await?;
        }
        Ok(())
    }

    pub(super) async fn lock(self, media_buy_id: &str) -> Result<Stored, AdcpError> {
        let key = (self.transaction.tenant(), self.caller, media_buy_id);
        self.transaction.lock(&format!("reports {key:?}")).await?;
        self.load(media_buy_id).await
    }

    pub(super) async fn load(self, media_buy_id: &str) -> Result<Stored, AdcpError> {
        let sql = "SELECT body, revision FROM adcp_kit_reports
                   WHERE tenant = $1 AND principal = $2 AND media_buy_id = $3";
        let key: [&dyn ToSql; _] = [&self.transaction.tenant(), &self.caller, &media_buy_id];
        let Some(row) = self.transaction.query_optional(sql, &key).await? else {
            return Ok(Stored::Nothing);
        };
        match row.get::<String>(0)?.as_str() {
            "" => Ok(Stored::Ended),
            // serde's own message could quote a secret.
            body => match serde_json::from_str(body) {
                Ok(stream) => Ok(Stored::Open(stream, row.get(1)?)),
                Err(_) => Err(AdcpError::internal("a buy's stored reports are unreadable")),
            },
        }
    }

    /// `None` marks the end, and forgets the buyer's credentials.
    pub(super) async fn put(
        self,
        media_buy_id: &str,
        stream: Option<&Stream>,
    ) -> Result<(), AdcpError> {
        // Rounded up, so that a row is never found before its report is due.
        let due_at = stream.map_or(i64::MAX, |it| {
            let time = it.schedule.due_at();
            time.timestamp_millis() + i64::from(time.timestamp_subsec_nanos() % 1_000_000 > 0)
        });
        let body = stream.map(serde_json::to_string).transpose();
        let body = body.map_err(AdcpError::internal)?.unwrap_or_default();
        let sql =
            "INSERT INTO adcp_kit_reports (tenant, principal, media_buy_id, due_at, body, revision)
                   VALUES ($1, $2, $3, $4, $5, 1)
                   ON CONFLICT (tenant, principal, media_buy_id) DO UPDATE
                   SET due_at = excluded.due_at, body = excluded.body,
                       revision = adcp_kit_reports.revision + 1";
        let tenant = self.transaction.tenant();
        let values: [&dyn ToSql; _] = [&tenant, &self.caller, &media_buy_id, &due_at, &body];
        self.transaction.execute(sql, &values).await?;
        Ok(())
    }

    pub(super) async fn send(
        self,
        media_buy_id: &str,
        stream: &Stream,
        body: &serde_json::Value,
    ) -> Result<(), AdcpError> {
        let (to, channel) = (
            &stream.registration.endpoint,
            format!("reports:{media_buy_id}"),
        );
        to.enqueue(self.transaction, self.caller, &channel, body)
            .await
    }
}
