//! Putting webhooks and push notifications into the outbox, and taking them out for good.

use std::fmt;
use std::time::Duration;

use super::tables::FAILED_WEBHOOKS;
use super::{Store, TaskKey};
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

/// An A2A push notification.
#[derive(Clone, Debug, PartialEq)]
pub struct Push {
    /// The push config that asks for it.
    pub config_id: String,
    /// What to deliver.
    pub event: OutboxEvent,
}

/// What an event is about.
pub(super) struct Origin<'a> {
    pub(super) principal: &'a str,
    pub(super) task_id: Option<&'a str>,
    pub(super) push_config: Option<&'a str>,
}

/// A channel's events are stored as pushes, whose index finds them, with its name for a task's id.
const CHANNEL: &str = "channel";

/// The columns that an event keeps when it is given up, and when it is sent again.
const KEPT: &str = "tenant, principal, task_id, push_config, traceparent, receiver, target, body";

impl Store {
    /// Adds events to the outbox in a commit of their own.
    pub async fn enqueue(&self, events: Vec<OutboxEvent>) -> Result<(), DatabaseError> {
        let transaction = self.database.transaction();
        for event in &events {
            self.enqueue_in(&transaction, event).await?;
        }
        transaction.commit().await
    }

    /// Adds an event of this handle's caller to the outbox when `transaction` commits.
    pub async fn enqueue_in(
        &self,
        transaction: &Transaction,
        event: &OutboxEvent,
    ) -> Result<(), DatabaseError> {
        let origin = Origin {
            principal: self.owner().caller(),
            task_id: None,
            push_config: None,
        };
        self.insert_event(transaction, event, origin).await
    }

    /// Adds an event about `task` to the outbox when `transaction` commits.
    pub async fn enqueue_for(
        &self,
        transaction: &Transaction,
        event: &OutboxEvent,
        task: &TaskKey,
    ) -> Result<(), DatabaseError> {
        let origin = Origin {
            principal: &task.principal,
            task_id: Some(&task.task_id),
            push_config: None,
        };
        self.insert_event(transaction, event, origin).await
    }

    /// Adds an event of this handle's caller that belongs to no task, but to a named stream.
    pub async fn enqueue_on(
        &self,
        transaction: &Transaction,
        event: &OutboxEvent,
        channel: &str,
    ) -> Result<(), DatabaseError> {
        let origin = Origin {
            principal: self.owner().caller(),
            task_id: Some(channel),
            push_config: Some(CHANNEL),
        };
        self.insert_event(transaction, event, origin).await
    }

    /// Drops the events that [`Self::enqueue_on`] added to `channel`.
    pub async fn cancel_channel(
        &self,
        transaction: &Transaction,
        channel: &str,
    ) -> Result<(), DatabaseError> {
        self.cancel_pushes(transaction, channel, CHANNEL).await
    }

    pub(super) async fn insert_event(
        &self,
        transaction: &Transaction,
        event: &OutboxEvent,
        origin: Origin<'_>,
    ) -> Result<(), DatabaseError> {
        let sql = format!(
            "INSERT INTO {} ({KEPT}, created_at, due_at, attempts)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, 0)",
            self.tables().outbox
        );
        let parameters: [&dyn ToSql; _] = [
            &self.tenant(),
            &origin.principal,
            &origin.task_id,
            &origin.push_config,
            &self.traceparent.as_deref(),
            &event.receiver,
            &event.target,
            &event.body,
            &now(),
        ];
        transaction.signal_on_commit(Signal::Outbox);
        transaction.change(&sql, &parameters).await.map(drop)
    }

    /// Drops a config's pushes, and those that were given up, which nobody may now send again.
    pub(super) async fn cancel_pushes(
        &self,
        transaction: &Transaction,
        task_id: &str,
        config_id: &str,
    ) -> Result<(), DatabaseError> {
        for table in [self.tables().outbox, FAILED_WEBHOOKS] {
            // The concatenation keeps SQLite from choosing an index of all the tenant's events.
            let sql = format!(
                "DELETE FROM {table} WHERE task_id = $1 AND push_config = $2 AND tenant || '' = $3"
            );
            let parameters: [&dyn ToSql; _] = [&task_id, &config_id, &self.tenant()];
            transaction.change(&sql, &parameters).await?;
        }
        Ok(())
    }

    /// Waits until this process has committed an event of any tenant since the last wait. For one
    /// waiter.
    pub async fn outbox_changed(&self) {
        self.database.signal(Signal::Outbox).notified().await;
    }

    /// Removes an event that was delivered.
    pub async fn finish_delivery(&self, id: i64) -> Result<(), DatabaseError> {
        let sql = remove(self.tables().outbox);
        let parameters: [&dyn ToSql; _] = [&id, &self.tenant()];
        self.database.change(&sql, &parameters).await.map(drop)
    }

    /// Moves an event to the failed webhooks, where it stays for `keep`.
    pub async fn give_up_delivery(
        &self,
        id: i64,
        last_answer: &str,
        keep: Duration,
    ) -> Result<(), DatabaseError> {
        let outbox = self.tables().outbox;
        let copy = format!(
            "INSERT INTO {FAILED_WEBHOOKS}
                 ({KEPT}, created_at, attempts, last_answer, failed_at, expires_at)
             SELECT {KEPT}, created_at, attempts, $3, $4, $5 FROM {outbox} WHERE {BY_ID}"
        );
        let parameters: [&dyn ToSql; _] = [&id, &self.tenant(), &last_answer, &now(), &after(keep)];
        let transaction = self.database.transaction();
        move_row(transaction, &copy, outbox, &parameters)
            .await
            .map(drop)
    }

    /// Moves a failed webhook back to the outbox, as a new event. Returns whether there was one.
    pub async fn resend_webhook(&self, id: i64) -> Result<bool, DatabaseError> {
        let copy = format!(
            "INSERT INTO {} ({KEPT}, created_at, due_at, attempts)
             SELECT {KEPT}, $3, $3, 0 FROM {FAILED_WEBHOOKS} WHERE {BY_ID}",
            self.tables().outbox
        );
        let transaction = self.database.transaction();
        transaction.signal_on_commit(Signal::Outbox);
        let parameters: [&dyn ToSql; _] = [&id, &self.tenant(), &now()];
        move_row(transaction, &copy, FAILED_WEBHOOKS, &parameters).await
    }
}

pub(super) const BY_ID: &str = "id = $1 AND tenant = $2";

fn remove(table: &str) -> String {
    format!("DELETE FROM {table} WHERE {BY_ID}")
}

/// Commits the copy of a row only if the original is still there to remove.
async fn move_row(
    transaction: Transaction,
    copy: &str,
    from: &str,
    parameters: &[&dyn ToSql],
) -> Result<bool, DatabaseError> {
    transaction.change(copy, parameters).await?;
    if transaction.change(&remove(from), &parameters[..2]).await? == 0 {
        return Ok(false);
    }
    transaction.commit().await.map(|()| true)
}

impl fmt::Debug for OutboxEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut event = formatter.debug_struct("OutboxEvent");
        event
            .field("receiver", &self.receiver)
            .finish_non_exhaustive()
    }
}
