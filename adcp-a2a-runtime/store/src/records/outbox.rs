//! Webhooks and push notifications that are yet to be delivered.

use std::fmt;
use std::time::Duration;

use super::Store;
use super::filter::Filter;
use crate::sql::Signal;
use crate::{DatabaseError, ToSql, Transaction, after, now};

/// A message to deliver.
#[derive(Clone, PartialEq)]
pub struct OutboxEvent {
    /// Who gets it. Deliveries are paced by receiver.
    pub receiver: String,
    /// Where and how to send it, in the sender's encoding. It may hold credentials.
    pub target: String,
    /// The bytes to send.
    pub body: Vec<u8>,
}

/// A leased [`OutboxEvent`].
#[derive(Clone, PartialEq)]
pub struct Delivery {
    /// Names it in the outbox.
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
}

impl Store {
    /// Adds events to the outbox in a commit of their own.
    pub async fn enqueue(&self, events: Vec<OutboxEvent>) -> Result<(), DatabaseError> {
        let transaction = self.database.transaction();
        for event in &events {
            self.enqueue_in(&transaction, event).await?;
        }
        transaction.commit().await
    }

    /// Adds an event to the outbox when `transaction` commits.
    pub async fn enqueue_in(
        &self,
        transaction: &Transaction,
        event: &OutboxEvent,
    ) -> Result<(), DatabaseError> {
        let sql = "INSERT INTO adcp_outbox (created_at, due_at, attempts, receiver, target, body)
                   VALUES ($1, $1, 0, $2, $3, $4)";
        let parameters: [&dyn ToSql; _] = [&now(), &event.receiver, &event.target, &event.body];
        transaction.signal_on_commit(Signal::Outbox);
        transaction.execute(sql, &parameters).await.map(drop)
    }

    /// Waits until this process has committed an event since the last wait. For one waiter.
    pub async fn outbox_changed(&self) {
        self.database.signal(Signal::Outbox).notified().await;
    }

    /// Takes the events that have been due longest. They are due again when `lease` is over.
    ///
    /// Receivers that begin with one of `skip_receivers` are passed over.
    pub async fn lease_deliveries(
        &self,
        skip_receivers: &[String],
        limit: usize,
        lease: Duration,
    ) -> Result<Vec<Delivery>, DatabaseError> {
        let (now, lease_until) = (now(), after(lease));
        let mut filter = Filter::default();
        filter.compare("due_at <=", Some(&now));
        if !skip_receivers.is_empty() {
            // Not `LIKE`, as the text is a caller's; and one list, as SQLite limits a clause's depth.
            let rows = skip_receivers
                .iter()
                .map(|prefix| format!("({})", filter.bind(prefix)));
            let rows = rows.collect::<Vec<_>>().join(", ");
            filter.require(format!(
                "NOT EXISTS (SELECT 1 FROM (VALUES {rows}) AS skipped
                             WHERE substr(receiver, 1, length(column1)) = column1)"
            ));
        }
        let limit = filter.bind(&limit);
        let due = format!(
            "SELECT id FROM adcp_outbox WHERE {} ORDER BY due_at LIMIT {limit}",
            filter.sql()
        );
        // An idle poll takes no lock.
        let waiting = self.database.query(&due, &filter.parameters).await?;
        if waiting.is_empty() {
            return Ok(Vec::new());
        }
        let (lease_until, skip_locked) = (filter.bind(&lease_until), self.skip_locked());
        let take = format!(
            "WITH due AS MATERIALIZED ({due} {skip_locked})
             UPDATE adcp_outbox SET due_at = {lease_until}, attempts = attempts + 1
             WHERE id IN (SELECT id FROM due)
             RETURNING id, receiver, target, body, attempts, created_at"
        );
        let rows = self.database.change(&take, &filter.parameters).await?;
        let deliveries = rows.iter().map(|row| {
            Ok(Delivery {
                id: row.get(0)?,
                receiver: row.get(1)?,
                target: row.get(2)?,
                body: row.get(3)?,
                attempts: row.get(4)?,
                created_at: row.get(5)?,
            })
        });
        let mut deliveries: Vec<_> = deliveries.collect::<Result<_, DatabaseError>>()?;
        deliveries.sort_by_key(|delivery| delivery.id);
        Ok(deliveries)
    }

    /// Removes an event that was delivered, or given up.
    pub async fn finish_delivery(&self, id: i64) -> Result<(), DatabaseError> {
        let sql = "DELETE FROM adcp_outbox WHERE id = $1";
        self.database.execute(sql, &[&id]).await.map(drop)
    }

    /// Sets the time of an event's next attempt.
    pub async fn retry_delivery(&self, id: i64, due_at: i64) -> Result<(), DatabaseError> {
        let sql = "UPDATE adcp_outbox SET due_at = $2 WHERE id = $1";
        self.database.execute(sql, &[&id, &due_at]).await.map(drop)
    }
}

impl fmt::Debug for OutboxEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut event = formatter.debug_struct("OutboxEvent");
        event
            .field("receiver", &self.receiver)
            .finish_non_exhaustive()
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
