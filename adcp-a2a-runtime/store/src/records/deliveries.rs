//! Picking and leasing the events of the outbox.

use std::fmt;
use std::time::Duration;

use super::Store;
use super::outbox::BY_ID;
use crate::{DatabaseError, Row, ToSql, after, now};

/// How many steps one pick takes among a caller's receivers, and how many events each step reads.
const STEPS: usize = 16;
const STEP_EVENTS: usize = 8;

/// An event that may be leased.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DueEvent {
    /// Names it in its tenant's outbox.
    pub id: i64,
    /// As enqueued.
    pub receiver: String,
    /// The size of its body.
    pub bytes: usize,
}

/// A leased [`OutboxEvent`](super::OutboxEvent).
#[derive(Clone, PartialEq)]
pub struct Delivery {
    /// Names it in its tenant's outbox.
    pub id: i64,
    /// As enqueued.
    pub receiver: String,
    /// As enqueued.
    pub target: String,
    /// As enqueued.
    pub body: Vec<u8>,
    /// How often it has been leased, this time included.
    pub attempts: u32,
    /// When it was enqueued.
    pub created_at: i64,
    /// The caller who asked for it. Empty for an event that was stored in format 1.
    pub principal: String,
    /// The AdCP task or A2A Task that it is about.
    pub task_id: Option<String>,
    /// The trace of the call that caused it.
    pub traceparent: Option<String>,
}

impl DueEvent {
    const COLUMNS: &str = "id, receiver, octet_length(body), due_at";

    /// Those of `rows` that are due at `now`, for a receiver that isn't `busy`.
    fn ready(rows: &[Row], now: i64, busy: &[String]) -> Result<Vec<Self>, DatabaseError> {
        let mut events = Vec::new();
        for row in rows {
            let receiver: String = row.get(1)?;
            if row.get::<i64>(3)? <= now && busy_prefix(busy, &receiver).is_none() {
                events.push(Self {
                    id: row.get(0)?,
                    receiver,
                    bytes: row.get(2)?,
                });
            }
        }
        Ok(events)
    }
}

/// The shortest of `busy` that `receiver` begins with.
fn busy_prefix<'a>(busy: &'a [String], receiver: &str) -> Option<&'a String> {
    let prefixes = busy.iter().filter(|prefix| receiver.starts_with(*prefix));
    prefixes.min_by_key(|prefix| prefix.len())
}

impl Store {
    /// Up to `limit` due events of this handle's caller, for receivers that begin with none of `busy`.
    ///
    /// It reads a bounded number of rows, whatever the backlog. If the oldest events are all for
    /// busy receivers it searches the others by name, from `cursor` on, which the next call resumes.
    /// The cursor is empty once the search has reached the end.
    pub async fn due_deliveries(
        &self,
        busy: &[String],
        cursor: &mut String,
        limit: usize,
    ) -> Result<Vec<DueEvent>, DatabaseError> {
        let (tenant, principal, now) = (self.tenant(), self.owner().caller(), now());
        let select = format!(
            "SELECT {} FROM {} WHERE tenant = $1 AND principal = $2",
            DueEvent::COLUMNS,
            self.tables().outbox
        );
        let oldest = format!("{select} AND due_at <= $3 ORDER BY due_at LIMIT $4");
        let parameters: [&dyn ToSql; _] = [&tenant, &principal, &now, &limit];
        let rows = self.database.query(&oldest, &parameters).await?;
        let mut events = DueEvent::ready(&rows, now, busy)?;
        if rows.len() < limit {
            cursor.clear();
        } else if events.is_empty() {
            let receiver = format!("receiver COLLATE {}", self.database.dialect().bytewise());
            // The bound on the length is that of the index.
            let next = format!(
                "{select} AND length(receiver) <= 300 AND {receiver} > $3
                 ORDER BY {receiver}, due_at LIMIT {STEP_EVENTS}"
            );
            for _ in 0..STEPS {
                let parameters: [&dyn ToSql; _] = [&tenant, &principal, &*cursor];
                let rows = self.database.query(&next, &parameters).await?;
                let Some(last) = rows.last() else {
                    cursor.clear();
                    break;
                };
                let last: String = last.get(1)?;
                *cursor = match busy_prefix(busy, &last) {
                    Some(prefix) => format!("{prefix}{}", char::MAX).max(last),
                    None => last,
                };
                events = DueEvent::ready(&rows, now, busy)?;
                if !events.is_empty() {
                    break;
                }
            }
        }
        events.sort_by_key(|event| event.id);
        events.truncate(limit);
        Ok(events)
    }

    /// Takes an event, which is due again when `lease` is over. `None` if it isn't due any more.
    pub async fn lease_delivery(
        &self,
        id: i64,
        lease: Duration,
    ) -> Result<Option<Delivery>, DatabaseError> {
        let outbox = self.tables().outbox;
        let sql = format!(
            "UPDATE {outbox} SET due_at = $4, attempts = attempts + 1
             WHERE id = (SELECT id FROM {outbox} WHERE {BY_ID} AND due_at <= $3 {})
             RETURNING receiver, target, body, attempts, created_at, principal, task_id, traceparent",
            self.skip_locked()
        );
        let parameters: [&dyn ToSql; _] = [&id, &self.tenant(), &now(), &after(lease)];
        let Some(row) = self.database.change(&sql, &parameters).await?.rows.pop() else {
            return Ok(None);
        };
        Ok(Some(Delivery {
            id,
            receiver: row.get(0)?,
            target: row.get(1)?,
            body: row.get(2)?,
            attempts: row.get(3)?,
            created_at: row.get(4)?,
            principal: row.get(5)?,
            task_id: row.get(6)?,
            traceparent: row.get(7)?,
        }))
    }

    /// Picks and leases up to `limit` due events, of any of the tenant's callers.
    pub async fn lease_deliveries(
        &self,
        busy: &[String],
        limit: usize,
        lease: Duration,
    ) -> Result<Vec<Delivery>, DatabaseError> {
        let mut deliveries = Vec::new();
        for backlog in self.outbox_backlogs().await? {
            let room = limit - deliveries.len();
            if room == 0 || backlog.owner.tenant() != self.tenant() {
                continue;
            }
            let own = self.for_owner(&backlog.owner);
            for event in own.due_deliveries(busy, &mut String::new(), room).await? {
                deliveries.extend(own.lease_delivery(event.id, lease).await?);
            }
        }
        Ok(deliveries)
    }

    /// Sets the time of an event's next attempt.
    pub async fn retry_delivery(&self, id: i64, due_at: i64) -> Result<(), DatabaseError> {
        let sql = format!(
            "UPDATE {} SET due_at = $3 WHERE {BY_ID}",
            self.tables().outbox
        );
        let parameters: [&dyn ToSql; _] = [&id, &self.tenant(), &due_at];
        self.database.change(&sql, &parameters).await.map(drop)
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Delivery")
            .field("id", &self.id)
            .field("receiver", &self.receiver)
            .field("attempts", &self.attempts)
            .finish_non_exhaustive()
    }
}
